"""Progress of long work: a bar on a terminal, occasional log lines elsewhere."""

import logging
import sys
import time
from collections import Counter
from collections.abc import Iterable, Iterator
from typing import Self

log = logging.getLogger("chained-ape")
SECONDS_BETWEEN_LINES = 30


class Progress:
    def __init__(self, label: str, total: int | None = None, unit: str = "steps") -> None:
        self._label, self._total, self._unit = label, total, unit
        self._done, self._reported = 0, time.monotonic()
        self._bar = None
        if sys.stderr.isatty():
            from tqdm import tqdm

            self._bar = tqdm(desc=label, total=total, unit=f" {unit}", delay=2, leave=False)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        if self._bar is not None:
            self._bar.close()

    def advance(self, steps: int = 1) -> None:
        self._done += steps
        if self._bar is not None:
            self._bar.update(steps)
        elif time.monotonic() - self._reported > SECONDS_BETWEEN_LINES:
            self._reported = time.monotonic()
            of_total = f" of {self._total:,}" if self._total else ""
            log.info("%s: %s%s %s", self._label, f"{self._done:,}", of_total, self._unit)


def track[Item](
    items: Iterable[Item], label: str, total: int | None = None, unit: str = "steps"
) -> Iterator[Item]:
    with Progress(label, total, unit) as progress:
        for item in items:
            yield item
            progress.advance()


def tally(counts: Counter[str]) -> str:
    """Such as "1,200 duplicate, 3 empty"."""
    return ", ".join(f"{count:,} {reason}" for reason, count in counts.most_common())


def show_log() -> None:
    """For commands; a program that imports us sets up its own logging."""
    if not log.handlers:
        log.addHandler(logging.StreamHandler())
        log.setLevel(logging.INFO)
        log.propagate = False
