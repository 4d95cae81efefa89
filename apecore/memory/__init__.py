"""What a model is taught after training: exact post-edits, and the rules drawn from them."""
