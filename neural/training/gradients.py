"""The forward and backward pass of one step."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import torch
from torch import Tensor, nn
from torch.utils import deterministic

from apecore.errors import UserError
from apecore.progress import log
from neural.devices import NO_MEMORY
from neural.networks.batch import Batch


def has_bfloat16(device: torch.device) -> bool:
    """Whether the hardware computes in bfloat16. Elsewhere it is slow, and an LSTM on a CPU raises."""
    if device.type == "cuda":
        return torch.cuda.get_device_capability(device) >= (8, 0)
    return bool(torch.cpu.get_capabilities().get("avx512_bf16"))


def mixed_precision(device: torch.device) -> torch.autocast:
    return torch.autocast(device.type, torch.bfloat16, has_bfloat16(device))


@contextmanager
def repeatable(device: torch.device) -> Iterator[None]:
    """A GPU's fastest backward kernels add in any order. These flags are global, so they are put back."""
    options: Any = deterministic
    mode, fills = torch.get_deterministic_debug_mode(), options.fill_uninitialized_memory
    if device.type == "cuda":
        torch.set_deterministic_debug_mode("error")  # With "warn", attention would keep such a kernel.
        options.fill_uninitialized_memory = False  # Nothing reads it.
    try:
        yield
    finally:
        torch.set_deterministic_debug_mode(mode)
        options.fill_uninitialized_memory = fills


class Gradients:
    """Sets each parameter's gradient, and returns the loss. A batch that a GPU cannot hold is split."""

    def __init__(self, network: nn.Module, device: torch.device) -> None:
        self.network, self.device, self.pieces = network, device, 1

    def __call__(self, batch: Batch, seed: int) -> Tensor:
        while True:
            torch.manual_seed(seed)  # Dropout depends on the step alone: checkpoints need no random state.
            try:
                with repeatable(self.device):
                    return self._accumulate(batch)
            except torch.OutOfMemoryError as error:
                size = len(next(iter(batch.values())))
                if self.pieces >= size:
                    raise UserError(NO_MEMORY) from error
            self.pieces *= 2
            log.info("Out of GPU memory: going on with %d segments at a time.", -(-size // self.pieces))

    def _accumulate(self, batch: Batch) -> Tensor:
        self.network.zero_grad()
        pieces = list(zip(*(tensor.chunk(self.pieces) for tensor in batch.values()), strict=True))
        losses = []
        for piece in pieces:
            with mixed_precision(self.device):
                loss = self.network.loss(dict(zip(batch, piece, strict=True)))  # type: ignore[operator]
            (loss / len(pieces)).backward()
            losses.append(loss.detach())
        return torch.stack(losses).mean()
