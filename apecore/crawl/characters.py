"""What each character is, as tables, so that compiled loops can read text in any script."""

from functools import cache

import numpy as np
import regex

from apecore.text import scripts

LETTER, DIGIT, SPACE, OPENS, STARTS, ENDS, CLOSES, ALONE, DENSE, CONTROL, UNDECODABLE = (
    1 << bit for bit in range(11)
)
NEWLINE = ord("\n")
_CLASSES = {
    LETTER: r"\p{L}\p{M}",  # Marks are the vowels of many scripts.
    DIGIT: r"\p{Nd}",
    SPACE: r"\p{Zs}\t",
    OPENS: r"\p{Quotation_Mark}¿¡",  # May come before the start of a sentence.
    STARTS: r"\p{Lu}\p{Lt}\p{Lo}\p{Nd}\p{Georgian}",  # A capital, a digit, or a letter that has no capital.
    ENDS: r"\p{Sentence_Terminal}\p{Thai}\p{Lao}།។",  # Thai and Lao have no full stop.
    CLOSES: r"\p{Quotation_Mark}\p{Pe}",  # May come after the end of a sentence.
    ALONE: scripts.UNSPACED + scripts.SOUTHEAST_ASIAN,  # Ranked as a word by itself.
    DENSE: scripts.DENSE,  # Counts as two letters.
    CONTROL: r"\x00-\x08\x0a-\x1f\x7f-\x9f\u2028\u2029",
    UNDECODABLE: r"\ud800-\udfff\ufffd",  # Bytes that we, or the crawler, could not decode.
}
_CODE_POINTS = 0x110000
_ASSIGNED = 0x34000  # Later planes hold only tags and private characters.


def code_points(text: str) -> np.ndarray:
    return np.frombuffer(text.encode("utf-32-le", "surrogatepass"), np.uint32)


def from_code_points(codes: np.ndarray) -> str:
    return str(codes.data, "utf-32-le", "surrogatepass")


@cache
def flag_table() -> np.ndarray:
    flags = np.zeros(_CODE_POINTS, np.uint16)
    characters = from_code_points(np.arange(_ASSIGNED, dtype=np.uint32))
    for flag, members in _CLASSES.items():
        for run in regex.finditer(f"[{members}]+", characters):
            flags[run.start() : run.end()] |= flag
    return flags


@cache
def lower_case_table() -> np.ndarray:
    lower = np.arange(_CODE_POINTS, dtype=np.uint32)
    for capital in regex.findall(r"\p{Changes_When_Lowercased}", from_code_points(lower[:_ASSIGNED])):
        lower[ord(capital)] = ord(capital.lower()[0])
    return lower
