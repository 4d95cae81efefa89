"""Post-editing the user's own strings, with any corrector."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import msgspec

from apecore.editing.composing import composed, in_own_form
from apecore.editing.corrector import Corrector, Segment, is_too_long, make_segments, proposals
from apecore.editing.grouping import regroup
from apecore.editing.guards import Guard
from apecore.editing.revision import Revision
from apecore.editing.rewrite import Edit, splice
from apecore.errors import UserError
from apecore.text.edits import WordEdit
from apecore.text.limits import Limits
from apecore.text.spacing import Spacing
from apecore.text.tokens import Tokenizers, looks_raw

__all__ = ["Edit", "Editor", "Result"]


class Result(msgspec.Struct, frozen=True, gc=False):
    """A post-edited segment. Outside its `edits`, `text` is the MT byte for byte.

    `refused` has the reason for each edit that was proposed and found unsafe.
    """

    text: str
    edits: list[Edit]
    too_long: bool = False
    refused: tuple[str, ...] = ()


@dataclass
class Editor:
    """Turns a corrector's proposals into spans of the user's strings, unless a guard refuses them."""

    corrector: Corrector
    tokenizers: Tokenizers
    spacing: Spacing
    guards: Sequence[Guard] = ()
    min_confidence: float = 0.0
    # Each segment's earlier post-edit, if it has one. That is the user's own word, so no guard sees it.
    recall: Callable[[Sequence[Segment]], list[Result | None]] = lambda segments: [None] * len(segments)
    refuses_raw_text: bool = False

    def edit(
        self,
        mt: Sequence[str],
        src: Sequence[str] | None = None,
        ids: Sequence[str | int] | None = None,
        limits: Sequence[Limits | None] | None = None,
    ) -> list[Result]:
        if self.refuses_raw_text and looks_raw(mt):
            raise UserError(
                "This model was trained with --tokenized, but the MT is raw text: its punctuation is joined "
                "to its words. Tokenise it as the training data was, or train on raw text."
            )
        segments = make_segments(
            self.tokenizers, list(map(composed, mt)), src and list(map(composed, src)), ids, limits
        )
        known = self.recall(segments)
        edited = iter(self._edit([each for each, old in zip(segments, known, strict=True) if not old]))
        results = [old or next(edited) for old in known]
        for index, (text, segment) in enumerate(zip(mt, segments, strict=True)):
            if text != segment.mt:
                edits = in_own_form(text, results[index].edits)
                results[index] = msgspec.structs.replace(
                    results[index], text=splice(text, edits), edits=edits
                )
        return results

    def _edit(self, segments: Sequence[Segment]) -> list[Result]:
        return [
            self.apply(segment, edits)
            if edits
            else Result(segment.mt, [], is_too_long(segment, self.corrector), tuple(segment.refused))
            for segment, edits in zip(segments, proposals(self.corrector, segments), strict=True)
        ]

    def apply(self, segment: Segment, edits: Sequence[WordEdit]) -> Result:
        """Make those of the proposed `edits` that are sure enough, and safe."""
        edits = regroup(segment.words, edits)
        if self.min_confidence:
            edits = [edit for edit in edits if edit.confidence >= self.min_confidence]
        revision = Revision(segment, self.spacing, self.guards)
        revision.take_safe(edits)
        return Result(revision.draft.text, revision.draft.edits, False, (*segment.refused, *revision.refused))
