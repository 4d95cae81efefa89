"""The user's own Moses."""
