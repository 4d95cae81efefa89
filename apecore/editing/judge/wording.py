"""A text as the judge's rules read it."""

from collections.abc import Collection
from functools import lru_cache
from typing import NamedTuple

from apecore.storage.corpus import Words

_PLAIN_VOWELS = str.maketrans("áéíóúàèìòùäöü", "aeiouaeiouaou")


class Wording(NamedTuple):
    text: str
    words: Words  # Folded.
    distinct: set[str]

    @classmethod
    def of(cls, words: Words) -> Wording:
        plain = list(map(folded, words))
        return cls(" ".join(words), plain, set(plain))


@lru_cache(maxsize=1 << 17)
def folded(word: str) -> str:
    """In lower case, and without the accents that come and go with a word's endings."""
    return word.lower().translate(_PLAIN_VOWELS)


@lru_cache(maxsize=1 << 16)
def stem(word: str) -> str:
    """Enough of a word to know it again in another form, or inside a compound."""
    return word[: max(4, len(word) - 3)]


def has_kin(word: str, words: Collection[str]) -> bool:
    """Whether it has the stem of one of these, or one of them has its stem."""
    return len(word) > 3 and (stem(word) in " ".join(words) or any(map(word.__contains__, map(_sign, words))))


@lru_cache(maxsize=1 << 16)
def _sign(word: str) -> str:
    """A short word has no stem to know it by, and no word has a space."""
    return stem(word) if len(word) > 3 else " "
