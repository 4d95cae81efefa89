"""The stream of training batches: a pure function of the seed and the step, so that training can resume."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from itertools import chain, islice
from random import Random

import numpy as np

from neural.networks.batch import Arrays, Batch, Example, to_device
from neural.training.schedule import Schedule

POOL = 64  # Batches whose examples are made together, and sorted by length to spare padding.


def _length(parts: Example) -> tuple[int, int]:
    return max(map(len, parts)), sum(map(len, parts))


@dataclass
class Batches:
    example: Callable[[int, Random, float], Example]  # From an index and the share of training that is done.
    collate: Callable[[list[Example]], Arrays]
    epoch: np.ndarray  # The indices of one epoch.
    schedule: Schedule
    seed: int
    length: Callable[[Example], tuple[int, int]] = _length
    pool: int = POOL

    def __call__(self, first_step: int) -> Iterator[Batch]:
        pools = map(self._pool, range(first_step // self.pool, -(-self.schedule.steps // self.pool)))
        batches = islice(chain.from_iterable(pools), first_step % self.pool, None)
        return (to_device(self.collate(examples), self.schedule.device) for examples in batches)

    def _pool(self, number: int) -> list[list[Example]]:
        rng, size = Random(f"{self.seed} {number}"), self.schedule.batch_size
        done = number * self.pool / self.schedule.steps
        indices = self._indices(number * self.pool * size, self.pool * size)
        examples = [self.example(index, rng, done) for index in indices]
        examples.sort(key=self.length)
        batches = [examples[start : start + size] for start in range(0, len(examples), size)]
        rng.shuffle(batches)
        return batches

    def _indices(self, start: int, count: int) -> list[int]:
        first, offset = divmod(start, len(self.epoch))
        epochs = range(first, (start + count - 1) // len(self.epoch) + 1)
        shuffled = [
            np.random.default_rng([abs(self.seed), epoch]).permutation(self.epoch) for epoch in epochs
        ]
        return np.concatenate(shuffled)[offset : offset + count].tolist()
