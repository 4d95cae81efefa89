"""The training loop of every network."""

import math
import signal
import statistics
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

import torch
from torch import Tensor, nn

from apecore.errors import UserError
from apecore.progress import log, track
from neural.networks.network import Batch
from neural.networks.weights import is_pretrained
from neural.training.checkpoint import Checkpoint, Point
from neural.training.gradients import LOSS_SCALE, Gradients
from neural.training.schedule import Schedule

SECONDS_BETWEEN_CHECKPOINTS = 45
STEPS_BETWEEN_AVERAGES = 8
TIMED_STEPS = 40
PRETRAINED_RATE = 0.02  # Of the learning rate: more would wipe out what a pretrained encoder knows.
AVERAGED_SHARE = 0.08  # Of the steps so far: how far back the moving average reaches.
CURVE_POINTS = 20


class Trainer:
    """Keeps a moving average of the weights, evaluates that, and ends with the best one in the network."""

    def __init__(self, network: nn.Module, schedule: Schedule, seed: int, folder: Path, label: str) -> None:
        self.network, self.schedule, self.seed, self.label = network, schedule, seed, label
        trained = {
            name: parameter for name, parameter in network.named_parameters() if parameter.requires_grad
        }
        self.weights: list[Tensor] = list(trained.values())
        self.average, self.best = ([weight.detach().clone() for weight in self.weights] for _ in range(2))
        self.loss = self.weights[0].new_zeros(())  # Summed since the last evaluation.
        self.optimizer = _optimizer(trained, schedule)
        fine_tunes = any(map(is_pretrained, trained))
        self.gradients = Gradients(network, self.loss.device, recordable=not fine_tunes)
        tensors = {"weights": self.weights, "average": self.average, "best": self.best, "loss": [self.loss]}
        self.checkpoint = Checkpoint(folder / "checkpoint.safetensors", self.optimizer, tensors)

    def train(
        self, batches: Callable[[int], Iterator[Batch]], evaluate: Callable[[], float] | None = None
    ) -> list[Point]:
        """`batches` starts at a given step; `evaluate` gives the network's TER. Returns the curve."""
        self.checkpoint.restore()
        progress = self.checkpoint.progress
        steps = range(progress.steps, self.schedule.steps)
        saved = time.monotonic()
        durations: list[float] = []
        self.network.train()
        with _deferred_stop() as stopping:
            for _, batch in zip(track(steps, self.label, len(steps)), batches(progress.steps), strict=False):
                if self._out_of_patience():
                    break
                started = time.monotonic()
                self.step(batch)
                if len(durations) < TIMED_STEPS:
                    self._check_loss()  # Waits for a GPU, which makes the time a true one.
                    durations.append(time.monotonic() - started)
                    if len(durations) == TIMED_STEPS:
                        minutes = math.ceil(statistics.median(durations) * len(steps) / 60)
                        log.info("%s: %s steps, about %d min.", self.label, f"{len(steps):,}", minutes)
                self._record(evaluate)
                if stopping.is_set() or time.monotonic() - saved > SECONDS_BETWEEN_CHECKPOINTS:
                    self._check_loss()
                    self.checkpoint.save()
                    saved = time.monotonic()
                if stopping.is_set():
                    break
        _copy(self.weights, self.best if evaluate else self.average)
        self.network.eval()
        return progress.curve

    def step(self, batch: Batch) -> None:
        progress = self.checkpoint.progress
        self.loss += self.gradients(batch, seed=hash((self.seed, progress.steps)))
        gradients = [weight.grad for weight in self.weights if weight.grad is not None]
        norm = torch.nn.utils.get_total_norm(gradients, foreach=True)
        # The fused optimisers divide by this as they go, which unscales and clips at 1 without another pass.
        self.optimizer.grad_scale = norm.clamp(min=LOSS_SCALE)  # type: ignore[attr-defined]
        self.optimizer.found_inf = (~norm.isfinite()).float()  # type: ignore[attr-defined]
        for group in self.optimizer.param_groups:
            group["lr"] = self.schedule.learning_rate(progress.steps) * group["share"]
        self.optimizer.step()
        progress.steps += 1
        if progress.steps % STEPS_BETWEEN_AVERAGES == 0 or progress.steps == self.schedule.steps:
            with torch.no_grad():
                torch._foreach_lerp_(
                    self.average,
                    self.weights,
                    min(1, STEPS_BETWEEN_AVERAGES / AVERAGED_SHARE / progress.steps),
                )

    def _record(self, evaluate: Callable[[], float] | None) -> None:
        curve, steps = self.checkpoint.progress.curve, self.checkpoint.progress.steps
        evaluates = self.schedule.ends_part(steps, self.schedule.settings.evaluations)
        if not evaluates and not self.schedule.ends_part(steps, CURVE_POINTS):
            return
        self._check_loss()
        point = Point(steps, round(self.loss.item() / (steps - (curve[-1].step if curve else 0)), 4), None)
        self.loss.zero_()
        curve.append(point)
        if evaluates and evaluate:
            current = [weight.detach().clone() for weight in self.weights]
            _copy(self.weights, self.average)
            self.network.eval()
            point.ter = round(evaluate(), 3)
            self.network.train()
            _copy(self.weights, current)
            log.info("%s: step %s, loss %.3f, dev TER %.2f", self.label, f"{steps:,}", point.loss, point.ter)
            if self._evaluations_since_best() == 0:
                _copy(self.best, self.average)

    def _evaluations_since_best(self) -> int:
        """Of equals, the latest is best."""
        scores = [point.ter for point in reversed(self.checkpoint.progress.curve) if point.ter is not None]
        return scores.index(min(scores)) if scores else 0

    def _out_of_patience(self) -> bool:
        return 0 < self.schedule.settings.patience <= self._evaluations_since_best()

    def _check_loss(self) -> None:
        if not self.loss.isfinite():
            rate, steps = self.schedule.settings.learning_rate, self.checkpoint.progress.steps
            raise UserError(
                f"{self.label}: the loss became {self.loss.item()} by step {steps:,}, so "
                f"training has diverged. Try a lower rate, as in --set neural.learning_rate={rate / 10:g}."
            )


def _optimizer(parameters: dict[str, nn.Parameter], schedule: Schedule) -> torch.optim.Optimizer:
    groups: dict[tuple[float, float], list[nn.Parameter]] = {}
    for name, parameter in parameters.items():
        share = PRETRAINED_RATE if is_pretrained(name) else 1
        groups.setdefault((share, schedule.settings.weight_decay * (parameter.dim() > 1)), []).append(
            parameter
        )
    if schedule.settings.optimizer == "sgd":
        return torch.optim.SGD(
            [{"params": group, "share": share} for (share, _), group in groups.items()], fused=True
        )
    options = [
        {"params": group, "share": share, "weight_decay": decay} for (share, decay), group in groups.items()
    ]
    return torch.optim.AdamW(options, betas=(0.9, 0.98), fused=True)


@torch.no_grad()
def _copy(targets: list[Tensor], sources: list[Tensor]) -> None:
    torch._foreach_copy_(targets, sources)


@contextmanager
def _deferred_stop() -> Iterator[threading.Event]:
    """Hold back SIGTERM until the block ends, so that the step can finish and be saved."""
    stopping = threading.Event()
    previous = signal.signal(signal.SIGTERM, lambda *_: stopping.set())
    try:
        yield stopping
    finally:
        signal.signal(signal.SIGTERM, previous)
        if stopping.is_set():
            signal.raise_signal(signal.SIGTERM)
