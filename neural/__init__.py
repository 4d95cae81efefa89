"""The neural stage: PyTorch networks, their training and their decoding."""
