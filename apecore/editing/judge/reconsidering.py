"""Second thoughts on a trained corrector's edits, before they reach the guards."""

from collections import Counter
from collections.abc import Sequence

from apecore.editing.calibration import Calibrated
from apecore.editing.corrector import Segment
from apecore.editing.judge.capitals import has_lower_start, has_own_capital, recased
from apecore.editing.judge.familiarity import trusted
from apecore.editing.judge.judge import Judge
from apecore.storage.corpus import Words
from apecore.text.edits import WordEdit, apply_edits, find_edits, group_edits

UNFAMILIAR = "unfamiliar text"
MAX_WORDS = 200  # Each alternative is judged whole, so a longer segment gets none.


class Reconsidered:
    """Holds back on unfamiliar text, takes a safe alternative to a faulty output, and keeps capitals."""

    def __init__(self, corrector: Calibrated, judge: Judge) -> None:
        self._corrector, self._judge = corrector, judge
        self.needs_source, self.max_words = corrector.needs_source, corrector.max_words

    def propose(self, segments: Sequence[Segment]) -> list[list[WordEdit]]:
        proposed, faulty = self._corrector.propose(segments), {}
        changed = [index for index, edits in enumerate(proposed) if edits]
        for index in changed:
            segment, edits = segments[index], proposed[index]
            proposed[index] = kept = trusted(self._judge.lexicon, segment.words, edits)
            if kept is not edits:
                segment.refused += [UNFAMILIAR] * (len(group_edits(edits)) - len(group_edits(kept)))
            words = apply_edits(segment.words, kept)
            if len(words) <= MAX_WORDS and self._judge.faults(segment, words):
                faulty[index] = words
        lists = self._corrector.alternatives([segments[index] for index in faulty], list(faulty.values()))
        for index, nbest in zip(faulty, lists, strict=True):
            proposed[index] = self._mended(segments[index], proposed[index], nbest)
        for index in changed:
            proposed[index] = self._with_capitals(segments[index], proposed[index])
        return proposed

    def _mended(self, segment: Segment, edits: list[WordEdit], nbest: list[Words]) -> list[WordEdit]:
        """Take each departure from the best output that leaves fewer faults, the likeliest first."""
        words = apply_edits(segment.words, edits)
        found = left = self._judge.faults(segment, words)
        taken = find_edits(nbest[0], words) if nbest else []
        for alternative in nbest[1:]:
            departure = find_edits(nbest[0], alternative)
            if not any(_touch(one, other) for one in taken for other in departure):
                trial = apply_edits(nbest[0], sorted(taken + departure))
                if len(faults := self._judge.faults(segment, trial)) < len(left):
                    words, left, taken = trial, faults, taken + departure
            if not left:
                break
        segment.refused += (Counter(found) - Counter(left)).elements()
        return _towards(segment.words, words, edits)

    def _with_capitals(self, segment: Segment, edits: list[WordEdit]) -> list[WordEdit]:
        if not edits:
            return edits
        words = new = apply_edits(segment.words, edits)
        if has_lower_start(words):
            new = recased(segment.words, words, segment.source_words)
        if self._judge.lexicon.follows_case and has_own_capital(new, segment.source_words):
            new = [new[0].lower(), *new[1:]]
        return edits if new == words else _towards(segment.words, new, edits)


def _towards(mt: Words, words: Words, edits: list[WordEdit]) -> list[WordEdit]:
    """The edits that lead to `words`. Each is as sure as those of `edits` that it takes the place of."""
    if words == apply_edits(mt, edits):
        return edits
    found, fallback = find_edits(mt, words), min(edit.confidence for edit in edits)
    old = {place: edit for edit in edits for place in range(edit.start, edit.end + 1)}
    confidences: dict[int, float] = {}
    for edit in found:
        near = [old[place].confidence for place in range(edit.start, edit.end + 1) if place in old]
        confidences[edit.group] = max(confidences.get(edit.group, fallback), *near, fallback)
    same = {edit[:3]: edit.gaps for edit in edits}
    return [
        WordEdit(*edit[:4], confidences[edit.group], edits[0].stage, same.get(edit[:3], ())) for edit in found
    ]


def _touch(one: WordEdit, other: WordEdit) -> bool:
    return one.start <= other.end and other.start <= one.end
