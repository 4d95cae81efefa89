"""The white space around and inside an edit: the user's own where it suits, or else the usual one."""

import re

import msgspec

from apecore.text.edits import WordEdit
from apecore.text.spacing import Shape, Spacing

# White space that lays a text out, as opposed to parting its words.
_LAYOUT = re.compile("[\t-\r\x1c-\x1f\x85\u2028\u2029]")
_RUN, _SHORT_RUN = re.compile(" {3,}"), re.compile(" {2,}")


Edges = tuple[str, str] | None  # Those on the two sides of a gap; None at either end of the text.


class Gap(msgspec.Struct, gc=False):
    start: int
    end: int
    text: str
    edges: Edges


def outer_gaps(
    edit: WordEdit, before: Gap, after: Gap, left: Edges, right: Edges, spacing: Spacing
) -> tuple[str, str]:
    """What goes before the new words and after them, given the old gaps and the new edges there."""
    if not edit.words:
        return _choose(left, [before, after], spacing), ""
    if edit.start < edit.end:
        return _choose(left, [before], spacing), _choose(right, [after], spacing)
    # An insertion has one old gap, which may be a line break. It goes after words that cling to the left.
    if right is None or (left is not None and not spacing.gap(*left)):
        return _choose(left, _at_entity(before), spacing), _choose(right, [after], spacing)
    return _choose(left, [before], spacing), _choose(right, _at_entity(after), spacing)


def with_columns(
    edit: WordEdit, text: str, spans: list[tuple[int, int]], clings: bool
) -> tuple[str | None, ...]:
    """The edit's gaps, with each run of spaces that it covers put where the new column starts.

    An insertion that `clings` to the word before it stays in that word's column.
    """
    gaps, size = list(edit.gaps or [None] * (len(edit.words) + 1)), edit.end - edit.start
    for place in range(size + 1):
        if 0 < edit.start + place < len(spans):
            run = text[spans[edit.start + place - 1][1] : spans[edit.start + place][0]]
            index = len(edit.words) if clings and not size else _like_place(place, size, edit.words)
            if index is not None and gaps[index] is None and _column(text).fullmatch(run):
                gaps[index] = run
    return tuple(gaps)


def _like_place(place: int, size: int, words: tuple[str, ...]) -> int | None:
    if place == 0 or size == len(words):
        return place
    if place == size or not words:
        return len(words)
    # In help text, the first column holds options and capitals.
    first_plain = next((at for at, word in enumerate(words) if word.isalpha() and not word.isupper()), None)
    return len(words) if first_plain is None else first_plain or None


def keeps_layout(old: str, new: str, edit: WordEdit, text: str) -> bool:
    """Only an edit that gives all of its gaps may drop a run of spaces."""
    must_keep_runs = "  " in old and None in (edit.gaps or [None])
    if must_keep_runs and _column(text).findall(old) != _column(text).findall(new):
        return False
    return (old + new).isprintable() or _LAYOUT.findall(old) == _LAYOUT.findall(new)


def _column(text: str) -> re.Pattern[str]:
    """In prose, two spaces are mostly a slip of the engine."""
    return _SHORT_RUN if text.startswith(("  ", "-", " -")) else _RUN


def edges_at(index: int, word_shapes: list[Shape]) -> Edges:
    return (word_shapes[index - 1][1], word_shapes[index][0]) if 0 < index < len(word_shapes) else None


def gap_at(index: int, text: str, spans: list[tuple[int, int]], word_shapes: list[Shape]) -> Gap:
    start = spans[index - 1][1] if index else 0
    end = spans[index][0] if index < len(spans) else len(text)
    return Gap(start, end, text[start:end], edges_at(index, word_shapes))


def _choose(edges: Edges, old_gaps: list[Gap], spacing: Spacing) -> str:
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
        or (gap.text and gap.edges and _beside_entity(gap.edges, edges, spacing))
        or (gap.text and usual and gap.edges and spacing.gap(*gap.edges) == usual)
    ]
    if len(suitable) > 1:
        suitable.sort(key=lambda gap: (not _LAYOUT.search(gap), gap != usual))
    return suitable[0] if suitable else usual


def _at_entity(gap: Gap) -> list[Gap]:
    """An entity may stand for any character, so only the user's own gap tells how it is spaced."""
    return [gap] if gap.text == " " and gap.edges and "entity" in gap.edges else []


def _beside_entity(old: tuple[str, str], new: tuple[str, str], spacing: Spacing) -> bool:
    if old[0] == new[0] == "entity":
        return bool(spacing.gap("word", new[1]))
    return old[1] == new[1] == "entity" and bool(spacing.gap(new[0], "word"))
