"""The neural post-editors: PyTorch models, their training and their decoding."""
