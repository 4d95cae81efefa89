"""Edits to a segment's words: finding them, and applying them."""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

from rapidfuzz.distance import Indel

from apecore.storage.corpus import Words
from apecore.text.tokens import gaps_around


class WordEdit(NamedTuple):
    """Replace `mt[start:end]` with `words`.

    The edits of a segment are sorted and never overlap. Those of one `group`, such as the two ends of a
    move, are taken or refused together, and have the same confidence.

    `gaps` may give the white space before each new word and after the last; where it is empty or None, the
    usual spacing decides. So an edit with no words on either side, and one gap, is of spacing alone.
    """

    start: int
    end: int
    words: tuple[str, ...]
    group: int
    confidence: float = 1.0
    stage: str = ""
    gaps: tuple[str | None, ...] = ()


def differences(old: Words, new: Words) -> list[tuple[int, int, int, int]]:
    """The `(old start, old end, new start, new end)` of each stretch that a shortest edit path changes."""
    stretches = []
    old_at = new_at = 0
    for old_start, new_start, size in Indel.editops(old, new).as_matching_blocks():
        if old_start > old_at or new_start > new_at:
            stretches.append((old_at, old_start, new_at, new_start))
        old_at, new_at = old_start + size, new_start + size
    return stretches


def kept_gaps(old: Words, new: Words) -> Iterator[tuple[int, int]]:
    """The place in `old` and in `new` of each word that stays, and follows a word that stays."""
    for old_start, new_start, size in Indel.editops(old, new).as_matching_blocks():
        yield from zip(
            range(old_start + 1, old_start + size), range(new_start + 1, new_start + size), strict=True
        )


def find_edits(old: Words, new: Words) -> list[WordEdit]:
    """The edits that turn `old` into `new`. One that inserts what another deletes joins its group."""
    if old == new:
        return []
    stretches = differences(old, new)
    groups = list(range(len(stretches)))
    if len(stretches) > 1:
        deleted_by = {
            word: index for index, (start, end, _, _) in enumerate(stretches) for word in old[start:end]
        }
        for index, (_, _, start, end) in enumerate(stretches):
            for word in new[start:end]:
                kept, merged = sorted((groups[index], groups[deleted_by.get(word, index)]))
                if kept != merged:
                    groups = [kept if group == merged else group for group in groups]
    return [
        WordEdit(start, end, tuple(new[new_start:new_end]), group)
        for (start, end, new_start, new_end), group in zip(stretches, groups, strict=True)
    ]


def text_edits(old_text: str, old: Words, new_text: str, new: Words) -> list[WordEdit]:
    """`find_edits` with the spacing of `new_text`, and edits of spacing alone between the words that stay."""
    old_gaps, new_gaps = gaps_around(old, old_text), gaps_around(new, new_text)
    found = {edit.start: edit for edit in find_edits(old, new)}
    edits, position, shift = [], 0, 0
    while position <= len(old):
        edit = found.get(position, WordEdit(position, position, (), len(found) + position))
        gaps = new_gaps[position + shift : position + shift + len(edit.words) + 1]
        if position in found or (0 < position < len(old) and gaps[0] != old_gaps[position]):
            edits.append(edit._replace(gaps=tuple(gaps)))
        position, shift = edit.end + 1, shift + len(edit.words) - (edit.end - edit.start)
    return edits


def group_edits(edits: Iterable[WordEdit]) -> list[list[WordEdit]]:
    groups: dict[int, list[WordEdit]] = {}
    for edit in edits:
        groups.setdefault(edit.group, []).append(edit)
    return list(groups.values())


def apply_edits(words: Words, edits: Iterable[WordEdit]) -> Words:
    result: Words = []
    position = 0
    for edit in edits:
        result += words[position : edit.start]
        result += edit.words
        position = edit.end
    return result + words[position:]
