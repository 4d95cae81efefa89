"""Telling content words from function words by frequency alone, so that it works in any language."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from apecore.storage.corpus import Words

# Function words are frequent and, but for the very commonest, short: (worst rank, most letters).
FUNCTION_WORD_LIMITS = ((30, 6), (100, 4), (300, 3))
# A word must also be seen this often, or every word of a tiny corpus would be a frequent one.
FUNCTION_WORD_COUNT = 5


def is_word(token: str) -> bool:
    return any(map(str.isalnum, token))


@dataclass(frozen=True)
class ContentWords:
    function_words: frozenset[str]

    @classmethod
    def learn(cls, segments: Iterable[Words]) -> "ContentWords":
        counts: Counter[str] = Counter()
        for word, count in Counter(word for words in segments for word in words).items():
            if word.isalpha():
                counts[word.lower()] += count
        return cls(
            frozenset(
                word
                for rank, letters in FUNCTION_WORD_LIMITS
                for word, count in counts.most_common(rank)
                # A Chinese or Japanese character says as much as three letters.
                if count >= FUNCTION_WORD_COUNT and sum(3 if c >= "\u3000" else 1 for c in word) <= letters
            )
        )

    def __contains__(self, token: str) -> bool:
        return token.lower() not in self.function_words and is_word(token)

    def dropped(self, old: Sequence[str], new: Sequence[str]) -> Words:
        """The content words lost when the phrase `old` becomes `new`.

        A word that is moved, replaced by another or merged into a compound is not lost.
        """
        gone, come = Counter(filter(is_word, old)), Counter(filter(is_word, new))
        gone, come = gone - come, come - gone
        if come.total() >= gone.total() or any(word in self for word in come):
            return []
        return [word for word in gone.elements() if word in self]

    def added(self, old: Sequence[str], new: Sequence[str]) -> Words:
        return self.dropped(new, old)
