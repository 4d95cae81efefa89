"""The training loop of every network."""

import math
import signal
import threading
import time
from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path

import torch
from torch import Tensor, nn

from apecore.errors import UserError
from apecore.progress import log, track
from apecore.settings import Runtime
from neural.networks.batch import Batch
from neural.training.checkpoint import Checkpoint, Point
from neural.training.gradients import Gradients
from neural.training.schedule import Schedule

SECONDS_BETWEEN_CHECKPOINTS = 45
MAX_SAVING_SHARE = 0.02  # Of the time: a large network is saved less often.
STEPS_BETWEEN_AVERAGES = 8
TIMED_STEPS = 40
AVERAGED_SHARE = 0.08  # Of the steps so far: how far back the moving average reaches.
CURVE_POINTS = 20
MAX_GRADIENT_NORM = 1.0


def start_training(runtime: Runtime, seed: int) -> None:
    """Set torch's threads, and the seed of the first weights. Unlike decoding, training owns its process."""
    torch.set_num_threads(runtime.threads)
    torch.manual_seed(seed)


class Trainer:
    """Keeps a moving average of the weights, evaluates that, and ends with the best one in the network."""

    def __init__(
        self,
        network: nn.Module,
        schedule: Schedule,
        seed: int,
        folder: Path,
        label: str,
        rates: Mapping[str, float] | None = None,
        setting: str = "learning_rate",
    ) -> None:
        """`rates` multiply the learning rate of the parameters that they name. Users know it as `setting`."""
        self.setting = setting
        self.network, self.schedule, self.seed, self.label = network, schedule, seed, label
        trained = {name: weight for name, weight in network.named_parameters() if weight.requires_grad}
        self.weights: list[Tensor] = list(trained.values())
        self.average, self.best = ([weight.detach().clone() for weight in self.weights] for _ in range(2))
        self.loss = self.weights[0].new_zeros(())  # Summed since the last evaluation.
        self.optimizer = _optimizer(trained, schedule, rates or {})
        self.gradients = Gradients(network, self.loss.device)
        tensors = {"weights": self.weights, "average": self.average, "best": self.best, "loss": [self.loss]}
        self.checkpoint = Checkpoint(folder / "checkpoint.safetensors", self.optimizer, tensors)

    def train(
        self, batches: Callable[[int], Iterator[Batch]], evaluate: Callable[[], float] | None = None
    ) -> list[Point]:
        """`batches` starts at a given step; `evaluate` gives the network's TER. Returns the curve."""
        self.checkpoint.restore()
        progress = self.checkpoint.progress
        steps = range(progress.steps, self.schedule.steps)
        started = time.monotonic()
        due = started + SECONDS_BETWEEN_CHECKPOINTS
        self.network.train()
        with _deferred_stop() as stopping:
            for _, batch in zip(track(steps, self.label, len(steps)), batches(progress.steps), strict=False):
                if self._out_of_patience():
                    break
                self.step(batch)
                if progress.steps == steps.start + TIMED_STEPS:
                    minutes = math.ceil((time.monotonic() - started) / TIMED_STEPS * len(steps) / 60)
                    log.info("%s: %s steps, about %d min.", self.label, f"{len(steps):,}", minutes)
                self._record(evaluate)
                if (now := time.monotonic()) > due or stopping.is_set():
                    self.checkpoint.save()
                    due = now + max(SECONDS_BETWEEN_CHECKPOINTS, (time.monotonic() - now) / MAX_SAVING_SHARE)
                if stopping.is_set():
                    break
        _copy(self.weights, self.best if evaluate else self.average)
        self.network.eval()
        return progress.curve

    def step(self, batch: Batch) -> None:
        progress = self.checkpoint.progress
        loss = self.gradients(batch, seed=hash((self.seed, progress.steps)))
        gradients = [weight.grad for weight in self.weights if weight.grad is not None]
        norm = nn.utils.get_total_norm(gradients)
        if not (loss + norm).isfinite():
            raise UserError(
                f"{self.label}: the loss became {loss:g} and its gradient {norm:g} at step "
                f"{progress.steps + 1:,}, so training has diverged. Try a lower rate, as in "
                f"--set neural.{self.setting}={self.schedule.settings.learning_rate / 10:g}."
            )
        self.loss += loss
        if norm > MAX_GRADIENT_NORM:
            for gradient in gradients:
                gradient /= norm / MAX_GRADIENT_NORM
        for group in self.optimizer.param_groups:
            group["lr"] = self.schedule.learning_rate(progress.steps) * group["share"]
        self.optimizer.step()
        progress.steps += 1
        if progress.steps % STEPS_BETWEEN_AVERAGES == 0 or progress.steps == self.schedule.steps:
            share = min(1, STEPS_BETWEEN_AVERAGES / AVERAGED_SHARE / progress.steps)
            for average, weight in zip(self.average, self.weights, strict=True):
                average.lerp_(weight.detach(), share)

    def _record(self, evaluate: Callable[[], float] | None) -> None:
        curve, steps = self.checkpoint.progress.curve, self.checkpoint.progress.steps
        evaluates = self.schedule.ends_part(steps, self.schedule.settings.evaluations)
        if not evaluates and not self.schedule.ends_part(steps, CURVE_POINTS):
            return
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


def _optimizer(
    parameters: dict[str, nn.Parameter], schedule: Schedule, rates: Mapping[str, float]
) -> torch.optim.Optimizer:
    groups: dict[tuple[float, float], list[nn.Parameter]] = defaultdict(list)
    for name, parameter in parameters.items():
        decays = schedule.settings.optimizer == "adamw" and parameter.dim() > 1
        groups[rates.get(name, 1), schedule.settings.weight_decay * decays].append(parameter)
    options = [{"params": each, "share": key[0], "weight_decay": key[1]} for key, each in groups.items()]
    if schedule.settings.optimizer == "sgd":
        return torch.optim.SGD(options, fused=True)
    return torch.optim.AdamW(options, betas=(0.9, 0.98), fused=True)


@torch.no_grad()
def _copy(targets: list[Tensor], sources: list[Tensor]) -> None:
    for target, source in zip(targets, sources, strict=True):
        target.copy_(source)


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
