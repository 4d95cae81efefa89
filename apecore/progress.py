"""Progress of long work: a bar on a terminal, occasional log lines elsewhere."""

import logging
import sys
import time
from collections.abc import Iterable, Iterator
from typing import TypeVar

Item = TypeVar("Item")
log = logging.getLogger("chained-ape")
SECONDS_BETWEEN_LINES = 30


def track(items: Iterable[Item], label: str, total: int | None = None, unit: str = "steps") -> Iterator[Item]:
    if sys.stderr.isatty():
        from tqdm import tqdm

        yield from tqdm(items, desc=label, total=total, unit=f" {unit}", delay=2, leave=False)
        return
    reported = time.monotonic()
    for done, item in enumerate(items, 1):
        yield item
        if time.monotonic() - reported > SECONDS_BETWEEN_LINES:
            reported = time.monotonic()
            log.info("%s: %s %s", label, f"{done:,} of {total:,}" if total else f"{done:,}", unit)
