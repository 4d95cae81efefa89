"""What the PE→SRC model is given in place of the words that it has not learnt.

Copied through, they would put the post-edit's words into the source, and teach a corrector to look there.
"""

import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from functools import lru_cache
from math import log

from apecore.storage.corpus import Words
from apecore.text.placeholders import WHOLE

MIN_STEM, MAX_ENDING, MAX_COMPOUND = 4, 3, 50  # In letters.
NGRAM = 3
MIN_LOG_ODDS = 2  # Most unknown words are not names.
_CODE = re.compile(r"[\d_@/\\]|\w\.\w|^[A-Z]$")


class StandIns:
    """Keeps names and code, turns other unknown words into known forms or parts, and drops the rest."""

    def __init__(self, known: Sequence[str], source_words: Iterable[str]) -> None:
        """`known` are the words that the model can translate, the commonest first."""
        self._known, self._source_words = set(known), set(source_words)
        self._forms = {word.lower(): word for word in reversed(known)}
        self._stems: dict[str, str] = {}
        for cut in range(MAX_ENDING + 1):
            for word in known:
                if len(word) - cut >= MIN_STEM + (cut > 0):
                    self._stems.setdefault(word.lower()[: len(word) - cut], word)
        source, target = (Counter(_ngrams(w)) for w in (self._source_words, self._known - self._source_words))
        sizes = (target.total() + 1) / (source.total() + 1)
        self._odds = {gram: log(sizes * (source[gram] + 1) / (target[gram] + 1)) for gram in source | target}
        self._replace = lru_cache(1 << 18)(self._stand_in)

    def __call__(self, words: Iterable[str]) -> Words:
        return [new for word in words for new in self._replace(word)]

    def is_untranslated(self, word: str) -> bool:
        """Whether a word of the output is one of the post-edits' that no real source has."""
        return word in self._known and word not in self._source_words and not _is_code(word)

    def _stand_in(self, word: str) -> Words:
        if word in self._known or word in self._source_words or WHOLE.fullmatch(word):
            return [word]
        if "-" in word:
            old = list(filter(None, word.split("-")))
            is_one = self(old) == old and all(_is_code(part) for part in old if part in self._known)
            return [word] if is_one else self(old)
        if _is_code(word):
            return [word]
        if word.lower() in self._forms:
            return [self._forms[word.lower()]]
        return self._parts(word.lower()) or [word] * self._looks_like_source(word)

    def _parts(self, word: str) -> Words:
        """The few known words that cover most of `word`, endings aside (after Koehn & Knight, 2003)."""
        best: list[tuple[int, Words]] = [(0, [])]  # For each prefix: the letters covered, less a cost a part.
        for end in range(1, min(len(word), MAX_COMPOUND) + 1):
            found = (
                (best[start][0] + end - start - MAX_ENDING, [*best[start][1], self._stems[word[start:end]]])
                for start in range(end - MIN_STEM + 1)
                if word[start:end] in self._stems
            )
            best.append(max((best[-1], *found), key=lambda each: each[0]))
        score, parts = best[-1]
        # A short match inside a long word is mostly chance.
        return parts if 2 * (score + MAX_ENDING * len(parts)) > len(word) else []

    def _looks_like_source(self, word: str) -> bool:
        """Naive Bayes over letter n-grams, which overlap."""
        return sum(self._odds.get(gram, 0) for gram in _ngrams([word])) / NGRAM > MIN_LOG_ODDS


def _is_code(word: str) -> bool:
    """Marks, numbers, acronyms, and names such as `LibreOffice` or `main.c`."""
    has_capitals = word[1:] != word[1:].lower()
    return (
        has_capitals or not any(map(str.isalpha, word)) or bool(_CODE.search(word) or WHOLE.fullmatch(word))
    )


def _ngrams(words: Iterable[str]) -> Iterator[str]:
    for word in words:
        padded = f" {word.lower()} "
        yield from (padded[start : start + NGRAM] for start in range(len(padded) - NGRAM + 1))
