"""Which words of a source a target word stands for, going by the lexicon or by a few post-edits."""

from collections import defaultdict
from collections.abc import Iterable, Set

from apecore.editing.judge.lexicon import Lexicon
from apecore.glossary.passage import Passage

MAX_RANK = 3  # Of the term among all that a word was aligned to.
MIN_TOGETHER = 2
STEM = 5  # "Protect" explains a word that was seen with "protection".
MIN_DICE = 0.2
MIN_SHARE = 0.5  # Of the segments with a word, those whose source has the term.


class LexiconAligner:
    def __init__(self, lexicon: Lexicon) -> None:
        self._lexicon = lexicon if lexicon.from_source else Lexicon()

    def claims(self, word: str, term: Set[str], others: Set[str]) -> Set[str] | None:
        """The words of `term` that it stands for, rather than for the source's `others`. None if unknown."""
        ranked = self._lexicon.sources.get(word, "").split()
        best = next((each for each in ranked if each in term or each in others), None)
        if best is None or best not in term:
            return None if best is None else set()
        is_sure = word in self._lexicon.translations_of(best) and best in ranked[:MAX_RANK]
        return term & set(ranked[:MAX_RANK]) if is_sure else None

    def usual(self, source: str) -> list[str]:
        """A source word's translations, the likeliest first."""
        return self._lexicon.translations.get(source, "").split()


class DiceAligner:
    """By Dice's coefficient, which needs no training, and shows a tie where the segments are too few."""

    def __init__(self, triples: Iterable[tuple[Passage, Passage, Passage]]) -> None:
        self._sources: dict[str, set[int]] = defaultdict(set)
        self._targets: dict[str, set[int]] = defaultdict(set)
        for number, (src, *targets) in enumerate(triples):
            # A word in a placeholder is not translated, and would hide what it becomes elsewhere.
            for word in (word for span, word in src.words if src.is_prose(span)):
                self._sources[word].add(number)
                if len(word) > STEM:
                    self._sources[word[:STEM] + "-"].add(number)
            for word in (word for target in targets for _, word in target.words):
                self._targets[word].add(number)

    def claims(self, word: str, term: Set[str], others: Set[str]) -> Set[str] | None:
        own = self._targets.get(word, set())
        best = self.strength(word, term)
        rival = self.strength(word, others | {each[:STEM] + "-" for each in others if len(each) > STEM})
        if best <= rival:
            return set() if best < rival else None
        least = max(MIN_TOGETHER, MIN_SHARE * len(own))
        seen = {each for each in term if len(own & self._sources.get(each, set())) >= least}
        return {each for each in seen if self.strength(word, {each}) >= MIN_DICE} or None

    def strength(self, word: str, term: Set[str]) -> float:
        own, sources = self._targets.get(word, set()), [self._sources.get(each, set()) for each in term]
        return max(2 * len(own & each) / (len(own) + len(each) or 1) for each in sources or [set()])
