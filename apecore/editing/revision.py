"""One segment's edits, taken or refused group by group."""

from collections.abc import Sequence

from apecore.editing.apostrophes import follow_convention
from apecore.editing.corrector import Segment
from apecore.editing.guards import LAYOUT, Draft, Guard
from apecore.editing.mnemonics import with_marks
from apecore.editing.rewrite import splice, to_spans
from apecore.editing.salvage import spare_placeholder
from apecore.text.edits import WordEdit, apply_edits, group_edits
from apecore.text.spacing import Spacing


class Revision:
    def __init__(self, segment: Segment, spacing: Spacing, guards: Sequence[Guard]) -> None:
        self.segment, self._spacing = segment, spacing
        self._checks = [guard(segment) for guard in guards]
        self.draft = Draft(segment.mt, segment.words, [])
        self.taken: list[WordEdit] = []
        self.refused: list[tuple[list[WordEdit], str]] = []

    def reasons(self) -> tuple[str, ...]:
        return tuple(reason for _, reason in self.refused)

    def take_safe(self, edits: Sequence[WordEdit]) -> None:
        if not edits or not self.take(edits):
            return
        # Together they break something. Take one group after another, the surest first, where it does not.
        for group in sorted(group_edits(edits), key=lambda group: -group[0].confidence):
            if reason := self.take(group):
                self.refused.append((group, reason))
                if len(group) == 1 and (spared := spare_placeholder(self.segment.words, group[0])):
                    self.take([spared])

    def take(self, edits: Sequence[WordEdit]) -> str | None:
        """Make these edits too, or say why not."""
        text, words = self.segment.mt, self.segment.words
        trial = sorted([*self.taken, *edits], key=lambda edit: edit[:2])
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
