"""One segment's edits, taken or refused group by group."""

from collections.abc import Sequence
from itertools import chain

from apecore.editing.apostrophes import follow_convention
from apecore.editing.corrector import Segment
from apecore.editing.guards import LAYOUT, Draft, Guard
from apecore.editing.mnemonics import with_marks
from apecore.editing.rewrite import splice, to_spans
from apecore.editing.salvage import spare_placeholder
from apecore.editing.system import compose
from apecore.text.edits import WordEdit, apply_edits, group_edits
from apecore.text.spacing import Spacing

MAX_TRIALS = 24


class Revision:
    def __init__(self, segment: Segment, spacing: Spacing, guards: Sequence[Guard]) -> None:
        self.segment, self._spacing, self._guards = segment, spacing, guards
        self._checks = [guard(segment) for guard in guards]
        self.draft = Draft(segment.mt, segment.words, [])
        self.taken: list[WordEdit] = []
        self.refused: list[str] = []  # The reason for each group.

    def take_safe(self, edits: Sequence[WordEdit]) -> None:
        if not edits or not (reason := self.take(edits)):
            return
        # Together they break something. Take one group after another, the surest first, where it does not.
        groups = sorted(group_edits(edits), key=lambda group: -group[0].confidence)
        if len(groups) > MAX_TRIALS:
            groups = self._bundled(groups)
        refused = [group for group in groups if self.take(group)] if len(groups) > 1 else groups
        for group in refused:
            # One that was taken since may have made up for it.
            if reason := self.take(group) if self.taken or len(groups) > 1 else reason:
                self.refused += [reason] * len(group_edits(group))
                if len(group) == 1 and (spared := spare_placeholder(self.segment.words, group[0])):
                    self.take([spared])

    def _bundled(self, groups: list[list[WordEdit]]) -> list[list[WordEdit]]:
        """Each trial reads the whole segment, so many groups are tried in a few bundles.

        Those that are refused even on their own words come last, where they hold back no others.
        """
        suspect = [bool(self._alone(group)) for group in groups]
        bundles = []
        for wanted in (False, True):
            chosen = [group for group, own in zip(groups, suspect, strict=True) if own == wanted]
            size = len(chosen) // (MAX_TRIALS // 2) + 1
            bundles += [list(chain(*chosen[start : start + size])) for start in range(0, len(chosen), size)]
        return bundles

    def _alone(self, group: list[WordEdit]) -> str | None:
        old = [word for edit in group for word in self.segment.words[edit.start : edit.end]]
        new = [word for edit in group for word in edit.words]
        part = Segment(self._spacing.join(old), None, old, self.segment.tokenizers)
        draft = Draft(self._spacing.join(new), new, [])
        return next(filter(None, (guard(part)(draft) for guard in self._guards)), None)

    def take(self, edits: Sequence[WordEdit]) -> str | None:
        """Make these edits too, or say why not."""
        return self._become([*self.taken, *edits])

    def follow(self, later: list[WordEdit]) -> None:
        """Make the safe ones of some edits to the draft. A refused one takes no earlier edit with it."""
        words, first = self.segment.words, self.taken
        groups = sorted(group_edits(later), key=lambda group: -group[0].confidence)
        if len(groups) > 1 and not self._become(compose(words, first, later)):
            return
        made: list[WordEdit] = []
        for group in groups[:MAX_TRIALS]:
            trial = sorted(made + group, key=lambda edit: edit[:2])
            if reason := self._become(compose(words, first, trial)):
                self.refused.append(reason)
            else:
                made = trial

    def displace(self, edits: list[WordEdit]) -> None:
        """Make each of these edits to the MT, if it is safe, in place of those that it overlaps."""
        for edit in edits[:MAX_TRIALS]:
            rivals = {old.group for old in self.taken if old.start < edit.end and edit.start < old.end}
            if rivals and not any(
                set(edit.words) <= set(old.words) for old in self.taken if old.group in rivals
            ):
                self._become(
                    [
                        *(old for old in self.taken if old.group not in rivals),
                        edit._replace(group=min(rivals)),
                    ]
                )

    def _become(self, edits: list[WordEdit]) -> str | None:
        text, words = self.segment.mt, self.segment.words
        if not (trial := sorted(edits, key=lambda edit: edit[:2])):
            self.draft, self.taken = Draft(text, words, []), []
            return None
        spans = to_spans(text, *with_marks(text, words, trial), self._spacing)
        if spans is None:
            return LAYOUT
        spans = follow_convention(text, spans, self.segment.src or "")
        draft = Draft(splice(text, spans), apply_edits(words, trial), spans)
        for check in self._checks:
            if reason := check(draft):
                return reason
        self.draft, self.taken = draft, trial
        return None
