"""A segment's words, and where each one is in the user's string."""

import re
from collections.abc import Callable, Iterable
from functools import cache, lru_cache
from itertools import chain, islice
from typing import NamedTuple

from apecore.languages import base_language
from apecore.storage.corpus import Words
from apecore.text.boundaries import split_chunk
from apecore.text.placeholders import WHOLE, may_span_spaces

# Inside a word such as `<a href="x">`, each kind of white space becomes one of Unicode's noncharacters.
_SPACES = "".join(filter(str.isspace, map(chr, range(0x3001))))
_STAND_INS = "".join(chr(0xFDD0 + index) for index in range(len(_SPACES)))
_HIDE, _SHOW = str.maketrans(_SPACES, _STAND_INS), str.maketrans(_STAND_INS, _SPACES)
# A short word's full stop may be an abbreviation's, which tokenisers leave.
_CLINGING = re.compile(r"[^\W\d_](?:,\s|[!?]$|(?<=\w{4})\.$)", re.MULTILINE)
_APART = re.compile(r" [,.!?](?!\S)")
_INNER_STOP = re.compile(r"\.\s++\S")


def surface(word: str) -> str:
    """A word, or several, as the user would write it: with any white space inside put back."""
    return word.translate(_SHOW) if may_span_spaces(word) else word


def locate(words: Words, text: str) -> list[tuple[int, int]]:
    """The `(start, end)` of each word of `text`. Between them lie only spaces and mnemonics' marks."""
    spans, end = [], 0
    for word in words:
        start = text.find(word[0], end)
        end = start + len(word)
        spans.append((start, end))
    return spans


def gaps_around(words: Words, text: str) -> list[str]:
    """The white space before each word of `text`, and after the last."""
    edges = [0, *chain.from_iterable(locate(words, text)), len(text)]
    return [text[start:end].rstrip("&_~") for start, end in zip(edges[::2], edges[1::2], strict=True)]


def looks_raw(texts: Iterable[str]) -> bool:
    """Whether punctuation clings to words more often than it stands apart, as it does once tokenised."""
    text = "\n".join(islice(texts, 100))
    return len(_CLINGING.findall(text)) > len(_APART.findall(text))


class Tokenizer:
    """Splits as sacremoses does, but keeps placeholders, tags and addresses whole."""

    def __init__(self, language: str | None, tokenized: bool) -> None:
        self.language = base_language(language or "en")
        self.tokenized = tokenized

    def words(self, text: str) -> Words:
        if self.tokenized:
            return text.split()
        if may_span_spaces(text):
            words, rest = _up_to_last_placeholder(text, self._chunk_by_chunk)
            return words + self._chunk_by_chunk(rest)
        return self._chunk_by_chunk(text)

    def _chunk_by_chunk(self, text: str) -> Words:
        chunks = text.split()
        if _INNER_STOP.search(text):
            # Whether a full stop ends a sentence depends on the next word, so that joins the cache's key.
            for index, following in enumerate(chunks[1:]):
                if chunks[index][-1] == ".":
                    chunks[index] += " a" if following[0].islower() else " 0" * following[0].isdigit()
        return list(chain.from_iterable(map(_chunk_splitter(self.language), chunks)))


class Tokenizers(NamedTuple):
    source: Tokenizer
    target: Tokenizer

    @classmethod
    def of(cls, source_lang: str | None, target_lang: str | None, tokenized: bool) -> Tokenizers:
        return cls(Tokenizer(source_lang or target_lang, tokenized), Tokenizer(target_lang, tokenized))


@cache
def _chunk_splitter(language: str) -> Callable[[str], tuple[str, ...]]:
    @lru_cache(maxsize=1 << 16)
    def split(key: str) -> tuple[str, ...]:
        chunk, _, following = key.partition(" ")
        if chunk.isalpha():
            return tuple(split_chunk(chunk, language))
        words, rest = _up_to_last_placeholder(chunk, lambda piece: split_chunk(piece, language))
        return (*words, *split_chunk(rest, language, following or "A"))

    return split


def _up_to_last_placeholder(text: str, split: Callable[[str], Words]) -> tuple[Words, str]:
    """Each placeholder as one word, what lies between them by `split`, and the text that remains."""
    words: Words = []
    position = 0
    for placeholder in WHOLE.finditer(text):
        words += *split(text[position : placeholder.start()]), placeholder[0].translate(_HIDE)
        position = placeholder.end()
    return words, text[position:]
