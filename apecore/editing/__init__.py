"""What runs when a model is applied."""
