"""A text as the judge's rules read it."""

from collections.abc import Iterable
from functools import lru_cache
from typing import NamedTuple

from apecore.storage.corpus import Words

_PLAIN_VOWELS = str.maketrans("áéíóúàèìòùäöü", "aeiouaeiouaou")


class Wording(NamedTuple):
    text: str
    words: Words  # Folded.
    distinct: set[str]

    @classmethod
    def of(cls, words: Words) -> "Wording":
        plain = list(map(folded, words))
        return cls(" ".join(words), plain, set(plain))


@lru_cache(maxsize=1 << 17)
def folded(word: str) -> str:
    """In lower case, and without the accents that come and go with a word's endings."""
    return word.lower().translate(_PLAIN_VOWELS)


def stem(word: str) -> str:
    """Enough of a word to know it again in another form, or inside a compound."""
    return word[: max(4, len(word) - 3)]


def has_kin(word: str, words: Iterable[str]) -> bool:
    own = stem(word)
    return len(word) > 3 and any(len(other) > 3 and (own in other or stem(other) in word) for other in words)
