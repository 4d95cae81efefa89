"""A rough, fast tokeniser for ranking, which needs only to cut the post-edits and the crawl alike.

It makes every mark a word, so KenLM never meets a `<s>` or `<unk>` of the crawl's.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from apecore.crawl import characters as chars
from apecore.kernels import kernel

SLOT_BITS = 21
SLOTS = 1 << SLOT_BITS


class RoughWords(NamedTuple):
    spaced: np.ndarray  # The code points of all lines, with a space before each word.
    slots: np.ndarray  # For each word, a hash below SLOTS.
    lengths: np.ndarray  # For each line, how many words it has.

    def lines(self) -> list[str]:
        return chars.from_code_points(self.spaced).split("\n")[:-1]


def rough_words(lines: Sequence[str]) -> RoughWords:
    spaced, hashes, ends = _split(chars.code_points("\n".join([*lines, ""])), chars.flag_table(), len(lines))
    return RoughWords(spaced, hashes >> (32 - SLOT_BITS), np.diff(ends))


@kernel
def _split(codes: np.ndarray, flags: np.ndarray, count: int) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    spaced, hashes = np.empty(2 * len(codes), np.uint32), np.empty(len(codes), np.uint32)
    ends = np.zeros(count + 1, np.int64)
    size = words = lines = hashed = 0
    in_word = False
    for code in codes:
        kind = flags[code]
        if kind & (chars.SPACE | chars.CONTROL):
            in_word = False
            if code == chars.NEWLINE:
                spaced[size] = code
                size += 1
                lines += 1
                ends[lines] = words
            continue
        joins = kind & (chars.LETTER | chars.DIGIT) != 0 and kind & chars.ALONE == 0
        if not (in_word and joins):
            spaced[size] = 32
            size += 1
            words += 1
            hashed = 0
        in_word = joins
        spaced[size] = code
        size += 1
        hashed = (hashed + code) * 0x9E3779B1 & 0xFFFFFFFF
        hashes[words - 1] = hashed
    return spaced[:size], hashes[:words], ends
