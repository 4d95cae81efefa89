"""Changing a post-edited text again, while its edits stay spans of the MT."""

import re
from collections.abc import Callable, Sequence
from itertools import accumulate
from typing import NamedTuple

from msgspec.structs import replace

from apecore.editing.corrector import Segment
from apecore.editing.editor import Result
from apecore.editing.protection import Protection
from apecore.editing.rewrite import Edit
from apecore.glossary.passage import overlap
from apecore.text.edits import find_edits
from apecore.text.scripts import UNSPACED

_WORDS = re.compile(rf"\s*+(?:[^\W{UNSPACED}]++|.)|\s++", re.DOTALL)

Place = tuple[int, int]  # Of characters.


class Change(NamedTuple):
    """Where the MT and its post-edit differ. The two ends of a move have one group."""

    old: Place
    new: Place
    group: int


def changes(mt: str, text: str) -> list[Change]:
    """Words are compared with the space before them, so that no two texts match in spaces alone."""
    sides = _WORDS.findall(mt), _WORDS.findall(text)
    old, new = (list(accumulate(map(len, side), initial=0)) for side in sides)
    found, shift = [], 0
    for start, end, words, group, *_ in find_edits(*sides):
        first = start + shift
        found.append(Change((old[start], old[end]), (new[first], new[first + len(words)]), group))
        shift += len(words) - (end - start)
    return found


def rewritten(mt: str, result: Result, place: Place, new: str, stage: str | None) -> Result:
    """With `new` in that place of its text. Edits that it touches become one, of `stage` if given."""
    (start, end), text = place, result.text
    before, touched, after = list[Edit](), list[Edit](), list[Edit]()
    first, last, growth, shift = start, end, 0, 0
    for edit in result.edits:
        at, grown = edit.start + growth, len(edit.new) - len(edit.old)
        growth += grown
        if at + len(edit.new) < start:
            before.append(edit)
            shift = growth
        elif at > end:
            after.append(edit)
        else:
            touched.append(edit)
            first, last = min(first, at), max(last, at + len(edit.new))
    old_start = first - shift
    old = mt[old_start : last - shift - sum(len(edit.new) - len(edit.old) for edit in touched)]
    merged = text[first:start] + new + text[end:last]
    if old != merged:
        group = touched[0].group if touched else max((edit.group for edit in result.edits), default=-1) + 1
        name, confidence = (stage, 1.0) if stage else _origin(touched or result.edits)
        before.append(Edit(old_start, old_start + len(old), old, merged, name, confidence, group))
    return replace(result, text=text[:start] + new + text[end:], edits=before + after)


def _origin(edits: list[Edit]) -> tuple[str, float]:
    return (edits[0].stage, edits[0].confidence) if edits else ("", 1.0)


def restored(mt: str, result: Result, in_mt: Sequence[Place], in_text: Sequence[Place] = ()) -> Result:
    """With the MT's own words again in those places of the MT, and of the text."""
    found = changes(mt, result.text)
    groups = {
        group
        for old, new, group in found
        if any(overlap(old, place) for place in in_mt) or any(overlap(new, place) for place in in_text)
    }
    for old, new, group in reversed(found):
        if group in groups:
            result = rewritten(mt, result, new, mt[slice(*old)], None)
    return result


def untouched(mt: str, result: Result) -> Result:
    return replace(result, text=mt, edits=[])


# Whether a segment's text may go from the one to the other.
Permit = Callable[[Segment, str, str], bool]


def permit(protection: Protection | None) -> Permit:
    """The file's limits and protection bind the user's own word too."""

    def allows(segment: Segment, old: str, new: str) -> bool:
        if not new.strip() or (segment.limits and not segment.limits.allows(segment.mt, new)):
            return False
        tokenized = segment.tokenizers.target.tokenized
        return not protection or protection.allows(old, new, segment.src or None, tokenized)

    return allows
