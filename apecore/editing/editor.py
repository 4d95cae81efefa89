"""Post-editing the user's own strings, with any corrector."""

from collections.abc import Sequence
from dataclasses import dataclass

import msgspec

from apecore.editing.corrector import Corrector, is_too_long, make_segments, proposals
from apecore.editing.mnemonics import with_marks
from apecore.editing.protection import Protection
from apecore.editing.rewrite import Edit, splice, to_spans
from apecore.editing.salvage import spare_placeholder
from apecore.storage.corpus import Words
from apecore.text.edits import WordEdit, group_edits
from apecore.text.limits import Limits
from apecore.text.spacing import Spacing
from apecore.text.tokens import Tokenizers

__all__ = ["Edit", "Editor", "Result"]


class Result(msgspec.Struct, frozen=True, gc=False):
    """A post-edited segment. Outside its `edits`, `text` is the MT byte for byte."""

    text: str
    edits: list[Edit]
    too_long: bool = False


@dataclass
class Editor:
    """Turns a corrector's proposals into spans of the user's strings, and refuses those that are unsafe."""

    corrector: Corrector
    tokenizers: Tokenizers
    spacing: Spacing
    protection: Protection | None
    min_confidence: float = 0.0

    def edit(
        self,
        mt: Sequence[str],
        src: Sequence[str] | None = None,
        ids: Sequence[str | int] | None = None,
        limits: Sequence[Limits | None] | None = None,
    ) -> list[Result]:
        segments = make_segments(self.tokenizers, mt, src, ids, limits)
        return [
            self.apply(segment.mt, segment.words, edits, segment.src)
            if edits
            else Result(segment.mt, [], is_too_long(segment, self.corrector))
            for segment, edits in zip(segments, proposals(self.corrector, segments), strict=True)
        ]

    def apply(self, text: str, words: Words, edits: Sequence[WordEdit], source: str | None = None) -> Result:
        """Make those of the proposed `edits` that are sure enough, and safe."""
        if self.min_confidence:
            edits = [edit for edit in edits if edit.confidence >= self.min_confidence]
        if edits and (result := self._attempt(text, words, edits, source)):
            return result
        # Together they break something. Take one group after another, the surest first, where it does not.
        result, taken = Result(text, []), list[WordEdit]()
        order = {(edit.start, edit.group): index for index, edit in enumerate(edits)}
        for group in sorted(group_edits(edits), key=lambda group: -group[0].confidence):
            spared = spare_placeholder(words, group[0]) if len(group) == 1 else None
            for version in (group, [spared]) if spared else (group,):
                trial = sorted([*taken, *version], key=lambda edit: order[edit.start, edit.group])
                if attempt := self._attempt(text, words, trial, source):
                    result, taken = attempt, trial
                    break
        return result

    def _attempt(
        self, text: str, words: Words, edits: Sequence[WordEdit], source: str | None
    ) -> Result | None:
        spans = to_spans(text, *with_marks(text, words, edits), self.spacing)
        if spans is None:
            return None
        edited = splice(text, spans)
        tokenized = self.tokenizers.target.tokenized
        if self.protection and not self.protection.allows(text, edited, source or None, tokenized):
            return None
        return Result(edited, spans)
