"""Whether the sides of a corpus are in step, judged on windows of neighbouring triples.

Nothing here depends on how good the MT is, only on whether a side fits other rows as well as its own.
"""

from collections.abc import Iterable, Iterator, Sequence
from itertools import islice
from typing import NamedTuple

import numpy as np
from rapidfuzz.distance import Indel
from rapidfuzz.process import cdist, cpdist

from apecore.errors import UserError
from apecore.progress import log
from apecore.storage.corpus import Triple

WINDOW, MIN_WINDOW, MAX_WINDOWS = 100, 15, 200
MAX_CHARACTERS = 300
MAX_SHARE = 0.05  # Of the windows. Below it, enough is left to learn from.
SHIFTS = (-3, -2, -1, 1, 2, 3)
# Of the rows where one MT is the closer to the post-edit, the share where it is another row's.
MAX_LOSSES, MIN_LOST_ROWS = 1 / 3, 5
# A text and its translation have correlated lengths (Gale & Church, 1993). Single words hardly do.
MIN_CORRELATION, HIGH_CORRELATION, CLEARLY_BETTER = 0.25, 0.7, 0.35
MIN_SOURCES, MIN_DEVIATION_CHARACTERS, MIN_VARIATION = 25, 8, 0.2
# Where lengths say little, sources that are alike still have post-edits that are alike (Mantel, 1967).
MIN_RESEMBLANCE, MIN_SENTENCE_CHARACTERS, MIN_SPREAD = 0.15, 25, 0.08


class Misalignment(NamedTuple):
    sides: str
    first: int  # The number of the first triple of the first window that is out of step.
    share: float  # Of the windows.


def check_alignment(triples: Iterable[Triple], size: int, origin: str) -> None:
    if found := find_misalignment(triples, size):
        message = (
            f"{origin}: {found.sides} are out of step in about {found.share:.0%} of the triples, "
            f"first in those from number {found.first:,} on. Look there for a missing or extra line"
        )
        if found.share >= MAX_SHARE:
            raise UserError(f"{message}. If the data is right, --set filters.check_alignment=off.")
        log.warning("%s.", message)


def find_misalignment(triples: Iterable[Triple], size: int) -> Misalignment | None:
    """`size` is the number of triples. Of a large corpus, evenly spaced windows are read."""
    faults = [(start, _fault(window)) for start, window in _windows(iter(triples), size)]
    found = [(sides, start + 1) for start, sides in faults if sides]
    return Misalignment(*found[0], len(found) / len(faults)) if found else None


def _windows(triples: Iterator[Triple], size: int) -> Iterator[tuple[int, list[Triple]]]:
    parts = min(max(size // WINDOW, min(size // MIN_SOURCES, 2), 1), MAX_WINDOWS)
    for part in range(parts):
        start, end = size * part // parts, size * (part + 1) // parts
        rows = list(islice(triples, end - start))[: 2 * WINDOW]
        yield start, [row for row in rows if row.mt and row.pe]


def _fault(window: Sequence[Triple]) -> str | None:
    if len(window) < MIN_WINDOW:
        return None
    mt = [(row.mt or "")[:MAX_CHARACTERS].casefold() for row in window]
    pe = [row.pe[:MAX_CHARACTERS].casefold() for row in window]
    if _other_rows_fit(mt, pe):
        return "the MT and the post-edits"
    pairs = [(row.src, row.pe) for row in window if row.src]
    if len(pairs) >= MIN_SOURCES and _sources_disagree(*zip(*pairs, strict=True)):
        return "the source and the other sides"
    return None


def _other_rows_fit(mt: list[str], pe: list[str]) -> bool:
    """Far rows show any disorder. Near ones show a shift in a sorted file, where neighbours are alike."""
    own, *others = (
        cpdist(mt[shift:] + mt[:shift], pe, scorer=Indel.normalized_similarity)
        for shift in (0, len(mt) // 2, len(mt) // 3, *SHIFTS)
    )
    losses, wins = (np.array(others) > own).sum(axis=1), (np.array(others) < own).sum(axis=1)
    limits = np.array([MAX_LOSSES] * 2 + [1 - MAX_LOSSES] * len(SHIFTS))
    return bool(((losses >= MIN_LOST_ROWS) & (losses > limits * (losses + wins))).any())


def _sources_disagree(src: Sequence[str], pe: Sequence[str]) -> bool:
    source, target = (np.array(list(map(len, side))) for side in (src, pe))
    own, *others = (_correlation(np.log(np.roll(source, shift)), np.log(target)) for shift in (0, *SHIFTS))
    if max(others) > max(HIGH_CORRELATION, own + CLEARLY_BETTER):
        return True
    if own >= HIGH_CORRELATION:
        return False
    if target.std() >= MIN_DEVIATION_CHARACTERS and source.std() >= MIN_VARIATION * source.mean():
        return own < MIN_CORRELATION
    first, second = _similarities(src), _similarities(pe)
    are_sentences = source.mean() >= MIN_SENTENCE_CHARACTERS and min(first.std(), second.std()) >= MIN_SPREAD
    return bool(are_sentences and _correlation(first, second) < MIN_RESEMBLANCE)


def _similarities(texts: Sequence[str]) -> np.ndarray:
    """Of each text to each other one."""
    texts = [text[:MAX_CHARACTERS] for text in texts]
    return cdist(texts, texts, scorer=Indel.normalized_similarity)[np.triu_indices(len(texts), 1)]


def _correlation(first: np.ndarray, second: np.ndarray) -> float:
    return float(np.corrcoef(first, second)[0, 1]) if np.ptp(first) and np.ptp(second) else 0.0
