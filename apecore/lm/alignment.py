"""Word alignment between two languages: IBM model 1 with fast_align's diagonal prior (Dyer et al. 2013)."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from apecore.lm.ngrams import Text, new_vocabulary
from apecore.storage.corpus import Words

ITERATIONS = 5
NULL_PRIOR = 0.08
TENSION = 2.0
MIN_LINKS = 0.3


class Link(NamedTuple):
    """How often each word was given the other as its partner, and how often each was seen."""

    source: str
    target: str
    chosen_by_target: float
    chosen_by_source: float
    sources: int
    targets: int


def expected_links(source: Sequence[Words], target: Sequence[Words]) -> list[Link]:
    """Time and memory grow with the sum of each pair's product of lengths."""
    vocabulary = new_vocabulary()
    f, e = Text.encode(source, vocabulary), Text.encode(target, vocabulary)
    words, size = list(vocabulary), len(vocabulary)
    # One cell for each source position i and target position j of a pair.
    widths = np.repeat(e.lengths, f.lengths)
    i = np.repeat(np.arange(len(f.words)), widths)
    j = np.arange(len(i)) - np.repeat(widths.cumsum() - widths - np.repeat(e.offsets[:-1], f.lengths), widths)
    pairs, cells = np.unique(f.words[i].astype(np.int64) * size + e.words[j], return_inverse=True)
    prior = np.exp(-TENSION * np.abs(_progress(f)[i] - _progress(e)[j]))
    f_words, e_words = np.divmod(pairs, max(size, 1))
    by_target, by_source = (
        _model_1(cells, prior, f_words, j, e.words),
        _model_1(cells, prior, e_words, i, f.words),
    )
    kept = np.maximum(by_target, by_source) >= MIN_LINKS
    f_words, e_words = f_words[kept], e_words[kept]
    counts = np.bincount(f.words)[f_words], np.bincount(e.words)[e_words]
    columns = (column.tolist() for column in (f_words, e_words, by_target[kept], by_source[kept], *counts))
    return [Link(words[a], words[b], *rest) for a, b, *rest in zip(*columns, strict=True)]


def _progress(text: Text) -> np.ndarray:
    return 1 - (text.room() - 0.5) / np.repeat(text.lengths, text.lengths)


def _model_1(
    cells: np.ndarray, prior: np.ndarray, given: np.ndarray, position: np.ndarray, words: np.ndarray
) -> np.ndarray:
    """The expected count of each pair of words, when each of `words` picks a partner among its cells."""
    prior = prior * ((1 - NULL_PRIOR) / np.bincount(position, prior, len(words)).clip(1e-9))[position]
    table, null = np.ones(len(given)), np.ones(len(words))
    for _ in range(ITERATIONS):
        weights = table[cells] * prior
        totals = np.bincount(position, weights, len(words)) + NULL_PRIOR * null
        counts = np.bincount(cells, weights / totals[position], len(given))
        # The added count keeps a rare word from collecting all that is unexplained (Moore 2004).
        table = counts / (np.bincount(given, counts) + 1)[given]
        unaligned = np.bincount(words, NULL_PRIOR * null / totals)
        null = (unaligned / (unaligned.sum() + 1))[words] + 1e-12
    return counts
