"""Linear layers in 8-bit integers.

Each row of the input has its own scale, and sums of integers are exact, so no row depends on another.
"""

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from apecore.kernels import search_kernel

ROUND_ROWS = 16  # oneDNN compiles a kernel for each number of rows that it meets.


def has_int8(device: torch.device) -> bool:
    """Whether PyTorch multiplies integers faster than floats there."""
    return device.type == "cpu" and bool(torch.cpu.get_capabilities().get("avx512_vnni"))


def linear(weight: Tensor, bias: Tensor | None = None) -> nn.Module:
    """The fastest layer for the weight's device."""
    return (Int8Linear if has_int8(weight.device) else FloatLinear)(weight, bias)


class FloatLinear(nn.Module):
    def __init__(self, weight: Tensor, bias: Tensor | None) -> None:
        super().__init__()
        self.weight, self.bias = weight, bias

    def forward(self, inputs: Tensor) -> Tensor:
        return functional.linear(inputs, self.weight, self.bias)


class Int8Linear(nn.Module):
    def __init__(self, weight: Tensor, bias: Tensor | None) -> None:
        super().__init__()
        scales = weight.abs().amax(1, keepdim=True).clamp(min=1e-12) / 127
        self.weight = (weight / scales).round_().to(torch.int8).T
        bias = torch.zeros(len(weight)) if bias is None else bias
        self.columns = torch.stack(
            [scales[:, 0], scales[:, 0] * self.weight.sum(0, dtype=torch.int32), bias]
        ).numpy()

    def forward(self, inputs: Tensor) -> Tensor:
        rows = np.ascontiguousarray(inputs.numpy()).reshape(-1, inputs.shape[-1])
        integers = np.empty((len(rows) + -len(rows) % ROUND_ROWS, rows.shape[1]), np.int8)
        ranges = np.empty((len(rows), 2), np.float32)
        _quantise(rows, rows.view(np.int32), integers, ranges)
        sums = torch._int_mm(torch.from_numpy(integers), self.weight).numpy()[: len(rows)]
        _rescale(sums, ranges, self.columns)
        return torch.from_numpy(sums.view(np.float32).reshape(*inputs.shape[:-1], -1))


@search_kernel
def _quantise(rows: np.ndarray, bits: np.ndarray, integers: np.ndarray, ranges: np.ndarray) -> None:
    """A row is its integers times `ranges[row, 0]`, plus `ranges[row, 1]`."""
    for row in range(len(rows)):
        # Floats of one sign sort as their bits do, and only a search of integers is vectorised.
        above, below = np.int32(0), np.uint32(1 << 31)
        for column in range(rows.shape[1]):
            above, below = max(above, bits[row, column]), max(below, np.uint32(bits[row, column]))
        high, low = np.int32(above).view(np.float32), np.uint32(below).view(np.float32)
        scale = np.float32((high - low) / 253 + 1e-20)
        inverse = np.float32(1) / scale
        zero = np.rint(np.float32(-126.5) - low * inverse)  # Most of a ReLU's outputs, so it must be exact.
        ranges[row, 0], ranges[row, 1] = scale, -zero * scale
        for column in range(rows.shape[1]):
            integers[row, column] = np.int32(np.rint(rows[row, column] * inverse) + zero)


@search_kernel
def _rescale(sums: np.ndarray, ranges: np.ndarray, columns: np.ndarray) -> None:
    """In place: each sum becomes the bits of a float. A column has a scale, a sum of weights and a bias."""
    for row in range(len(sums)):
        scale, offset = ranges[row, 0], ranges[row, 1]
        for column in range(sums.shape[1]):
            value = np.float32(sums[row, column]) * scale * columns[0, column] + offset * columns[1, column]
            sums[row, column] = np.float32(value + columns[2, column]).view(np.int32)
