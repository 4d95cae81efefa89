"""Edits to a segment's words: finding them, and applying them."""

from collections.abc import Iterable
from typing import NamedTuple

from rapidfuzz.distance import Indel

from apecore.storage.corpus import Words


class WordEdit(NamedTuple):
    """Replace `mt[start:end]` with `words`.

    The edits of a segment are sorted and never overlap. Those of one `group`, such as the two ends of a
    move, are taken or refused together, and have the same confidence.
    """

    start: int
    end: int
    words: tuple[str, ...]
    group: int
    confidence: float = 1.0
    stage: str = ""


def differences(old: Words, new: Words) -> list[tuple[int, int, int, int]]:
    """The `(old start, old end, new start, new end)` of each stretch that a shortest edit path changes."""
    stretches = []
    old_at = new_at = 0
    for old_start, new_start, size in Indel.editops(old, new).as_matching_blocks():
        if old_start > old_at or new_start > new_at:
            stretches.append((old_at, old_start, new_at, new_start))
        old_at, new_at = old_start + size, new_start + size
    return stretches


def find_edits(old: Words, new: Words, stage: str = "") -> list[WordEdit]:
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
        WordEdit(start, end, tuple(new[new_start:new_end]), group, 1.0, stage)
        for (start, end, new_start, new_end), group in zip(stretches, groups, strict=True)
    ]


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
