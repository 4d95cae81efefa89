"""Keeping the best lines of a stream, in memory that depends only on how many are wanted."""

from collections.abc import Callable, Iterable
from itertools import compress
from typing import NamedTuple

import numpy as np

# Scores lines. It may give -inf to any line that cannot beat the second argument.
Ranker = Callable[[list[str], float], np.ndarray]
BUFFER = 100_000


class Best(NamedTuple):
    lines: list[str]  # The best first; of equals, the earlier.
    refused: int


def best_lines(
    batches: Iterable[list[str]], score: Ranker, accept: Callable[[str], bool], count: int
) -> Best:
    """The `count` best lines that `accept` takes. `accept` is slow, so it sees only the top ones."""
    lines: list[str] = []
    scores = [np.empty(0)]
    accepted = refused = 0  # The accepted lines come first in `lines`.
    to_beat = -np.inf

    def settle() -> None:
        nonlocal lines, scores, accepted, refused, to_beat
        all_scores = np.concatenate(scores)
        kept = []
        for index in np.argsort(-all_scores, kind="stable").tolist():
            if index < accepted or accept(lines[index]):
                kept.append(index)
                if len(kept) == count:
                    to_beat = all_scores[index]
                    break
            else:
                refused += 1
        lines, scores, accepted = [lines[index] for index in kept], [all_scores[kept]], len(kept)

    for batch in filter(None, batches):
        batch_scores = score(batch, to_beat)
        contenders = batch_scores > to_beat
        lines += compress(batch, contenders.tolist())
        scores.append(batch_scores[contenders])
        if len(lines) - accepted >= max(BUFFER, count // 2):
            settle()
    settle()
    return Best(lines, refused)
