"""What the translator trains on at each step: synthetic triples first, then real ones, some with noise."""

import math
from random import Random

import numpy as np

from neural.networks.batch import Example
from neural.training.batches import POOL, Batches
from neural.training.members import Row, learn_noise
from neural.training.schedule import Schedule
from neural.translator.member import Translator

NOISE = 0.5  # The share of triples that get a fresh MT, except in the first and last epochs.


class Examples:
    def __init__(
        self,
        member: Translator,
        real: list[Row],
        synthetic: list[Row],
        schedule: Schedule,
        synthetic_share: float,
    ) -> None:
        """`member` can read every row. `synthetic_share` is of the schedule."""
        self.member, self.real, self.synthetic = member, real, synthetic
        self.schedule, self.synthetic_share = schedule, synthetic_share
        self.epochs = schedule.steps * (1 - synthetic_share) / schedule.steps_in_epoch
        self.repeats = self.epochs > 2  # What is seen about once cannot be learnt by heart.
        self.noise = learn_noise(real if self.repeats else [])
        # Sorting a pool of several epochs would put a triple's copies in one batch.
        self.pool = min(POOL, 8 * math.ceil(schedule.steps_in_epoch / 8))

    def batches(self, seed: int) -> Batches:
        epoch = np.arange(len(self.real))
        return Batches(self._example, self.member.collate, epoch, self.schedule, seed, _length, self.pool)

    def _example(self, index: int, rng: Random, done: float) -> Example:
        ahead = (
            done - self.synthetic_share
        ) * self.schedule.steps  # Steps since the synthetic triples ended.
        is_synthetic = ahead < 0 and rng.random() < -ahead / self.pool
        mt, src, pe = rng.choice(self.synthetic) if is_synthetic else self.real[index]
        found = None
        if 1 <= ahead / self.schedule.steps_in_epoch < self.epochs - 1 and rng.random() < NOISE:
            found = self.member.example(self.noise.corrupt(pe, rng), src, pe)
        found = found or self.member.example(mt, src, pe)
        assert found
        return found[0]


def _length(example: Example) -> tuple[int, int]:
    """Batches that are alike in this have little padding, both in the encoder and in the decoder."""
    src, mt, pe = map(len, example)
    band = (src + mt) // 4
    return band, pe if band % 2 else -pe
