"""Blocking weakly supported phrase pairs that drop or invent content words (Aikawa & Ruopp, section 5)."""

from collections.abc import Sequence
from itertools import islice
from pathlib import Path

import numpy as np

from apecore.storage.corpus import read_words
from apecore.text.content_words import ContentWords, drops_content, is_word
from apecore.text.moses_escapes import unescape

SAMPLE = 100_000  # Enough segments to tell which words are function words.


class Blocker:
    """Applies `drops_content`, both ways, to whole tables. Phrases are rows padded with -1."""

    def __init__(self, words: Sequence[str], content: ContentWords, min_support: int) -> None:
        self.is_word = np.array([*map(is_word, words), False])
        self.is_content = np.array([*(word in content for word in words), False])
        self.min_support = min_support

    @classmethod
    def learn(cls, escaped_words: Sequence[str], post_edits: Path, min_support: int) -> Blocker:
        sample = islice(read_words(post_edits), SAMPLE)
        return cls(unescape(escaped_words), ContentWords.learn(sample), min_support)

    def blocks(self, f: np.ndarray, e: np.ndarray, counts: np.ndarray) -> np.ndarray:
        growth = self.is_word[e].sum(axis=1) - self.is_word[f].sum(axis=1)
        blocked = (counts < self.min_support) & (growth != 0)
        f, e, growth = f[blocked], e[blocked], growth[blocked]
        gone, come = ((unmatched(a, b) & self.is_content[a]).any(axis=1) for a, b in ((f, e), (e, f)))
        blocked[blocked] = drops_content(gone, come, growth) | drops_content(come, gone, -growth)
        return blocked


def unmatched(phrases: np.ndarray, others: np.ndarray) -> np.ndarray:
    """Which words of each phrase are left over once those of the other are struck out, one for one."""
    columns, other_columns = np.ascontiguousarray(phrases.T), np.ascontiguousarray(others.T)
    left_over = [
        (column >= 0) & (sum(columns[: index + 1] == column) > sum(other_columns == column))
        for index, column in enumerate(columns)
    ]
    return np.array(left_over).T
