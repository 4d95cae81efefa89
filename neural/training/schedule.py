"""How long to train, and at what learning rate. Budgets are counted in steps, never by the clock."""

from typing import NamedTuple

import torch

from neural.settings import TrainingSettings

GPU_BUDGET_FACTOR = 4
MIN_STEPS_IN_EPOCH = 40  # A small corpus gets small batches, as it would otherwise get too few updates.
WARM_UP, COOL_DOWN = 0.03, 0.6


class Schedule(NamedTuple):
    settings: TrainingSettings
    batch_size: int
    steps_in_epoch: float
    steps: int
    device: torch.device
    warm_up: float = WARM_UP

    @classmethod
    def plan(cls, settings: TrainingSettings, lengths: list[int], device: torch.device) -> Schedule:
        """For an epoch of examples with these numbers of words."""
        batch_size = min(settings.batch_size, max(8, len(lengths) // MIN_STEPS_IN_EPOCH // 8 * 8))
        budget = 1e6 * settings.budget * (GPU_BUDGET_FACTOR if device.type == "cuda" else 1)
        epochs = min(settings.epochs, budget / (sum(lengths) + len(lengths)))
        steps_in_epoch = len(lengths) / batch_size
        return cls(settings, batch_size, steps_in_epoch, max(1, round(epochs * steps_in_epoch)), device)

    def learning_rate(self, step: int) -> float:
        settings, done = self.settings, (step + 0.5) / self.steps
        if settings.optimizer == "sgd":
            decays = step // (settings.decay_epochs * self.steps_in_epoch)
            return settings.learning_rate * settings.decay**decays
        return settings.learning_rate * min(done / self.warm_up, 1, (1 - done) / COOL_DOWN)

    def ends_part(self, steps_done: int, parts: int) -> bool:
        """Whether that step is the last of one of so many equal parts of the run."""
        return steps_done * parts // self.steps > (steps_done - 1) * parts // self.steps
