"""An LSTM's recurrence for training on a CPU in bfloat16, at which PyTorch's own is slow.

PyTorch does the matrix products, and Numba all the rest of a step in one call. NumPy has no bfloat16, so the
kernels see its bits: the upper half of a float32's. Gates are in PyTorch's order: input, forget, new, output.
"""

from typing import Any

import numpy as np
import torch
from numba import njit
from numpy import float32, uint32
from torch import Tensor

kernel = njit(cache=True, nogil=True, error_model="numpy", fastmath=True)
ONE, HALF = float32(1), float32(0.5)


class Recurrence(torch.autograd.Function):
    """The `[T, B, 4 * size]` projections of the inputs give the `[T, B, size]` hidden states."""

    @staticmethod
    def forward(context: Any, projected: Tensor, weight: Tensor, hidden: Tensor, cell: Tensor) -> Tensor:
        steps = len(projected)
        hiddens = projected.new_empty(steps + 1, *hidden.shape)
        cells = torch.empty(hiddens.shape)
        hiddens[0], cells[0] = hidden, cell
        gates, recurrent = torch.empty_like(projected), torch.empty_like(projected[0])
        arrays = _bits(projected), _bits(recurrent), _bits(gates), cells.numpy(), _bits(hiddens)
        for step in range(steps):
            torch.mm(hiddens[step], weight.T, out=recurrent)
            _step_forward(step, *arrays)
        context.save_for_backward(weight, gates, cells, hiddens)
        return hiddens[1:]

    @staticmethod
    def backward(context: Any, d_outputs: Tensor) -> tuple[Tensor, ...]:
        """A name that starts with `d_` is the loss's gradient at the rest of the name."""
        weight, gates, cells, hiddens = context.saved_tensors
        d_gates, d_hidden, d_cell = torch.empty_like(gates), *map(torch.zeros_like, (hiddens[0], cells[0]))
        arrays = _bits(gates), cells.numpy(), _bits(d_outputs.contiguous()), _bits(d_hidden), d_cell.numpy()
        d_bits = _bits(d_gates)
        for step in reversed(range(len(gates))):
            _step_backward(step, *arrays, d_bits)
            torch.mm(d_gates[step], weight, out=d_hidden)
        return d_gates, d_gates.flatten(0, 1).T @ hiddens[:-1].flatten(0, 1), d_hidden, d_cell


def _bits(tensor: Tensor) -> np.ndarray:
    return tensor.detach().view(torch.uint16).numpy()


@kernel
def _widen(bits: np.uint16) -> float32:
    return uint32(uint32(bits) << uint32(16)).view(float32)


@kernel
def _narrow(value: float32) -> uint32:
    return uint32(float32(value).view(uint32) + uint32(0x8000)) >> uint32(16)


@kernel
def _tanh(value: float32) -> float32:
    """A Padé approximant, good to 1e-4, which unlike the C library's can be vectorised."""
    x = min(max(value, float32(-4.97)), float32(4.97))
    square = x * x
    above = float32(135135) + square * (float32(17325) + square * (float32(378) + square))
    below = float32(135135) + square * (float32(62370) + square * (float32(3150) + square * float32(28)))
    return x * above / below


@kernel
def _step_forward(
    step: int,
    projected: np.ndarray,
    recurrent: np.ndarray,
    gates: np.ndarray,
    cells: np.ndarray,
    hiddens: np.ndarray,
) -> None:
    _, segments, size = cells.shape
    scale = np.full(4 * size, HALF)  # A sigmoid is a tanh at half the scale.
    scale[2 * size : 3 * size] = ONE
    for row in range(segments):
        inputs, previous, gate = projected[step, row], recurrent[row], gates[step, row]
        for i in range(4 * size):
            total = _widen(inputs[i]) + _widen(previous[i])
            gate[i] = _narrow(scale[i] * _tanh(scale[i] * total) + (ONE - scale[i]))
        let_in, keep, new, let_out = gate[:size], gate[size:], gate[2 * size :], gate[3 * size :]
        old_cell, cell, hidden = cells[step, row], cells[step + 1, row], hiddens[step + 1, row]
        for i in range(size):
            cell[i] = _widen(keep[i]) * old_cell[i] + _widen(let_in[i]) * _widen(new[i])
            hidden[i] = _narrow(_widen(let_out[i]) * _tanh(cell[i]))


@kernel
def _step_backward(
    step: int,
    gates: np.ndarray,
    cells: np.ndarray,
    d_outputs: np.ndarray,
    d_hiddens: np.ndarray,
    d_cells: np.ndarray,
    d_gates: np.ndarray,
) -> None:
    _, segments, size = cells.shape
    for row in range(segments):
        gate, d_gate = gates[step, row], d_gates[step, row]
        let_in, keep, new, let_out = gate[:size], gate[size:], gate[2 * size :], gate[3 * size :]
        d_in, d_keep, d_new, d_out = d_gate[:size], d_gate[size:], d_gate[2 * size :], d_gate[3 * size :]
        old_cell, cell = cells[step, row], cells[step + 1, row]
        d_output, d_hidden, d_cell = d_outputs[step, row], d_hiddens[row], d_cells[row]
        # A loop that wrote to more arrays would not be vectorised.
        for i in range(size):
            total, squashed, out = (
                _widen(d_output[i]) + _widen(d_hidden[i]),
                _tanh(cell[i]),
                _widen(let_out[i]),
            )
            d_out[i] = _narrow(total * squashed * out * (ONE - out))
            d_cell[i] += total * out * (ONE - squashed * squashed)
        for i in range(size):
            share, value = _widen(let_in[i]), _widen(new[i])
            d_in[i] = _narrow(d_cell[i] * value * share * (ONE - share))
            d_new[i] = _narrow(d_cell[i] * share * (ONE - value * value))
        for i in range(size):
            share = _widen(keep[i])
            d_keep[i] = _narrow(d_cell[i] * old_cell[i] * share * (ONE - share))
            d_cell[i] *= share
