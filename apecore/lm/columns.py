"""Writing large text tables from arrays, without a Python step for each row."""

from collections.abc import Iterable, Iterator, Sequence

import numpy as np

ROWS_AT_ONCE = 1 << 16


def row_blocks(rows: int) -> Iterator[slice]:
    return (slice(start, start + ROWS_AT_ONCE) for start in range(0, rows, ROWS_AT_ONCE))


def strings(values: Iterable[str]) -> np.ndarray:
    return np.array(list(values), dtype=object)


def spell(numbers: np.ndarray, template: str) -> np.ndarray:
    """Each number through a `%` template. Round them first: a value that repeats is formatted once."""
    distinct, which = np.unique(numbers, return_inverse=True)
    return strings(map(template.__mod__, distinct.tolist()))[which]


def join_rows(columns: Sequence[np.ndarray]) -> bytes:
    """Row after row of the columns' strings, which hold their own separators and line ends."""
    return "".join(np.column_stack(columns).ravel().tolist()).encode()
