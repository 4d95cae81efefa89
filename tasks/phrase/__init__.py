"""Training the phrase corrector."""
