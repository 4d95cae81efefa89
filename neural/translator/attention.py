"""Attention over a pool of keys and values, which the branches of a tree share and never copy.

Shapes: R rows, H heads of size D, N slots in the pool, and T slots that a row reads, with -1 for none.
"""

from functools import partial

import numpy as np
import torch
from torch import Tensor

from apecore.kernels import inlined, search_kernel

LANES = 16  # Padded to a multiple of this, a row's softmax adds up in the same order in any batch.
MASKED = -1e30


def attend(queries: Tensor, pool: Tensor, slots: Tensor, bias: Tensor | None) -> Tensor:
    """`[R, H, D]`, from such queries, a `[2, N, H, D]` pool, `[R, T]` slots and a `[H, T]` bias."""
    if queries.is_cuda:
        return attend_by_copying(queries, pool, slots, bias)
    keys, values = (pool.view(torch.uint16) if pool.dtype == torch.bfloat16 else pool).numpy()
    length, results = slots.shape[1], torch.zeros(queries.shape)
    scores = torch.full((*queries.shape[:2], length + -length % LANES), MASKED)
    _score(queries.contiguous().numpy(), keys, slots.numpy(), scores.numpy())
    if bias is not None:
        scores[..., :length] += bias
    _mix(scores.softmax(-1).numpy(), values, slots.numpy(), results.numpy())
    return results


def attend_by_copying(queries: Tensor, pool: Tensor, slots: Tensor, bias: Tensor | None) -> Tensor:
    keys, values = pool[:, slots.clamp(min=0)].transpose(2, 3)
    mask = torch.where(slots[:, None] < 0, MASKED, 0.0 if bias is None else bias)[:, :, None]
    attention = torch.nn.functional.scaled_dot_product_attention
    return attention(queries[:, :, None], keys, values, mask, scale=1.0)[:, :, 0]


@inlined
def _float(number: np.float32 | np.uint16) -> np.float32:
    """Numba has no bfloat16, which is the upper half of a float."""
    if isinstance(number, np.float32):
        return number
    return np.uint32(number << 16).view(np.float32)


@partial(search_kernel, fastmath=True)
def _score(queries: np.ndarray, keys: np.ndarray, slots: np.ndarray, scores: np.ndarray) -> None:
    for row in range(len(slots)):
        for place in range(slots.shape[1]):
            slot = slots[row, place]
            for head in range(queries.shape[1] if slot >= 0 else 0):
                total = np.float32(0)
                for index in range(queries.shape[2]):
                    total += queries[row, head, index] * _float(keys[slot, head, index])
                scores[row, head, place] = total


@partial(search_kernel, fastmath=True)
def _mix(weights: np.ndarray, values: np.ndarray, slots: np.ndarray, results: np.ndarray) -> None:
    for row in range(len(slots)):
        for place in range(slots.shape[1]):
            slot = slots[row, place]
            for head in range(results.shape[1] if slot >= 0 else 0):
                weight = weights[row, head, place]
                if weight > 1e-6:  # Most are not, and their values need not be fetched.
                    for index in range(results.shape[2]):
                        results[row, head, index] += weight * _float(values[slot, head, index])
