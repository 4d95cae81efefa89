"""The cheap tests on a line, and the key by which it is known again."""

import numpy as np

from apecore.crawl import characters as chars
from apecore.kernels import kernel

KEPT, UNDECODABLE, TOO_LONG, ILL_FORMED = range(4)
REASONS = {UNDECODABLE: "undecodable", TOO_LONG: "too long", ILL_FORMED: "not well-formed"}
MIN_LETTERS = 20
MIN_LETTER_SHARE = 0.75
MAX_CHARACTERS = 1000


def check_lines(text: str) -> tuple[np.ndarray, np.ndarray]:
    """The verdict and the key of each line of `text`, which ends in a line feed.

    A key hashes only letters and digits, without case, so it survives tokenising and truecasing.
    """
    return _check(chars.code_points(text), chars.flag_table(), chars.lower_case_table())


@kernel
def _check(codes: np.ndarray, flags: np.ndarray, lower: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    ends = np.flatnonzero(codes == chars.NEWLINE)
    verdicts, keys = np.empty(len(ends), np.uint8), np.empty(len(ends), np.uint64)
    start = 0
    for line in range(len(ends)):
        end = ends[line]
        key = np.uint64(0xCBF29CE484222325)  # FNV-1a
        seen = letters = dense = spaces = 0
        for code in codes[start:end]:
            kind = flags[code]
            seen |= kind
            letters += kind & chars.LETTER != 0
            dense += kind & chars.DENSE != 0
            spaces += kind & chars.SPACE != 0
            longer = (key ^ np.uint64(lower[code])) * np.uint64(0x100000001B3)
            key = longer if kind & (chars.LETTER | chars.DIGIT) else key
        first, last = start, end - 1
        while first < last and flags[codes[first]] & (chars.SPACE | chars.OPENS):
            first += 1
        while first < last and flags[codes[last]] & (chars.SPACE | chars.CLOSES):
            last -= 1
        if end - start > MAX_CHARACTERS:
            verdicts[line] = TOO_LONG
        elif seen & chars.UNDECODABLE:
            verdicts[line] = UNDECODABLE
        elif (
            letters + dense < MIN_LETTERS
            or letters < MIN_LETTER_SHARE * (end - start - spaces)
            or seen & chars.CONTROL
            or not flags[codes[first]] & chars.STARTS
            or not flags[codes[last]] & chars.ENDS
        ):
            verdicts[line] = ILL_FORMED
        else:
            verdicts[line] = KEPT
        keys[line] = key
        start = end + 1
    return verdicts, keys
