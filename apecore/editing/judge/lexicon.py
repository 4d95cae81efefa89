"""What the triples teach the judge."""

from collections.abc import Callable
from functools import cached_property, lru_cache

import msgspec

LEXICON = "lexicon.json"


class Lexicon(msgspec.Struct, frozen=True, dict=True):
    """Words are `folded`, and lists of them joined by spaces. Without one, the judge has only its lists."""

    from_source: bool = False  # If not, the MT stood in for the source.
    sources: dict[str, str] = {}  # For a target word, all that it was aligned to, the likeliest first.
    translations: dict[str, str] = {}  # For a source word, the words that usually stand for it.
    spellings: dict[str, str] = {}  # How the post-edits write a word whose accents are folded away.
    preferred: dict[str, str] = {}  # The one that post-editors choose most of the time, if there is one.
    optional: frozenset[str] = frozenset()  # Source words that post-editors often leave untranslated.
    free: frozenset[str] = frozenset()  # Target words that they often add with nothing to explain them.
    reworded: frozenset[str] = frozenset()  # Source words that look like identifiers, and yet get changed.
    # For a source word that is often translated with a negator, its translations that need none.
    negatives: dict[str, str] = {}
    followers: dict[str, str] = {}  # The bigrams of the MT.
    # The share of new bigrams that most segments like those of training stay under, and nearly all.
    typical_novelty: float = 1.0
    usual_novelty: float = 1.0
    mistakes: frozenset[str] = frozenset()  # Words of the MT that post-editors hardly ever keep.
    follows_case: bool = False  # Whether post-editors start in lower case where the source does.
    punctuation_apart: bool = False  # Whether the MT was tokenised.

    # The judge asks these some fifty times a segment.
    @cached_property
    def sources_of(self) -> Callable[[str], frozenset[str]]:
        return _cached(self.sources, word_set)

    @cached_property
    def translations_of(self) -> Callable[[str], frozenset[str]]:
        return _cached(self.translations, word_set)

    @cached_property
    def likeliest_source(self) -> Callable[[str], str]:
        return _cached(self.sources, lambda words: words.partition(" ")[0])

    @cached_property
    def likeliest_sources(self) -> dict[str, str]:
        return {word: self.likeliest_source(word) for word in self.sources}


@lru_cache(maxsize=1 << 16)
def word_set(words: str) -> frozenset[str]:
    return frozenset(words.split())


def _cached[T](lists: dict[str, str], read: Callable[[str], T]) -> Callable[[str], T]:
    return lru_cache(maxsize=1 << 16)(lambda word: read(lists.get(word, "")))
