"""The user's own rules at work: vetoed fixes are undone, whoever made them, and added ones are made."""

from collections.abc import Sequence
from pathlib import Path

from apecore.editing.corrector import Segment
from apecore.editing.editor import Result
from apecore.glossary.passage import Passage, overlap
from apecore.glossary.patterns import MAX_PLACES, RulePattern
from apecore.glossary.redrafting import Permit, Place, restored, rewritten, untouched
from apecore.glossary.rulebook import OwnRule, read_rules

STAGE, VETOED = "rule", "vetoed"


class Rulebook:
    """Each call sees the rules that any process has saved by then."""

    def __init__(self, path: Path, allows: Permit) -> None:
        self._path, self._allows = path.absolute(), allows
        self._known: tuple[list[OwnRule], list[RulePattern]] = [], []
        self._current()

    def is_empty(self) -> bool:
        return not read_rules(self._path)

    def _current(self) -> list[RulePattern]:
        known = self._known
        if (rules := read_rules(self._path)) != known[0]:
            # The narrower of two rules gets the words first.
            order = sorted(rules, key=lambda rule: (not rule.veto, -len(rule.old), not rule.when))
            self._known = known = rules, list(map(RulePattern, order))
        return known[1]

    def overrule(self, segments: Sequence[Segment], results: list[Result]) -> list[Result]:
        if not (rules := self._current()):
            return results
        return [self._overrule(rules, *pair) for pair in zip(segments, results, strict=True)]

    def _overrule(self, rules: list[RulePattern], segment: Segment, result: Result) -> Result:
        mt = segment.mt
        lower = f"{mt}\n{result.text}".lower()
        rules = [rule for rule in rules if rule.clue in lower and rule.holds_for(segment.src)]
        for rule in rules:
            if rule.is_veto and result.edits:
                result = self._undo(rule, segment, result)
        added = [rule for rule in rules if not rule.is_veto]
        if not added:
            return result
        cleared = self._cleared(added, segment, result)
        made, is_whole = self._make(added, segment, cleared)
        if not is_whole and cleared.edits:  # Other edits may have used up the room that the file allows.
            alone, is_whole = self._make(added, segment, untouched(mt, result))
            made = alone if is_whole else made
        return made if made.text != cleared.text or is_whole else result

    def _undo(self, rule: RulePattern, segment: Segment, result: Result) -> Result:
        mt, undone = segment.mt, result
        pairs = list(rule.made(mt, result.text))
        for old, new in reversed(pairs):
            undone = rewritten(mt, undone, new, mt[slice(*old)], None)
        if not pairs:
            return result
        for trial in (undone, restored(mt, result, [old for old, _ in pairs], [new for _, new in pairs])):
            if self._is_safe(segment, result, trial) and not any(rule.made(mt, trial.text)):
                return _refusing(trial)
        return _refusing(untouched(mt, result))

    def _cleared(self, rules: list[RulePattern], segment: Segment, result: Result) -> Result:
        """Without the edits that made something else of the words that a rule is for."""
        mt, places = segment.mt, []
        for rule in rules if result.edits else ():
            made = [old for old, _ in rule.made(mt, result.text)]
            places += [place for place, _ in rule.places(Passage(mt, "")) if place not in made]
        if not places:
            return result
        trial = restored(mt, result, places)
        return trial if self._is_safe(segment, result, trial) else untouched(mt, result)

    def _is_safe(self, segment: Segment, result: Result, trial: Result) -> bool:
        return any(self._allows(segment, old, trial.text) for old in (result.text, segment.mt))

    def _make(self, rules: list[RulePattern], segment: Segment, result: Result) -> tuple[Result, bool]:
        """No rule rewrites what another has written. Also says whether all could be made."""
        text, chosen, is_whole = Passage(result.text, ""), dict[Place, str](), True
        for rule in rules:
            for place, new in rule.places(text)[:MAX_PLACES]:
                if not any(overlap(place, each) for each in chosen):
                    chosen[place] = new
        for place in sorted(chosen, reverse=True):
            place, new = (place, chosen[place]) if chosen[place] else (_with_space(result.text, place), "")
            trial = rewritten(segment.mt, result, place, new, STAGE)
            if self._allows(segment, result.text, trial.text):
                result = trial
            else:
                is_whole = False
        return result, is_whole


def _with_space(text: str, place: Place) -> Place:
    """A deleted word takes one space with it."""
    start, end = place
    if text[start - 1 : start] == " " and not text[end : end + 1].isalnum():
        return start - 1, end
    return (start, end + 1) if text[end : end + 1] == " " and not text[start - 1 : start].isalnum() else place


def _refusing(result: Result) -> Result:
    return Result(result.text, result.edits, result.too_long, (*result.refused, VETOED))
