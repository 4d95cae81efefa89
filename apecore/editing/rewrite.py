"""Turning edits of a segment's words into spans of the user's string."""

import re
from collections.abc import Sequence

import msgspec

from apecore.editing.gaps import edges_at, gap_at, keeps_layout, outer_gaps, with_columns
from apecore.storage.corpus import Words
from apecore.text.edits import WordEdit, apply_edits
from apecore.text.spacing import Spacing, mark_apostrophes, shapes
from apecore.text.tokens import locate

_LETTERS = "[A-Za-zÀ-ÖØ-öø-ɏΑ-Ωά-ώЀ-ҁ]++"
_are_plain = re.compile(f"{_LETTERS}(?: {_LETTERS})*+").fullmatch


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
    pieces: list[str] = []
    position = 0
    for edit in edits:
        pieces += text[position : edit.start], edit.new
        position = edit.end
    return "".join(pieces) + text[position:]


def to_spans(text: str, words: Words, edits: Sequence[WordEdit], spacing: Spacing) -> list[Edit] | None:
    """The edits as spans of `text`, or None if they would empty it, or change its lines, tabs or columns."""
    edits = [
        edit
        for edit in _merge_touching(edits)
        if list(edit.words) != words[edit.start : edit.end] or (edit.gaps and not spacing.tokenized)
    ]
    if edits and not edits[0].words and edits[0].end - edits[0].start == len(words):
        return None
    if spacing.tokenized and text == " ".join(words):
        return [_single_spaced(words, edit) for edit in edits]
    spans = locate(words, text)
    plain = [_plain_words(text, spans, edit) for edit in edits]
    if all(plain):
        return list(filter(None, plain))
    marked = mark_apostrophes(words, text)
    old_shapes, new_shapes = shapes(marked), shapes(apply_edits(marked, edits))
    result, shift = [], 0
    for edit, span in zip(edits, plain, strict=True):
        first, last = edit.start + shift, edit.start + shift + len(edit.words)
        shift = last - edit.end
        if span:
            result.append(span)
            continue
        before = gap_at(edit.start, text, spans, old_shapes)
        after = gap_at(edit.end, text, spans, old_shapes)
        left, right = edges_at(first, new_shapes), edges_at(last, new_shapes)
        lead, trail = outer_gaps(edit, before, after, left, right, spacing)
        old, gaps = text[before.start : after.end], edit.gaps
        if "  " in old:
            gaps = with_columns(edit, text, spans, clings=not lead)
        if gaps and not spacing.tokenized:
            lead = lead if left is None or gaps[0] is None else gaps[0]
            trail = trail if right is None or gaps[-1] is None or not edit.words else gaps[-1]
        new = lead + spacing.join_shaped(list(edit.words), new_shapes[first:last], gaps[1:-1]) + trail
        if not keeps_layout(old, new, edit, text):
            return None
        # Gaps that stay as they were are no part of the edit.
        head = len(lead) if lead == before.text else 0
        tail = len(after.text) if old[head:].endswith(after.text) and new[head:].endswith(after.text) else 0
        start, end, new = before.start + head, after.end - tail, new[head : len(new) - tail]
        result.append(Edit(start, end, text[start:end], new, edit.stage, edit.confidence, edit.group))
    return result


def _plain_words(text: str, spans: list[tuple[int, int]], edit: WordEdit) -> Edit | None:
    """The short way, for plain words in the place of plain words: no gap needs a thought."""
    if edit.start == edit.end or edit.gaps:
        return None
    start, end, new = spans[edit.start][0], spans[edit.end - 1][1], " ".join(edit.words)
    if _are_plain(old := text[start:end]) and _are_plain(new):
        return Edit(start, end, old, new, edit.stage, edit.confidence, edit.group)
    return None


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


def _merge_touching(edits: Sequence[WordEdit]) -> list[WordEdit]:
    """Edits with no word between them share a gap, so they become one span."""
    merged = [edits[0]]
    for edit in edits[1:]:
        last = merged[-1]
        if last.end == edit.start:
            confidence = min(last.confidence, edit.confidence)
            (*left, shared), (first, *right) = (e.gaps or (None,) * (len(e.words) + 1) for e in (last, edit))
            gaps = (*left, shared if first is None else first, *right) if last.gaps or edit.gaps else ()
            named = last if last.words or last.start < last.end else edit  # Not after one of spacing alone.
            merged[-1] = WordEdit(
                last.start, edit.end, last.words + edit.words, named.group, confidence, named.stage, gaps
            )
        else:
            merged.append(edit)
    return merged
