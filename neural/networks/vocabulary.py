"""Turning words into rows of integers: an id, hashes of the spelling, and what is needed to compare them."""

import re
import struct
from collections import Counter
from collections.abc import Iterable, Sequence
from functools import lru_cache
from zlib import crc32

import numpy as np
import torch

from apecore.storage.corpus import Words

# These hold a space, so no word of a user's can be one of them.
UNKNOWN, END = "<unknown word>", "<end of segment>"
UNKNOWN_ID, END_ID = 0, 1

# The columns of a word's row. Padding is all zeros, and IDENTITY is never zero otherwise.
WORD, SPELLING, OUTPUT, IDENTITY, STEM = 0, slice(1, 6), 6, 7, 8
COLUMNS = 9
SPELLING_BUCKETS = 1 << 14
_ROW = struct.Struct(f"{COLUMNS}i")
_REPEATS = re.compile(r"(.)\1+")
_MAX_CACHED = 200_000


def frequent_words(segments: Iterable[Words], limit: int) -> Words:
    """The words seen twice or more, so that those seen once teach a network about unknown words."""
    counts = Counter(word for words in segments for word in words)
    return [UNKNOWN, END, *(word for word, count in counts.most_common(limit) if count > 1)]


class Vocabulary:
    """`words` have an embedding; `outputs` can be written without being copied."""

    def __init__(self, words: Words, outputs: Words) -> None:
        self.words, self.outputs = words, outputs
        self._word_ids = {word: index for index, word in enumerate(words)}
        self._output_ids = {word: index for index, word in enumerate(outputs)}
        self._cached_row = lru_cache(_MAX_CACHED)(self._row)

    def rows(self, segments: Sequence[Words]) -> np.ndarray:
        """`[segments, longest + 1, COLUMNS]`: each segment, END, then padding."""
        size = _ROW.size * (max(map(len, segments)) + 1)
        packed = (b"".join(map(self._cached_row, [*words, END])).ljust(size, b"\0") for words in segments)
        return np.frombuffer(bytearray().join(packed), np.int32).reshape(len(segments), -1, COLUMNS)

    def output_rows(self) -> torch.Tensor:
        """`[outputs, COLUMNS]`."""
        return torch.from_numpy(self.rows([self.outputs])[0, :-1])

    def _row(self, word: str) -> bytes:
        lower = word.lower()
        shape = "".join(
            "A" if c.isupper() else "a" if c.isalpha() else "0" if c.isdigit() else c for c in word[:40]
        )
        parts = (lower[-2:], lower[-3:], lower[-5:], lower[:5], _REPEATS.sub(r"\1", shape))
        spelling = (_hash(f"{index}{part}") % SPELLING_BUCKETS for index, part in enumerate(parts))
        word_id, output_id = self._word_ids.get(word, UNKNOWN_ID), self._output_ids.get(word, UNKNOWN_ID)
        return _ROW.pack(word_id, *spelling, output_id, _hash(word), _hash(lower[:5]))


def _hash(text: str) -> int:
    return crc32(text.encode(errors="surrogatepass")) >> 1 or 1
