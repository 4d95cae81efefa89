"""Whether an edit drops, adds or reverses a negation.

Negations are counted as a class, on each side: the listed negators, and each source word such as `invalid`,
which a translation may carry in one word (`nulo`) or spell out with a negator (`no válido`).
"""

import re
from functools import lru_cache

from apecore.editing.judge.lexicon import Lexicon
from apecore.editing.judge.negators import Negators
from apecore.editing.judge.wording import Wording, stem


class Negations:
    """Of one segment. `listed` is the number of negators in its source, if they can be counted."""

    def __init__(
        self,
        lexicon: Lexicon,
        source: Wording,
        mt: Wording,
        listed: int | None,
        of_source: Negators,
        of_mt: Negators,
    ) -> None:
        self._lexicon, self._mt, self._negators, self._in_mt = lexicon, mt, of_mt, of_mt.count(mt.text)
        self._listed = self._in_mt if listed is None else listed
        # For each negative word of the source, the words that carry it.
        self._carriers = [
            _forms(f"{word} {lexicon.negatives[word]}") for word in source.words if word in lexicon.negatives
        ]
        self._roots = []  # What the source's words with a negative prefix are the opposites of.
        for word in source.distinct:
            if word.startswith(of_source.prefixes):
                roots = [root for root in of_source.roots(word) if root in lexicon.translations]
                self._roots += [root for root in roots if root not in source.distinct]
                if roots and word not in lexicon.translations and len(roots[0]) > 3:
                    self._carriers.append(_forms(" ".join([word, *filter(of_mt.roots, mt.words)])))
        self._fewest, self._most = sorted(
            (self._in_mt + self._carried(mt), self._listed + len(self._carriers))
        )

    def wrong_change(self, new: Wording) -> int:
        """How many negations the edited text has gained, or lost if negative, unless towards the source's."""
        gone, come = self._mt.distinct - new.distinct, new.distinct - self._mt.distinct
        listed, carried = self._negators.count(new.text), self._carried(new)
        if not carried and listed <= min(self._listed, self._in_mt) and self._says_root(come):
            return -1
        after = listed + carried + self._opposites(come, gone) - self._opposites(gone, come)
        return after - min(max(after, self._fewest), self._most)

    def _carried(self, wording: Wording) -> int:
        return sum(any(map(each.fullmatch, wording.distinct)) for each in self._carriers)

    def _says_root(self, words: set[str]) -> bool:
        """Whether one of these translates `set`, where the source has `unset`."""
        return bool(self._roots) and any(
            word in self._lexicon.translations_of(root)
            for root in self._roots
            for word in words - self._lexicon.free
        )

    def _opposites(self, words: set[str], others: set[str]) -> int:
        """How many of `words` are one of `others` with a negative prefix, and are not counted already."""
        return sum(
            any(
                len(root) > 3 and other.startswith(stem(root)) and other[:4] != word[:4]
                for root in roots
                for other in others
            )
            for word in words
            if word.startswith(self._negators.prefixes)
            and (roots := self._negators.roots(word))
            and not any(each.fullmatch(word) for each in self._carriers)
        )


@lru_cache(maxsize=1 << 12)
def _forms(words: str) -> re.Pattern[str]:
    """Matches these words, also with another ending."""
    stems = (word[: max(3, len(word) - 1)] for word in words.split())
    return re.compile(f"(?:{'|'.join(map(re.escape, stems))}).{{0,3}}")
