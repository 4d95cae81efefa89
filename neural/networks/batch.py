"""A batch on its way to a network: examples, then padded arrays, then tensors on a device."""

from collections.abc import Iterator, Sequence

import numpy as np
import torch

from apecore.storage.corpus import Words

Example = tuple[Sequence, ...]
Arrays = dict[str, np.ndarray]
Batch = dict[str, torch.Tensor]


def to_device(arrays: Arrays, device: torch.device) -> Batch:
    return {name: torch.from_numpy(array).to(device) for name, array in arrays.items()}


def by_length(segments: Sequence[Words], size: int) -> Iterator[list[int]]:
    """The indices of `segments`, in batches of like length."""
    order = sorted(range(len(segments)), key=lambda index: len(segments[index]))
    return (order[start : start + size] for start in range(0, len(order), size))
