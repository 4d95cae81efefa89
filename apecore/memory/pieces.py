"""What rules are written in: a segment's words, with kana and Han cut into characters, as rows of numbers."""

import re
import struct
import unicodedata
from functools import lru_cache
from itertools import chain
from typing import NamedTuple
from zlib import crc32

from apecore.storage.corpus import Words
from apecore.text.scripts import DENSE, KANA, UNSPACED
from apecore.text.spacing import shapes
from apecore.text.tokens import gaps_around, surface

# The numbers of a piece. KEY ignores the case of the first letter, TAIL holds the last letters, LETTERS is 0
# unless it is all letters, and GAP is the white space before it.
KEY, TAIL, SHAPE, CAPITAL, LETTERS, GAP = range(6)
COLUMNS = 6
TAIL_LETTERS, TAIL_BITS = 3, 10
# A key is a polynomial in the letters, so that of a word with another ending can be worked out from it.
BASE, MASK = 0x3B9ACA07, (1 << 31) - 1
SOURCE_BUCKETS = 1 << 20
IS_CONTENT, MIN_CONTENT_LETTERS = 1, 4  # The last bit of a plain key.
IS_DENSE = re.compile(f"(?![{KANA}])[{DENSE}]").search
IS_UNSPACED = re.compile(f"[{UNSPACED}]").search
_CHARACTERS = re.compile(f"[{UNSPACED}]|[^{UNSPACED}]+")
_SOURCE_PIECES = re.compile(rf"[^\W{UNSPACED}]+|\S")
_START, _END = "\0", "\1"


class Pieces(NamedTuple):
    """The first and last mark the ends of the text. `gaps[i]` lies before `texts[i]`."""

    texts: list[str]
    gaps: list[str]
    words: list[int] | None  # The word that each belongs to, unless each is a word.

    @classmethod
    def of(cls, text: str, words: Words, tokenized: bool) -> Pieces:
        plain = text == " ".join(words)
        gaps = ["", *[" "] * (len(words) - 1), ""] if plain and words else gaps_around(words, text)
        if tokenized or not IS_UNSPACED(text):
            return cls([_START, *words, _END], ["", *gaps], None)
        cut = [*(_CHARACTERS.findall(word) if word.isalnum() else [word] for word in words), [_END]]
        return cls(
            [_START, *chain.from_iterable(cut)],
            ["", *(gap * (not at) for gap, own in zip(gaps, cut, strict=True) for at in range(len(own)))],
            [-1, *(index for index, own in enumerate(cut) for _ in own)],
        )

    def join(self, start: int, end: int) -> str:
        inner = (self.gaps[at] * (at > start) + self.texts[at] for at in range(start, end))
        return surface("".join(inner))

    def rows(self) -> bytes:
        return b"".join(map(_row, self.texts, self.gaps, strict=True))


def lower_first(text: str) -> str:
    lowered = text[:1].lower()
    return lowered + text[1:] if len(lowered) == 1 else text


@lru_cache(1 << 17)
def key(piece: str) -> int:
    return polynomial(lower_first(piece))


def polynomial(letters: str) -> int:
    value = 0
    for letter in reversed(letters):
        value = (value * BASE + ord(letter) + 1) & MASK
    return value


@lru_cache(1 << 17)
def plain_key(piece: str) -> int:
    """The same in the source and in its translation, for a name or a mark of any case or width."""
    content = piece.isalpha() and (len(piece) >= MIN_CONTENT_LETTERS or bool(IS_DENSE(piece)))
    return 2 * _hash(unicodedata.normalize("NFKC", piece).lower()) % SOURCE_BUCKETS + IS_CONTENT * content


def source_keys(src: str | None) -> list[int]:
    return list(map(plain_key, _SOURCE_PIECES.findall(src or "")))


def _hash(text: str) -> int:
    return crc32(text.encode(errors="surrogatepass")) & MASK


@lru_cache(1 << 17)
def _row(piece: str, gap: str) -> bytes:
    capital, tail = piece[0].isupper(), 0
    for letter in piece[-TAIL_LETTERS:]:
        tail = tail << TAIL_BITS | ord(letter) % (1 << TAIL_BITS)
    shape = _hash(shapes([piece])[0][0] + "A" * capital)
    return struct.pack("<6i", key(piece), tail, shape, capital, len(piece) * piece.isalpha(), _hash(gap))
