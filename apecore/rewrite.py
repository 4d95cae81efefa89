"""Turning edits of a segment's words into spans of the user's string."""

import re
from collections.abc import Sequence

import msgspec

from apecore.corpus import Words
from apecore.edits import WordEdit, apply_edits
from apecore.spacing import Shape, Spacing, shapes
from apecore.tokens import locate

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


def splice(text: str, edits: Sequence[Edit]) -> str:
    pieces, position = [], 0
    for edit in edits:
        pieces += text[position : edit.start], edit.new
        position = edit.end
    return "".join(pieces) + text[position:]


def to_spans(text: str, words: Words, edits: Sequence[WordEdit], spacing: Spacing) -> list[Edit] | None:
    """The edits as spans of `text`, or None if they would empty it, or lose or add a line break or tab."""
    new_words = apply_edits(words, edits)
    if not new_words:
        return None
    spans, old_shapes, new_shapes = locate(words, text), shapes(words), shapes(new_words)
    result, shift = [], 0
    for edit in _merge_touching(edits):
        if list(edit.words) == words[edit.start : edit.end]:
            continue
        first, last = edit.start + shift, edit.start + shift + len(edit.words)
        shift += len(edit.words) - (edit.end - edit.start)
        before, after = (_gap_at(index, text, spans, old_shapes) for index in (edit.start, edit.end))
        middle = spacing.join_shaped(new_words[first:last], new_shapes[first:last])
        left, right = _edges(first, new_shapes), _edges(last, new_shapes)
        if not edit.words:
            lead, trail = _choose(left, [before, after], spacing), ""
        elif edit.start < edit.end:
            lead, trail = _choose(left, [before], spacing), _choose(right, [after], spacing)
        elif right is None or (left is not None and not spacing.gap(*left)):
            lead, trail = _choose(left, [], spacing), _choose(right, [after], spacing)
        else:
            lead, trail = _choose(left, [before], spacing), _choose(right, [], spacing)
        old, new = text[before.start : after.end], lead + middle + trail
        if not (old + new).isprintable() and _LAYOUT.findall(old) != _LAYOUT.findall(new):
            return None
        # Gaps that stay as they were are no part of the edit.
        head = len(lead) if lead == before.text else 0
        tail = len(after.text) if old[head:].endswith(after.text) and new[head:].endswith(after.text) else 0
        start, end = before.start + head, after.end - tail
        new = new[head : len(new) - tail]
        result.append(Edit(start, end, text[start:end], new, edit.stage, edit.confidence, edit.group))
    return result


Edges = tuple[str, str] | None  # Those on the two sides of a gap; None at either end of the text.


class _Gap(msgspec.Struct, gc=False):
    start: int
    end: int
    text: str
    edges: Edges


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
    usual = spacing.gap(*edges)
    suitable = [
        gap.text
        for gap in old_gaps
        if gap.edges == edges
        or _LAYOUT.search(gap.text)
        or (gap.text and usual and gap.edges and spacing.gap(*gap.edges) == usual)
    ]
    return max(suitable, key=lambda gap: (bool(_LAYOUT.search(gap)), gap == usual, gap), default=usual)


def _merge_touching(edits: Sequence[WordEdit]) -> list[WordEdit]:
    """Edits with no word between them share a gap, so they become one span."""
    merged = [edits[0]]
    for edit in edits[1:]:
        last = merged[-1]
        if last.end == edit.start:
            confidence = min(last.confidence, edit.confidence)
            merged[-1] = last._replace(end=edit.end, words=last.words + edit.words, confidence=confidence)
        else:
            merged.append(edit)
    return merged
