"""Linear layers in 8-bit integers.

Each row of the input has its own scale, and sums of integers are exact, so no row depends on another.
"""

from functools import partial

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from apecore.kernels import search_kernel

ROUND_ROWS = 8  # oneDNN compiles a kernel for each number of rows that it meets.
MAX_WEIGHT = 64  # Without VNNI, a CPU adds two products in 16 bits, which larger weights would overflow.


def has_int8(device: torch.device) -> bool:
    """Whether PyTorch multiplies integers faster than floats there."""
    return device.type == "cpu" and bool(torch.cpu.get_capabilities().get("avx2"))


def linear(weight: Tensor, bias: Tensor | None = None, after_relu: bool = False) -> nn.Module:
    """The fastest layer for the weight's device."""
    if not has_int8(weight.device):
        return FloatLinear(weight, bias)
    layer = SparseLinear if after_relu else Int8Linear
    return layer(weight, torch.zeros(len(weight)) if bias is None else bias.detach())


class FloatLinear(nn.Module):
    def __init__(self, weight: Tensor, bias: Tensor | None) -> None:
        super().__init__()
        self.weight, self.bias = weight, bias

    def forward(self, inputs: Tensor) -> Tensor:
        return functional.linear(inputs, self.weight, self.bias)


class Int8Linear(nn.Module):
    def __init__(self, weight: Tensor, bias: Tensor) -> None:
        super().__init__()
        integers, self.scales = _rounded(weight, MAX_WEIGHT)
        self.weight = torch.ops.onednn.qlinear_prepack(integers.to(torch.int8), None)
        self.zeros = torch.zeros(len(weight), dtype=torch.long)
        self.columns = torch.stack([self.scales * integers.sum(1), bias]).numpy()

    def forward(self, inputs: Tensor) -> Tensor:
        rows = np.ascontiguousarray(inputs.numpy()).reshape(-1, inputs.shape[-1])
        integers = np.empty((len(rows) + -len(rows) % ROUND_ROWS, rows.shape[1]), np.uint8)
        ranges = np.empty((len(rows), 2), np.float32)
        _quantise(rows, rows.view(np.int32), integers, ranges)
        factors = torch.from_numpy(integers), 1.0, 0, self.weight, self.scales, self.zeros
        sums = torch.ops.onednn.qlinear_pointwise.default(
            *factors, None, 1.0, 0, torch.float32, "none", [], ""
        ).numpy()[: len(rows)]
        _rescale(sums, ranges, self.columns)
        return torch.from_numpy(sums.reshape(*inputs.shape[:-1], -1))


class SparseLinear(nn.Module):
    """Reads only the weights of inputs above zero. After a trained ReLU, that is about one in twenty."""

    def __init__(self, weight: Tensor, bias: Tensor) -> None:
        super().__init__()
        integers, self.scales = _rounded(weight, 127)
        self.weight, self.bias = integers.to(torch.int8).T.contiguous(), bias

    def forward(self, inputs: Tensor) -> Tensor:
        rows = np.ascontiguousarray(inputs.numpy()).reshape(-1, inputs.shape[-1])
        sums = np.zeros((len(rows), len(self.bias)), np.float32)
        _add_active(rows, self.weight.numpy(), np.empty(rows.shape[1] + 1, np.uint32), sums)
        return torch.from_numpy(sums).mul_(self.scales).add_(self.bias).view(*inputs.shape[:-1], -1)


def _rounded(weight: Tensor, limit: int) -> tuple[Tensor, Tensor]:
    """Whole numbers up to `limit`, and each output's scale."""
    scales = weight.abs().amax(1).clamp(min=1e-12) / limit
    return (weight / scales[:, None]).round_(), scales


@partial(search_kernel, fastmath={"contract"})
def _add_active(rows: np.ndarray, weights: np.ndarray, active: np.ndarray, sums: np.ndarray) -> None:
    for row in range(len(rows)):
        count = np.uint32(0)
        for column in range(rows.shape[1]):  # Without a branch, which the CPU could not predict.
            active[count] = column
            count = np.uint32(count + (rows[row, column] > 0))
        for start in range(0, count - count % 4, 4):  # Four at a time, to load and store the sums less often.
            a, b, c, d = active[start], active[start + 1], active[start + 2], active[start + 3]
            w, x, y, z = rows[row, a], rows[row, b], rows[row, c], rows[row, d]
            for i in range(sums.shape[1]):
                half = sums[row, i] + w * np.float32(weights[a, i]) + x * np.float32(weights[b, i])
                sums[row, i] = half + y * np.float32(weights[c, i]) + z * np.float32(weights[d, i])
        for a in active[count - count % 4 : count]:
            w = rows[row, a]
            for i in range(sums.shape[1]):
                sums[row, i] += w * np.float32(weights[a, i])


@search_kernel
def _quantise(rows: np.ndarray, bits: np.ndarray, integers: np.ndarray, ranges: np.ndarray) -> None:
    """A row is its integers times `ranges[row, 0]`, plus `ranges[row, 1]`."""
    for row in range(len(rows)):
        # Floats of one sign sort as their bits do, and only a search of integers is vectorised.
        above, below = np.int32(0), np.uint32(1 << 31)
        for column in range(rows.shape[1]):
            above, below = max(above, bits[row, column]), max(below, np.uint32(bits[row, column]))
        high, low = np.int32(above).view(np.float32), np.uint32(below).view(np.float32)
        scale = np.float32((high - low) / 254 + 1e-20)
        inverse = np.float32(1) / scale
        zero = np.ceil(-low * inverse)
        ranges[row, 0], ranges[row, 1] = scale, -zero * scale
        for column in range(rows.shape[1]):
            integers[row, column] = np.int32(np.rint(rows[row, column] * inverse) + zero)


@search_kernel
def _rescale(sums: np.ndarray, ranges: np.ndarray, columns: np.ndarray) -> None:
    """In place. A column has a sum of weights and a bias."""
    for row in range(len(sums)):
        scale, offset = ranges[row, 0], ranges[row, 1]
        for column in range(sums.shape[1]):
            sums[row, column] = sums[row, column] * scale + offset * columns[0, column] + columns[1, column]
