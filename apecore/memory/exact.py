"""Exact post-edits: finding the one for a segment, and giving it the segment's numbers and placeholders."""

import re
from collections import defaultdict
from collections.abc import Callable, Iterator

from apecore.editing.corrector import Segment
from apecore.editing.editor import Result
from apecore.editing.rewrite import Edit
from apecore.memory.store import PostEdit, digest
from apecore.memory.vetting import keeps_placeholders
from apecore.text.edits import differences
from apecore.text.placeholders import find_placeholders
from apecore.text.scripts import UNSPACED

STAGE = "memory"
NO_SOURCE = 0  # The key of every post-edit that has none.
# The kinds that may differ between two uses of one post-edit. Those with one mark stand in for each other.
SLOTS = dict.fromkeys(("argument", "numbered", "placeholder", "template"), "\0p")
SLOTS |= {kind: f"\0{kind}" for kind in ("number", "tag", "url", "email", "path")}
_PIECES = re.compile(rf"[^\W{UNSPACED}]+|\s+|.", re.DOTALL)
_DIGITS = re.compile(r"\d+")

Slot = tuple[int, str, str]  # Its start, kind and text.


def own_key(post_edit: PostEdit) -> int:
    return digest("src", post_edit.src) if post_edit.src else digest("mt", post_edit.mt)


def keys(side: str, text: str) -> Iterator[int]:
    """The key of the text itself, and then that of all texts that differ from it only in their slots."""
    yield digest(side, text)
    if slots := _slots(text):
        marks = [SLOTS[kind] + "/" * (each[:2] == "</") for _, kind, each in slots]
        yield digest(side, _filled(text, slots, marks))


def keys_of(post_edit: PostEdit) -> list[int]:
    """It is found by its source, and by its MT for those who have no source."""
    if post_edit.src:
        return [*keys("src", post_edit.src), *keys("mt", post_edit.mt)]
    return [*keys("mt", post_edit.mt), NO_SOURCE]


def recall(segment: Segment, find: Callable[[int], list[PostEdit]], by_mt: bool) -> Result | None:
    """`find(key)` gives the latest first. The segment's name decides among them, and then its MT."""
    context = context_of(segment.id)
    for side, text in (("src", segment.src), ("mt", segment.mt if by_mt or not segment.src else None)):
        for key in keys(side, text) if text else ():
            if not (found := find(key)):
                continue
            found.sort(key=lambda each: (not context or each.context != context, each.mt != segment.mt))
            for each in found:
                # The same MT of another source is another segment.
                if side == "mt" and each.src and segment.src:
                    continue
                pe = adapt(getattr(each, side), text or "", each.pe, segment.mt)
                if pe is not None and _may_stand(segment, each, pe):
                    return Result(pe, _spans(segment.mt, pe))
    return None


def context_of(name: str | int | None) -> str | None:
    """A number only says where a segment stands in its file."""
    return name if isinstance(name, str) and not name.isdecimal() else None


def adapt(old: str, new: str, pe: str, mt: str) -> str | None:
    """The post-edit of `old` with the slots of `new`, or None if it is unclear where one of them goes."""
    if old == new:
        return pe
    old_slots, new_slots, slots = _slots(old), _slots(new), _slots(pe)
    if len(old_slots) != len(new_slots):
        return None
    changes, places = defaultdict(list), defaultdict(list)
    for (_, kind, before), (_, _, after) in zip(old_slots, new_slots, strict=True):
        changes[_value(kind, before)].append((before, after))
    for index, (_, kind, text) in enumerate(slots):
        places[_value(kind, text)].append(index)
    texts = [text for _, _, text in slots]
    for value, pairs in changes.items():
        if all(before == after for before, after in pairs):
            continue
        if len(places[value]) != len(pairs):
            return None
        for index, (before, after) in zip(places[value], pairs, strict=True):
            kind = slots[index][1]
            # Only printf's arguments are sure to keep their order.
            if kind != "argument" and after != pairs[0][1]:
                return None
            texts[index] = _written(after, before, texts[index], mt) if kind == "number" else after
    return _filled(pe, slots, texts)


def _value(kind: str, text: str) -> str:
    return re.sub("[.,]", ".", text) if kind == "number" else text


def _written(number: str, old: str, old_in_pe: str, mt: str) -> str:
    """With the separators that the translator gave the old number or, where it had others, the MT's."""
    if _DIGITS.sub("", number) == _DIGITS.sub("", old):
        digits = iter(_DIGITS.findall(number))
        return _DIGITS.sub(lambda _: next(digits), old_in_pe)
    same = (text for _, kind, text in _slots(mt) if _value(kind, text) == _value("number", number))
    return next(same, number)


def _may_stand(segment: Segment, post_edit: PostEdit, pe: str) -> bool:
    if segment.limits and not segment.limits.allows(segment.mt, pe):
        return False
    # MT that was approved as it stood vouches for its own wording, but is no fix to carry to other segments.
    if post_edit.pe == post_edit.mt and pe not in (segment.mt, post_edit.pe):
        return False
    return not segment.src or segment.src == post_edit.src or keeps_placeholders(segment.src, pe)


def _slots(text: str) -> list[Slot]:
    slots, end = [], 0
    for kind, each in find_placeholders(text):
        start = text.find(each, end)
        end = start + len(each)
        if kind in SLOTS and each != "%%":
            slots.append((start, kind, each))
    return slots


def _filled(text: str, slots: list[Slot], texts: list[str]) -> str:
    pieces, position = [], 0
    for (start, _, old), new in zip(slots, texts, strict=True):
        pieces += [text[position:start], new]
        position = start + len(old)
    return "".join(pieces) + text[position:]


def _spans(mt: str, pe: str) -> list[Edit]:
    old, new = _PIECES.findall(mt), _PIECES.findall(pe)
    edits, position, passed = [], 0, 0
    for first, last, new_first, new_last in differences(old, new):
        start, was = position + sum(map(len, old[passed:first])), "".join(old[first:last])
        position, passed = start + len(was), last
        edits.append(Edit(start, position, was, "".join(new[new_first:new_last]), STAGE, 1.0, 0))
    return edits
