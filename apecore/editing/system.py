"""A system: an ordered list of correctors, each of which edits what the one before it made."""

import sys
from collections.abc import Iterator, Sequence
from dataclasses import replace

from apecore.editing.corrector import Corrector, Segment, proposals
from apecore.editing.rewrite import splice, to_spans
from apecore.storage.corpus import Words
from apecore.text.edits import WordEdit, apply_edits
from apecore.text.spacing import Spacing


class System:
    """With no correctors, it returns the MT."""

    def __init__(self, correctors: Sequence[Corrector], spacing: Spacing) -> None:
        self.correctors, self.spacing = correctors, spacing
        self.needs_source = any(corrector.needs_source for corrector in correctors)
        self.max_words = min((corrector.max_words for corrector in correctors), default=sys.maxsize)

    def propose(self, segments: Sequence[Segment]) -> list[list[WordEdit]]:
        edits = self.correctors[0].propose(segments) if self.correctors else [[] for _ in segments]
        for corrector in self.correctors[1:]:
            later = proposals(corrector, list(map(self.edited, segments, edits, strict=True)))
            edits = list(map(compose, (segment.words for segment in segments), edits, later, strict=True))
        return edits

    def edited(self, segment: Segment, edits: list[WordEdit]) -> Segment:
        """What the next corrector is given."""
        if not edits:
            return segment
        words, spans = (
            apply_edits(segment.words, edits),
            to_spans(segment.mt, segment.words, edits, self.spacing),
        )
        mt = self.spacing.join(words) if spans is None else splice(segment.mt, spans)
        return replace(segment, mt=mt, words=words)


def compose(words: Words, first: list[WordEdit], second: list[WordEdit]) -> list[WordEdit]:
    """The edits to `words` that have the effect of `first` and then of `second`, which edits its result.

    Edits that touch become one, with the later stage's name and the lowest confidence. So do their groups.
    """
    if not first or not second:
        return first or second
    middle = apply_edits(words, first)
    offset = max(edit.group for edit in first) + 1
    second = [edit._replace(group=edit.group + offset) for edit in second]
    groups = {edit.group: [edit] for edit in first + second}
    composed = []
    growth = 0  # How many words the edits of `first` have added so far.
    for start, end, earlier, later in _clusters(first, second):
        shifted = [edit._replace(start=edit.start - start, end=edit.end - start) for edit in later]
        new = tuple(apply_edits(middle[start:end], shifted))
        gaps = _gaps(end - start, earlier, growth - start, shifted)
        start -= growth
        growth += sum(len(edit.words) - (edit.end - edit.start) for edit in earlier)
        end -= growth
        parts = earlier + later
        merged = list({member.group: member for part in parts for member in groups[part.group]}.values())
        groups.update(dict.fromkeys((member.group for member in merged), merged))
        if gaps or new != tuple(words[start:end]):
            composed.append(parts[-1]._replace(start=start, end=end, words=new, gaps=gaps))
    return [
        edit._replace(
            group=min(member.group for member in groups[edit.group]),
            confidence=min(member.confidence for member in groups[edit.group]),
        )
        for edit in composed
    ]


def _gaps(size: int, earlier: list[WordEdit], shift: int, later: list[WordEdit]) -> tuple[str | None, ...]:
    """Those that either stage gives a stretch of the middle text, which `later` indexes."""
    gaps: list[str | None] = [None] * (size + 1)
    for edit in earlier:
        gaps[edit.start + shift : edit.start + shift + len(edit.gaps)] = edit.gaps
        shift += len(edit.words) - (edit.end - edit.start)
    for edit in reversed(later):
        gaps[edit.start : edit.end + 1] = edit.gaps or [None] * (len(edit.words) + 1)
    return tuple(gaps) if any(gap is not None for gap in gaps) else ()


def _clusters(
    first: list[WordEdit], second: list[WordEdit]
) -> Iterator[tuple[int, int, list[WordEdit], list[WordEdit]]]:
    """Each stretch of the middle text that is covered by touching edits, and those of each stage."""
    spans = [(edit.start, edit.end, 1, edit) for edit in second]
    growth = 0
    for edit in first:
        spans.append((edit.start + growth, edit.start + growth + len(edit.words), 0, edit))
        growth += len(edit.words) - (edit.end - edit.start)
    spans.sort(key=lambda span: span[0])
    start, end = spans[0][:2]
    edits: tuple[list[WordEdit], list[WordEdit]] = [], []
    for span_start, span_end, stage, edit in spans:
        if span_start > end:
            yield start, end, *edits
            start, edits = span_start, ([], [])
        end = max(end, span_end)
        edits[stage].append(edit)
    yield start, end, *edits
