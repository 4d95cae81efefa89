"""Text as arrays of word numbers, and the distinct n-grams in it."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import chain, count
from typing import NamedTuple

import numpy as np

from apecore.storage.corpus import Words


def new_vocabulary(words: Sequence[str] = ()) -> defaultdict[str, int]:
    """A mapping that gives the next number to each word that it has not seen."""
    return defaultdict(count(len(words)).__next__, zip(words, count()))


class Text(NamedTuple):
    """Segment `i` is `words[offsets[i]:offsets[i + 1]]`."""

    words: np.ndarray  # int32
    offsets: np.ndarray  # int64

    @classmethod
    def of(cls, words: np.ndarray, lengths: np.ndarray | Sequence[int]) -> Text:
        return cls(words, np.concatenate(([0], np.cumsum(lengths, dtype=np.int64))))

    @classmethod
    def encode(cls, segments: Sequence[Words], vocabulary: dict[str, int] | None = None) -> Text:
        vocabulary = new_vocabulary() if vocabulary is None else vocabulary
        words = np.fromiter(map(vocabulary.__getitem__, chain.from_iterable(segments)), np.int32)
        return cls.of(words, list(map(len, segments)))

    @classmethod
    def join(cls, texts: Sequence[Text]) -> Text:
        words = np.concatenate([text.words for text in texts])
        return cls.of(words, np.concatenate([text.lengths for text in texts]))

    @property
    def lengths(self) -> np.ndarray:
        return np.diff(self.offsets)

    def room(self) -> np.ndarray:
        """For each position, the number of words from it to the end of its segment."""
        return (np.repeat(self.offsets[1:], self.lengths) - np.arange(len(self.words))).astype(np.int32)


def padded(values: np.ndarray, starts: np.ndarray, lengths: np.ndarray, width: int) -> np.ndarray:
    """Stretches of `values` as rows, padded with -1."""
    columns = np.arange(width)
    return np.where(columns < lengths[:, None], values.take(starts[:, None] + columns, mode="clip"), -1)


class Ngrams(NamedTuple):
    """The distinct n-grams of one length, numbered in the order of their words' numbers."""

    at: np.ndarray  # For each position, the n-gram that starts there, or -1 if the segment ends too soon.
    example: np.ndarray  # For each n-gram, a position where it starts.


def number_ngrams(text: Text, order: int) -> Iterator[Ngrams]:
    """The n-grams of length 1, 2 and so on."""
    room, size = text.room(), int(text.words.max(initial=0)) + 1
    at = np.zeros(len(text.words), np.int32)
    for length in range(1, order + 1):
        starts = np.flatnonzero(room >= length)
        keys = at[starts].astype(np.int64) * size + text.words[starts + length - 1]
        distinct, numbers = np.unique(keys, return_inverse=True)
        at = np.full(len(text.words), -1, np.int32)
        at[starts] = numbers
        example = np.empty(len(distinct), np.int64)
        example[numbers] = starts
        yield Ngrams(at, example)
