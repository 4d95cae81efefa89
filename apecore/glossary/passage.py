"""A text as terms are looked for in it: words and signs, with each unspaced character on its own."""

import unicodedata
from collections.abc import Iterator
from functools import cached_property, lru_cache
from itertools import accumulate

import regex

from apecore.editing.judge.wording import folded
from apecore.text.boundaries import split_chunk
from apecore.text.placeholders import find_placeholders
from apecore.text.scripts import SOUTHEAST_ASIAN, UNSPACED

LETTER = rf"[^\W_{UNSPACED}{SOUTHEAST_ASIAN}]"
# `pg_dump` and `Fi&le` are one word. A hyphen parts words as a space does.
TOKEN = regex.compile(rf"{LETTER}+(?:(?:_+|&(?!\w+;)){LETTER}+)*|[^\s\-‐‑]\p{{M}}*")
_UNSPACED_RUN = regex.compile(f"[{UNSPACED}]+")
# Such as `file.txt`, `file()` and `file=`.
_CODE = regex.compile(r"(?<![\w.])[\w-]++(?:(?:\.[a-z\d]++)++|\(\)|=(?=\S))|`[^`]++`", regex.ASCII)
is_unspaced = regex.compile(f"[{UNSPACED}{SOUTHEAST_ASIAN}]").match

Phrase = tuple[str, ...]  # The keys of its tokens.
Span = tuple[int, int]  # Of tokens.


@lru_cache(1 << 16)
def key_of(token: str) -> str:
    return folded(unicodedata.normalize("NFKC", token.replace("&", "") or token)).replace("’", "'")


def phrase_of(text: str) -> Phrase:
    return tuple(map(key_of, TOKEN.findall(text)))


class Passage:
    def __init__(self, text: str, language: str) -> None:
        self.text, self.language, self.keys = text, language, phrase_of(text)

    @cached_property
    def _places(self) -> list[tuple[int, int]]:
        return [match.span() for match in TOKEN.finditer(self.text)]

    def characters(self, span: Span) -> tuple[int, int]:
        return self._places[span[0]][0], self._places[span[1] - 1][1]

    def __getitem__(self, span: Span) -> str:
        return self.text[slice(*self.characters(span))]

    def middle(self, span: Span) -> float:
        """From 0 to 1."""
        return sum(span) / 2 / len(self.keys)

    def is_prose(self, span: Span) -> bool:
        """Whole words, and no piece of a placeholder, an address or code."""
        start, end = self.characters(span)
        return not self.cuts_code(start, end) and self._inner.isdisjoint((start, end))

    def cuts_code(self, start: int, end: int) -> bool:
        return self._code.get(start, (start,))[0] < start or self._code.get(end - 1, (0, end))[1] > end

    @cached_property
    def _code(self) -> dict[int, tuple[int, int]]:
        """For each character of it, its extent. A term such as "Node.js" may be the whole of one."""
        places, end = [match.span() for match in _CODE.finditer(self.text)], 0
        for kind, text in find_placeholders(self.text):
            if (start := self.text.find(text, end)) >= 0:
                end = start + len(text)
                places += [(start, end)] * (kind not in ("mnemonic", "number", "count"))
        return {at: place for place in places for at in range(*place)}

    @cached_property
    def _inner(self) -> set[int]:
        """The places inside the words of Japanese and Chinese."""
        inner: set[int] = set()
        for run in _UNSPACED_RUN.finditer(self.text) if self.language in ("ja", "zh") else ():
            ends = accumulate(map(len, split_chunk(run[0], self.language)), initial=run.start())
            inner |= set(range(*run.span())).difference(ends)
        return inner

    @cached_property
    def words(self) -> list[tuple[Span, str]]:
        """As they are aligned: the tokens, with the characters of an unspaced word joined."""
        return [(span, "".join(self.keys[slice(*span)])) for span in self._word_spans()]

    def _word_spans(self) -> Iterator[Span]:
        first = 0
        for index, (_, end) in enumerate(self._places, 1):
            if end not in self._inner:
                yield first, index
                first = index


def overlap(one: tuple[int, int], other: tuple[int, int]) -> bool:
    return one[0] < other[1] and other[0] < one[1]


def is_slight(word: str) -> bool:
    """A sign, or a word as short as articles and prepositions are."""
    return not word[0].isalpha() or (len(word) <= 3 and word < "\u0900")
