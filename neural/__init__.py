"""The neural post-editors: PyTorch models, their training and their decoding."""

import os

# PyTorch's libraries read these once, so they are set before any module here imports it.
# By default an idle thread spins for so long that training crawls on a machine that has other work.
os.environ.setdefault("GOMP_SPINCOUNT", "10000")
# Each shape of batch needs its own compiled kernels, and the default of 1,024 keeps evicting them.
os.environ.setdefault("ONEDNN_PRIMITIVE_CACHE_CAPACITY", "4096")
