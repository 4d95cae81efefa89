"""Choosing where, and in what precision, networks run."""

import ctypes
import platform

import torch

from apecore.errors import UserError
from apecore.settings import Runtime


def select_device(runtime: Runtime) -> torch.device:
    torch.set_num_threads(runtime.threads)
    _keep_freed_memory()
    if runtime.device == "auto":
        return torch.device("cuda" if torch.cuda.is_available() else "cpu")
    device = torch.device(runtime.device)
    if device.type == "cuda":
        if (device.index or 0) >= torch.cuda.device_count():
            raise UserError(f"--device {runtime.device}: PyTorch sees {torch.cuda.device_count()} GPUs here.")
        torch.cuda.set_device(device.index or 0)
    return device


def has_bfloat16(device: torch.device) -> bool:
    """Whether the hardware computes in bfloat16. Elsewhere it is slow, and an LSTM on a CPU raises."""
    if device.type == "cuda":
        return torch.cuda.is_bf16_supported(including_emulation=False)
    return torch.cpu._is_avx512_bf16_supported()


def mixed_precision(device: torch.device) -> torch.autocast:
    # A CUDA graph must not keep casts of the weights from one step to the next.
    return torch.autocast(
        device.type, torch.bfloat16, has_bfloat16(device), cache_enabled=device.type == "cpu"
    )


def _keep_freed_memory() -> None:
    """glibc hands each large tensor back to the kernel, and faulting it in again costs a fifth of a step."""
    if platform.libc_ver()[0] == "glibc":
        trim_threshold, mmap_threshold = -1, -3
        # The rare tensors above 64 MB still go back, or they would fragment the heap.
        for option, size in ((trim_threshold, 1 << 30), (mmap_threshold, 64 << 20)):
            ctypes.CDLL(None).mallopt(option, size)
