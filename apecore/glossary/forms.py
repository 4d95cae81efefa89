"""Knowing a word again in another form, by its ending and by its language's Snowball stemmer."""

import re
from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import cache, lru_cache

import Stemmer

from apecore.glossary.passage import Passage, Phrase, Span, is_unspaced

MAX_ENDING = 6
MAX_UNCHECKED_ENDING = 3  # Where there is no stemmer.
COMPOUNDING = ("af", "da", "de", "et", "fi", "hu", "is", "nb", "nl", "nn", "sv")
_ROOT = re.compile("(.{3,}?)[aeiouyãõăâěęąůýāēīūėįųаеёиоуыэюяійїєьъαεηιουωάέήίόύώ]{0,2}[sς]?").fullmatch
_ENDS_IN_HANGUL = re.compile("[\uac00-\ud7ff]$").search
_STEMMERS = {"nb": "no", "nn": "no", "hr": "sr", "bs": "sr"}


def root(base: str) -> str:
    """What all forms of a word start with."""
    return match[1] if (match := _ROOT(base)) else base


class Forms:
    """Words are keys of a `Passage`."""

    def __init__(self, language: str) -> None:
        self.language, self._stem = language, _stemmer(language)
        self.is_form, self.is_akin = lru_cache(1 << 16)(self._is_form), lru_cache(1 << 16)(self._is_akin)

    def _is_form(self, word: str, base: str) -> bool:
        """An inflection that keeps the part of speech, as far as its letters tell."""
        if word == base or not (base.isalpha() and word.startswith(root(base))) or is_unspaced(base):
            return word == base
        if self.language == "en":  # "Filed" and "filing" are no files.
            return len(base) > 1 and word == _english_plural(base)
        if _ENDS_IN_HANGUL(base):
            return len(base) > 1 and len(word) - len(base) <= MAX_UNCHECKED_ENDING
        if len(base) > 2 and word in (base + "s", base + "es"):
            return True
        ending = len(word) - len(root(base))
        if not self._stem:
            return len(base) > 3 and ending <= MAX_UNCHECKED_ENDING
        return len(base) > 2 and ending <= MAX_ENDING and self._stem(word) in (base, self._stem(base))

    def _is_akin(self, word: str, base: str) -> bool:
        """Also another part of speech, or a compound: no ground to replace it."""
        if self.is_form(word, base) or len(base) < 4:
            return self.is_form(word, base)
        if self.language in COMPOUNDING and (base in word or word.startswith(base[: max(5, len(base) - 1)])):
            return True
        if word.startswith(base) and len(word) - len(base) <= MAX_UNCHECKED_ENDING:
            return True
        return bool(self._stem and word[:3] == base[:3] and self._stem(word) == self._stem(base))


def occurrences(passage: Passage, phrase: Phrase, alike: Callable[[str, str], bool]) -> Iterator[Span]:
    keys, size, end = passage.keys, len(phrase), 0
    for start in range(len(keys) - size + 1) if phrase else ():
        if (
            start >= end
            and alike(keys[start], phrase[0])
            and all(map(alike, keys[start : start + size], phrase, strict=True))
        ):
            end = start + size
            yield start, end


def _english_plural(word: str) -> str:
    if word.endswith(("s", "x", "z", "ch", "sh")):
        return word + "es"
    return word[:-1] + "ies" if word[-1] == "y" and word[-2] not in "aeiou" else word + "s"


@cache
def _stemmer(language: str) -> Callable[[str], str] | None:
    with suppress(KeyError):
        return Stemmer.Stemmer(_STEMMERS.get(language, language), 0).stemWord  # Its cache is not for threads.
    return None
