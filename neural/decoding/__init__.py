"""From a network's probabilities to edits."""
