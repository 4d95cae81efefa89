"""The stream of training batches: a pure function of the seed and the step, so that training can resume."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from itertools import chain, islice
from random import Random

import numpy as np
import torch
from torch.utils.data import DataLoader, Dataset

from apecore.storage.corpus import Words
from neural.networks.network import Batch
from neural.training.schedule import Schedule

POOL = 64  # Batches whose examples are made together, and sorted by length to spare padding.
GPU_LENGTHS = (16, 24, 32, 40, 48, 64, 96, 128, 192, 256, 384, 512)  # Each shape costs a CUDA graph.
MOST_WORKERS = 4

Example = tuple[Sequence, ...]  # Its sequences, which are all padded.
Arrays = dict[str, np.ndarray]


@dataclass
class Batches(Dataset):
    example: Callable[[int, Random, float], Example]  # From an index and the share of training that is done.
    collate: Callable[[list[Example], int], Arrays]  # With a length to pad to, or 0 for the least.
    epoch: np.ndarray  # The indices of one epoch.
    schedule: Schedule
    seed: int
    device: torch.device

    def __getitem__(self, pool: int) -> list[Arrays]:
        rng, size = Random(f"{self.seed} {pool}"), self.schedule.batch_size
        done = pool * POOL / self.schedule.steps
        indices = self._indices(pool * POOL * size, POOL * size)
        examples = [self.example(index, rng, done) for index in indices]
        examples.sort(key=lambda parts: (max(map(len, parts)), sum(map(len, parts))))
        batches = [examples[start : start + size] for start in range(0, len(examples), size)]
        rng.shuffle(batches)
        return [self.collate(batch, self._padded_length(batch)) for batch in batches]

    def __call__(self, first_step: int) -> Iterator[Batch]:
        """For a GPU, other processes make the batches, so that it never waits for them."""
        workers = min(MOST_WORKERS, torch.get_num_threads() - 1) if self.device.type == "cuda" else 0
        pools = range(first_step // POOL, -(-self.schedule.steps // POOL))
        loader = DataLoader(self, batch_size=None, sampler=pools, num_workers=workers, collate_fn=list)
        arrays = islice(chain.from_iterable(loader), first_step % POOL, None)
        return (to_device(batch, self.device) for batch in arrays)

    def _indices(self, start: int, count: int) -> list[int]:
        first, offset = divmod(start, len(self.epoch))
        epochs = range(first, (start + count - 1) // len(self.epoch) + 1)
        shuffled = [
            np.random.default_rng([abs(self.seed), epoch]).permutation(self.epoch) for epoch in epochs
        ]
        return np.concatenate(shuffled)[offset : offset + count].tolist()

    def _padded_length(self, batch: list[Example]) -> int:
        if self.device.type != "cuda":
            return 0
        longest = max(len(part) for example in batch for part in example)
        return next((length for length in GPU_LENGTHS if length > longest), longest + 1)


def to_device(arrays: Arrays, device: torch.device) -> Batch:
    tensors = {name: torch.from_numpy(array) for name, array in arrays.items()}
    if device.type == "cpu":
        return tensors
    return {name: tensor.pin_memory().to(device, non_blocking=True) for name, tensor in tensors.items()}


def by_length(segments: Sequence[Words], size: int) -> Iterator[list[int]]:
    """The indices of `segments`, in batches of like length."""
    order = sorted(range(len(segments)), key=lambda index: len(segments[index]))
    return (order[start : start + size] for start in range(0, len(order), size))
