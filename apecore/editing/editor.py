"""Post-editing the user's own strings, with any corrector."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Protocol

import msgspec

from apecore.editing.composing import composed, in_own_form
from apecore.editing.corrector import Corrector, Segment, is_too_long, make_segments, proposals
from apecore.editing.grouping import regroup
from apecore.editing.guards import Guard
from apecore.editing.revision import Revision
from apecore.editing.rewrite import Edit, splice
from apecore.editing.system import System
from apecore.errors import UserError
from apecore.text.edits import WordEdit
from apecore.text.limits import Limits
from apecore.text.spacing import Spacing
from apecore.text.tokens import Tokenizers, looks_raw

__all__ = ["Edit", "Editor", "Result", "Violation"]


class Violation(msgspec.Struct, frozen=True, gc=False):
    """The `term` of the source lacks its `expected` translation, or the text has a `forbidden` one."""

    term: str
    expected: str | None
    forbidden: str | None = None

    def __str__(self) -> str:
        if not self.forbidden:
            return f"'{self.term}' should be '{self.expected}'"
        return f"'{self.forbidden}' is forbidden" + (f" for '{self.term}'" if self.term else "")


class Result(msgspec.Struct, frozen=True, gc=False):
    """A post-edited segment. Outside its `edits`, `text` is the MT byte for byte.

    `refused` has the reason for each edit that was proposed and found unsafe, and `violations` each
    term of the glossary that could not be put right.
    """

    text: str
    edits: list[Edit]
    too_long: bool = False
    refused: tuple[str, ...] = ()
    violations: tuple[Violation, ...] = ()


class Remembering(Corrector, Protocol):
    """A corrector that is taught while it is in use, and knows some segments by heart."""

    stage: str  # The name on its edits.

    def recall(self, segments: Sequence[Segment]) -> list[Result | None]: ...

    def has_rules(self) -> bool: ...

    def new_terms(self, segments: Sequence[Segment]) -> list[list[WordEdit]]:
        """Those of its edits that put in a term that was taught since the training."""


@dataclass
class Editor:
    """Turns a corrector's proposals into spans of the user's strings, unless a guard refuses them."""

    corrector: Corrector
    tokenizers: Tokenizers
    spacing: Spacing
    guards: Sequence[Guard] = ()
    min_confidence: float = 0.0
    # It edits what the guards let through, so that it sees what is still wrong, and passes them in turn.
    last: Remembering | None = None
    last_learns_from_mt: bool = False  # It cannot run the corrector, so it may have to overrule it.
    refuses_raw_text: bool = False
    # The glossary and the user's own rules, which have the last word.
    overrule: Callable[[Sequence[Segment], list[Result]], list[Result]] = lambda segments, results: results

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
        # An earlier post-edit is the user's own word, so no guard sees it.
        known = self.last.recall(segments) if self.last else [None] * len(segments)
        edited = iter(self._edit([each for each, old in zip(segments, known, strict=True) if not old]))
        results = self.overrule(segments, [old or next(edited) for old in known])
        for index, (text, segment) in enumerate(zip(mt, segments, strict=True)):
            if text != segment.mt:
                edits = in_own_form(text, results[index].edits)
                results[index] = msgspec.structs.replace(
                    results[index], text=splice(text, edits), edits=edits
                )
        return results

    def drafts(self, segments: Sequence[Segment]) -> list[Segment]:
        """What the corrector and the guards make of the segments, as `last` is given it."""
        return list(map(self._draft, segments, self._revise(segments), strict=True))

    def _edit(self, segments: Sequence[Segment]) -> list[Result]:
        revisions = self._revise(segments)
        too_long = [
            not revision and is_too_long(each, self.corrector)
            for each, revision in zip(segments, revisions, strict=True)
        ]
        if self.last and self.last.has_rules():
            if self.last_learns_from_mt:
                edited = [revision for revision in revisions if revision and revision.taken]
                for each, edits in zip(
                    edited, self.last.new_terms([each.segment for each in edited]), strict=True
                ):
                    each.displace(self._sure(each.segment, edits))
            drafts = list(map(self._draft, segments, revisions, strict=True))
            for index, edits in enumerate(proposals(self.last, drafts)):
                if edits and not too_long[index]:
                    revisions[index] = revision = revisions[index] or Revision(
                        segments[index], self.spacing, self.guards
                    )
                    revision.follow(self._sure(drafts[index], edits))
        return list(map(_result, segments, revisions, too_long, strict=True))

    def apply(self, segment: Segment, edits: Sequence[WordEdit]) -> Result:
        """Make those of the proposed `edits` that are sure enough, and safe."""
        return _result(segment, self._revision(segment, edits), False)

    def _revise(self, segments: Sequence[Segment]) -> list[Revision | None]:
        proposed = zip(segments, proposals(self.corrector, segments), strict=True)
        return [self._revision(segment, edits) if edits else None for segment, edits in proposed]

    def _revision(self, segment: Segment, edits: Sequence[WordEdit]) -> Revision:
        revision = Revision(segment, self.spacing, self.guards)
        revision.take_safe(self._sure(segment, edits))
        return revision

    def _sure(self, segment: Segment, edits: Sequence[WordEdit]) -> list[WordEdit]:
        return (
            [edit for edit in regroup(segment.words, edits) if edit.confidence >= self.min_confidence]
            if edits
            else []
        )

    def _draft(self, segment: Segment, revision: Revision | None) -> Segment:
        if not (revision and revision.taken):
            return segment
        text, words, _ = revision.draft
        if any(
            "'" in word for edit in revision.taken for word in edit.words
        ):  # `text` may spell it otherwise.
            return System([], self.spacing).edited(segment, revision.taken)
        return Segment(text, segment.src, words, segment.tokenizers)


def _result(segment: Segment, revision: Revision | None, too_long: bool) -> Result:
    if not revision:
        return Result(segment.mt, [], too_long, tuple(segment.refused))
    return Result(revision.draft.text, revision.draft.edits, False, (*segment.refused, *revision.refused))
