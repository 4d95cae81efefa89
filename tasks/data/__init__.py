"""From the user's files to the words that models train on."""
