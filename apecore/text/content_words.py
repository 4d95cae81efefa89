"""Telling content words from function words by frequency alone, so that it works in any language."""

import re
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any

from apecore.storage.corpus import Words
from apecore.text.scripts import DENSE

# Function words are frequent and, but for the very commonest, short: (worst rank, most letters).
FUNCTION_WORD_LIMITS = ((30, 6), (100, 4), (300, 3))
# A word must also be seen this often, or every word of a tiny corpus would be a frequent one.
MIN_FUNCTION_WORD_COUNT = 5
_DENSE = re.compile(f"[{DENSE}]")  # Such a character counts as three letters.


def is_word(token: str) -> bool:
    return any(map(str.isalnum, token))


def drops_content(lost: Any, gained: Any, growth: Any) -> Any:
    """Whether a change loses a content word, gains none and leaves fewer words. Takes scalars or arrays."""
    return (growth < 0) & (lost > 0) & (gained == 0)


@dataclass(frozen=True)
class ContentWords:
    function_words: frozenset[str]

    @classmethod
    def learn(cls, segments: Iterable[Words]) -> ContentWords:
        counts: Counter[str] = Counter()
        for word, count in Counter(word for words in segments for word in words).items():
            if word.isalpha():
                counts[word.lower()] += count
        return cls(
            frozenset(
                word
                for rank, letters in FUNCTION_WORD_LIMITS
                for word, count in counts.most_common(rank)
                if count >= MIN_FUNCTION_WORD_COUNT and len(word) + 2 * len(_DENSE.findall(word)) <= letters
            )
        )

    def __contains__(self, token: str) -> bool:
        return token.lower() not in self.function_words and is_word(token)

    def dropped(self, old: Sequence[str], new: Sequence[str]) -> Words:
        """The content words lost when the phrase `old` becomes `new`.

        A word that is moved, replaced by another or merged into a compound is not lost.
        """
        gone, come = Counter(filter(is_word, old)), Counter(filter(is_word, new))
        lost, gained = ([w for w in words.elements() if w in self] for words in (gone - come, come - gone))
        return lost if drops_content(len(lost), len(gained), come.total() - gone.total()) else []
