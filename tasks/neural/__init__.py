"""Training the neural corrector."""
