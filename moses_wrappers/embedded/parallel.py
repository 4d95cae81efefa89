"""Work on several threads, with results that do not depend on how many."""

from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from itertools import batched


def in_parallel[Item, Result](
    function: Callable[[Item], Result], items: Iterable[Item], threads: int
) -> Iterator[Result]:
    """Results in the order of the items. Only a few wait at a time, so memory stays bounded."""
    if threads == 1:
        yield from map(function, items)
        return
    with ThreadPoolExecutor(threads) as pool:
        for wave in batched(items, 2 * threads, strict=False):
            yield from pool.map(function, wave)
