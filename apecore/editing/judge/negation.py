"""Whether an edit drops, adds or reverses a negation.

Negations are counted as a class, on each side: the listed negators, and each source word such as `invalid`,
which a translation may carry in one word (`nulo`) or spell out with a negator (`no válido`).
"""

from apecore.editing.judge.lexicon import Lexicon, word_set
from apecore.editing.judge.negators import Negators
from apecore.editing.judge.wording import Wording, stem


class Negations:
    """Of one segment. `listed` is the number of negators in its source."""

    def __init__(
        self,
        lexicon: Lexicon,
        source: Wording,
        mt: Wording,
        listed: int,
        of_source: Negators,
        of_mt: Negators,
    ) -> None:
        self._mt, self._negators = mt, of_mt
        # For each negative word of the source, the words that carry it.
        self._carriers = [
            word_set(lexicon.negatives[word]) | {word} for word in source.words if word in lexicon.negatives
        ]
        for word in source.distinct.difference(lexicon.translations):
            if any(root in lexicon.translations for root in of_source.roots(word)):
                self._carriers.append(frozenset(filter(of_mt.roots, mt.words)) | {word})
        self._wanted, self._before = listed + len(self._carriers), self._count(mt)

    def wrong_change(self, new: Wording) -> int:
        """How many negations the edited text has gained, or lost if negative, unless towards the source's."""
        gone, come = self._mt.distinct - new.distinct, new.distinct - self._mt.distinct
        after = self._count(new) + self._opposites(come, gone) - self._opposites(gone, come)
        fewest, most = sorted((self._before, self._wanted))
        return after - min(max(after, fewest), most)

    def _count(self, wording: Wording) -> int:
        carried = sum(not words.isdisjoint(wording.distinct) for words in self._carriers)
        return self._negators.count(wording.text) + carried

    def _opposites(self, words: set[str], others: set[str]) -> int:
        """How many of `words` are one of `others` with a negative prefix, and are not counted already."""
        return sum(
            any(other.startswith(stem(root)) and other[:4] != word[:4] for root in roots for other in others)
            for word in words
            if (roots := self._negators.roots(word)) and not any(word in each for each in self._carriers)
        )
