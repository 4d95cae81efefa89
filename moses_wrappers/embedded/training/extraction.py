"""The phrase pairs that are consistent with a word alignment (Koehn et al. 2003), with their counts."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from apecore.hashing import pair_keys
from apecore.lm.ngrams import Text, number_ngrams, padded
from moses_wrappers.embedded.training.links import WIDTH


class Pairs(NamedTuple):
    """Distinct phrase pairs, grouped by `f`. A phrase has the same number on either side."""

    f: np.ndarray
    e: np.ndarray
    counts: np.ndarray
    f_given_e: np.ndarray  # The logarithms of the lexical weights.
    e_given_f: np.ndarray


class Phrases:
    """Every phrase of a text, numbered."""

    def __init__(self, text: Text, max_length: int) -> None:
        self.text, self.max_length = text, max_length
        self.at = np.empty((max_length, len(text.words)), np.int32)  # By length - 1 and start.
        examples: list[np.ndarray] = []
        for row, ngrams in zip(self.at, number_ngrams(text, max_length), strict=True):
            row[:] = np.where(ngrams.at >= 0, ngrams.at + sum(map(len, examples)), -1)
            examples.append(ngrams.example.astype(np.int32))
        self.example = np.concatenate(examples)
        self.lengths = np.repeat(np.arange(1, max_length + 1, dtype=np.int8), list(map(len, examples)))

    def words(self, phrases: np.ndarray) -> np.ndarray:
        """A row for each phrase, padded with -1."""
        return padded(self.text.words, self.example[phrases], self.lengths[phrases], self.max_length)

    def occurrences(self, before: int) -> np.ndarray:
        """How often each phrase starts before a position."""
        starts = self.at[:, :before]
        return np.bincount(starts[starts >= 0], minlength=len(self.lengths))


def extract_pairs(phrases: Phrases, links: Text) -> Pairs:
    """The text of `phrases` is all the f segments, then all the e segments.

    Every f word is also paired with itself, with a count of 0 if need be, so that it can always stay.
    """
    text, segments = phrases.text, len(links.lengths)
    f_size = text.offsets[segments]
    f_ends = (np.repeat(text.offsets[:segments], links.lengths) + links.words // WIDTH).astype(np.int32)
    e_ends = (np.repeat(text.offsets[segments:-1], links.lengths) + links.words % WIDTH).astype(np.int32)
    degree = np.bincount(np.concatenate((f_ends, e_ends)), minlength=len(text.words)).astype(np.int32)
    lexical = np.log(
        _link_probabilities(text.words, f_ends, e_ends, degree, slice(0, f_size))
        + _link_probabilities(text.words, e_ends, f_ends, degree, slice(f_size, None))
    )
    sums = np.concatenate(([0], lexical.cumsum()))
    parts = []
    for length, (f_start, e_start, e_length) in enumerate(_spans(phrases, f_ends, e_ends, degree), 1):
        keys = pair_keys(phrases.at[length - 1, f_start], phrases.at[e_length - 1, e_start])
        words = np.unique(phrases.at[0, :f_size]) if length == 1 else np.empty(0, np.int32)
        distinct, which = np.unique(np.concatenate((keys, pair_keys(words, words))), return_inverse=True)
        which = which[: len(keys)]
        counts = np.bincount(which, minlength=len(distinct)).astype(np.int32)
        weights = np.tile(np.where(counts, -np.inf, 0).astype(np.float32), (2, 1))
        # A pair that is aligned in several ways takes its best lexical weights.
        np.maximum.at(weights[0], which, (sums[f_start + length] - sums[f_start]).astype(np.float32))
        np.maximum.at(weights[1], which, (sums[e_start + e_length] - sums[e_start]).astype(np.float32))
        parts.append(((distinct >> 32).astype(np.int32), distinct.astype(np.int32), counts, *weights))
    return Pairs(*map(np.concatenate, zip(*parts, strict=True)))


def _link_probabilities(
    words: np.ndarray, ends: np.ndarray, other_ends: np.ndarray, degree: np.ndarray, side: slice
) -> np.ndarray:
    """For each position of one side, the mean probability of its word given those that it is linked to."""
    unaligned, on_side = degree == 0, np.zeros(len(words), bool)
    on_side[side] = True
    alone, others_alone = np.flatnonzero(unaligned & on_side), np.flatnonzero(unaligned & ~on_side)
    empty_word = words.max() + 1
    positions = np.concatenate((ends, alone))
    given = np.concatenate((words[other_ends], np.full(len(alone), empty_word)))
    _, which, counts = np.unique(pair_keys(given, words[positions]), return_inverse=True, return_counts=True)
    totals = np.bincount(np.concatenate((given, words[others_alone])))
    return np.bincount(positions, counts[which] / totals[given], len(words)) / np.maximum(degree, 1)


def _spans(
    phrases: Phrases, f_ends: np.ndarray, e_ends: np.ndarray, degree: np.ndarray
) -> Iterator[tuple[np.ndarray, ...]]:
    """For each f length in turn, the f start, e start and e length of every consistent pair of spans."""
    size, max_length, room = len(degree), phrases.max_length, phrases.text.room()
    links_before = np.concatenate(([0], degree.cumsum()))
    lowest, highest = np.full(size, size, np.int32), np.full(size, -1, np.int32)
    np.minimum.at(lowest, f_ends, e_ends)
    np.maximum.at(highest, f_ends, e_ends)
    starts = np.arange(e_ends.min(initial=size), dtype=np.int32)
    low, high = lowest[starts], highest[starts]
    for length in range(1, max_length + 1):
        fits = room[starts] >= length
        starts = starts[fits]
        low = np.minimum(low[fits], lowest[starts + length - 1])
        high = np.maximum(high[fits], highest[starts + length - 1])
        closed = (high >= low) & (high - low < max_length)
        closed &= (
            links_before[high + 1] - links_before[low] == links_before[starts + length] - links_before[starts]
        )
        spans = np.stack((starts[closed], low[closed], high[closed] - low[closed] + 1))
        for step in (-1, 1):
            # Take in unaligned words of the same segment: first to the left, then to the right.
            grown = [spans]
            while grown[-1].size:
                _, e_start, e_length = grown[-1]
                added = e_start - 1 if step < 0 else e_start + e_length
                inside = room[added] > 1 if step < 0 else room[e_start] > e_length
                free = inside & (e_length < max_length) & (degree.take(added, mode="clip") == 0)
                grown.append(grown[-1][:, free] + np.array([[0], [min(step, 0)], [1]], np.int32))
            spans = np.concatenate(grown, axis=1)
        yield tuple(spans)
