"""Turning edits of a segment's words into spans of the user's string."""

import re
from collections.abc import Sequence

import msgspec

from apecore.storage.corpus import Words
from apecore.text.edits import WordEdit, apply_edits
from apecore.text.spacing import Shape, Spacing, shapes
from apecore.text.tokens import locate

# White space that lays a text out, as opposed to parting its words.
_LAYOUT = re.compile("[\t-\r\x1c-\x1f\x85\u2028\u2029]")


class Edit(msgspec.Struct, frozen=True, gc=False):
    """`old`, which is `text[start:end]` of the MT, becomes `new`. Edits of one `group` belong together."""

    start: int
    end: int
    old: str
    new: str
    stage: str
    confidence: float
    group: int


Edges = tuple[str, str] | None  # Those on the two sides of a gap; None at either end of the text.


class _Gap(msgspec.Struct, gc=False):
    start: int
    end: int
    text: str
    edges: Edges


def splice(text: str, edits: Sequence[Edit]) -> str:
    pieces: list[str] = []
    position = 0
    for edit in edits:
        pieces += text[position : edit.start], edit.new
        position = edit.end
    return "".join(pieces) + text[position:]


def to_spans(text: str, words: Words, edits: Sequence[WordEdit], spacing: Spacing) -> list[Edit] | None:
    """The edits as spans of `text`, or None if they would empty it, or lose or add a line break or tab."""
    edits = [
        edit
        for edit in _merge_touching(edits)
        if list(edit.words) != words[edit.start : edit.end] or (edit.gaps and not spacing.tokenized)
    ]
    if edits and not edits[0].words and edits[0].end - edits[0].start == len(words):
        return None
    if spacing.tokenized and text == " ".join(words):
        return [_single_spaced(words, edit) for edit in edits]
    spans, old_shapes, new_words = locate(words, text), shapes(words), apply_edits(words, edits)
    new_shapes = shapes(new_words)
    result, shift = [], 0
    for edit in edits:
        first, last = edit.start + shift, edit.start + shift + len(edit.words)
        shift = last - edit.end
        before = _gap_at(edit.start, text, spans, old_shapes)
        after = _gap_at(edit.end, text, spans, old_shapes)
        left, right = _edges(first, new_shapes), _edges(last, new_shapes)
        if not edit.words:
            lead, trail = _choose(left, [before, after], spacing), ""
        elif edit.start < edit.end:
            lead, trail = _choose(left, [before], spacing), _choose(right, [after], spacing)
        # An insertion has one old gap, which may be a line break. It goes after words that cling to the left.
        elif right is None or (left is not None and not spacing.gap(*left)):
            lead, trail = _choose(left, [], spacing), _choose(right, [after], spacing)
        else:
            lead, trail = _choose(left, [before], spacing), _choose(right, [], spacing)
        if edit.gaps and not spacing.tokenized:
            lead = lead if left is None or edit.gaps[0] is None else edit.gaps[0]
            trail = trail if right is None or edit.gaps[-1] is None or not edit.words else edit.gaps[-1]
        old = text[before.start : after.end]
        new = (
            lead + spacing.join_shaped(new_words[first:last], new_shapes[first:last], edit.gaps[1:-1]) + trail
        )
        if not (old + new).isprintable() and _LAYOUT.findall(old) != _LAYOUT.findall(new):
            return None
        # Gaps that stay as they were are no part of the edit.
        head = len(lead) if lead == before.text else 0
        tail = len(after.text) if old[head:].endswith(after.text) and new[head:].endswith(after.text) else 0
        start, end, new = before.start + head, after.end - tail, new[head : len(new) - tail]
        result.append(Edit(start, end, text[start:end], new, edit.stage, edit.confidence, edit.group))
    return result


def _single_spaced(words: Words, edit: WordEdit) -> Edit:
    """The short way, for tokenised text: an insertion or a deletion takes one space with it."""
    old, new = " ".join(words[edit.start : edit.end]), " ".join(edit.words)
    start = len("".join(words[: edit.start])) + edit.start
    if not (old and new):
        if edit.end < len(words):
            old, new = old and old + " ", new and new + " "
        else:
            old, new, start = old and " " + old, new and " " + new, start - 1
    return Edit(start, start + len(old), old, new, edit.stage, edit.confidence, edit.group)


def _edges(index: int, word_shapes: list[Shape]) -> Edges:
    return (word_shapes[index - 1][1], word_shapes[index][0]) if 0 < index < len(word_shapes) else None


def _gap_at(index: int, text: str, spans: list[tuple[int, int]], word_shapes: list[Shape]) -> _Gap:
    start = spans[index - 1][1] if index else 0
    end = spans[index][0] if index < len(spans) else len(text)
    return _Gap(start, end, text[start:end], _edges(index, word_shapes))


def _choose(edges: Edges, old_gaps: list[_Gap], spacing: Spacing) -> str:
    """The gap to put between `edges`: one of the user's own, if it suits them, or else the usual one."""
    if edges is None:
        return "".join(gap.text for gap in old_gaps if gap.edges is None)
    if len(old_gaps) == 1 and old_gaps[0].edges == edges:
        return old_gaps[0].text
    usual = spacing.gap(*edges)
    suitable = [
        gap.text
        for gap in old_gaps
        if gap.edges == edges
        or _LAYOUT.search(gap.text)
        or (gap.text and usual and gap.edges and spacing.gap(*gap.edges) == usual)
    ]
    if len(suitable) > 1:
        suitable.sort(key=lambda gap: (not _LAYOUT.search(gap), gap != usual))
    return suitable[0] if suitable else usual


def _merge_touching(edits: Sequence[WordEdit]) -> list[WordEdit]:
    """Edits with no word between them share a gap, so they become one span."""
    merged = [edits[0]]
    for edit in edits[1:]:
        last = merged[-1]
        if last.end == edit.start:
            confidence = min(last.confidence, edit.confidence)
            (*left, shared), (first, *right) = (e.gaps or (None,) * (len(e.words) + 1) for e in (last, edit))
            gaps = (*left, shared if first is None else first, *right) if last.gaps or edit.gaps else ()
            merged[-1] = WordEdit(
                last.start, edit.end, last.words + edit.words, last.group, confidence, last.stage, gaps
            )
        else:
            merged.append(edit)
    return merged
