"""The length limits of XLIFF: 1.2's attributes, memoQ's, and 2.x's Size and Length Restriction module.

A limit that cannot be measured here, such as one in pixels or on a whole group, becomes 0: no text grows.
"""

from collections.abc import Sequence
from typing import NamedTuple

from msgspec.structs import replace

from apecore.formats.unit import Unit
from apecore.formats.xml.inline import END, SPAN, WHOLE, Mark, is_deleted
from apecore.formats.xml.tree import Node
from apecore.formats.xml.xliff_marks import MEMOQ
from apecore.text.limits import Limits

SLR = "urn:oasis:names:tc:xliff:sizerestriction:2.0 "
SIZE, STORAGE = SLR + "sizeRestriction", SLR + "storageRestriction"
ATTRIBUTES = frozenset(("maxwidth", "maxbytes", MEMOQ + "maxlengthchars", SIZE, STORAGE))
ENCODINGS = {"xliff:utf8": "utf-8", "xliff:utf16": "utf-16-le", "xliff:utf32": "utf-32-le"}


class Profiles(NamedTuple):
    """How a file measures text. `encoding` is None, and `codepoints` false, where that is its own secret."""

    codepoints: bool = True
    encoding: str | None = "utf-8"
    form: str = ""

    @classmethod
    def read(cls, node: Node) -> Profiles:
        forms = (node.first("normalization") or node).attributes
        return cls(
            node.attributes.get("generalProfile", "") in ("", "xliff:codepoints"),
            ENCODINGS.get(node.attributes.get("storageProfile") or "xliff:utf8"),
            forms.get("general") or forms.get("storage", ""),
        )


def has_limits(node: Node) -> bool:
    return not ATTRIBUTES.isdisjoint(node.attributes)


def set_limits(
    units: Sequence[tuple[Unit, dict[str, Mark]]], elements: Sequence[Node], profiles: Profiles
) -> None:
    """Limit the segments of the last of `elements`, each of which comes with its inline tags."""
    holder = elements[-1]
    outer = [node.attributes for node in elements[:-1]]
    # In 1.2, a group's attributes are its units' defaults. In 2.x, they bind the sum of its units.
    attributes = {name: value for each in outer for name, value in each.items()} | holder.attributes
    attributes |= {name: "0" for each in outer for name in (SIZE, STORAGE) if _most(each.get(name))}
    maxima = _maxima(attributes, profiles)
    own = [_measure(marks, profiles) for _, marks in units]
    sizes = [limits.size(unit.target) for limits, (unit, _) in zip(own, units, strict=True)]
    # The text between the segments counts too.
    between = own[0].size(_between(holder))
    spare = [
        None if most is None else (most - sum(column)) // len(units)
        for most, *column in zip(maxima, between, *sizes, strict=True)
    ]
    for (unit, _), limits, size in zip(units, own, sizes, strict=True):
        # Each segment gets an equal share of the room, so that no edit depends on another's.
        characters, stored = (
            None if room is None else max(0, now + room) for now, room in zip(size, spare, strict=True)
        )
        if characters is not None or stored is not None or limits.spans:
            unit.limits = replace(limits, characters=characters, bytes=stored)


def _most(value: str | None) -> int | None:
    """The maximum of `40` or `10,40`. `*` and memoQ's `-1` are none."""
    most = (value or "").rpartition(",")[2].strip().partition(".")[0]
    return int(most) if most.isdecimal() and len(most) < 10 else None


def _maxima(attributes: dict[str, str], profiles: Profiles) -> tuple[int | None, int | None]:
    width, stored, memoq, size, storage = (
        _most(attributes.get(name))
        for name in ("maxwidth", "maxbytes", MEMOQ + "maxlengthchars", SIZE, STORAGE)
    )
    unit = attributes.get("size-unit", "pixel")
    if not profiles.codepoints and attributes.get(SIZE, "*") != "*":
        size = 0
    if unit not in ("char", "glyph", "byte"):
        width = width and 0
    characters = [memoq or None, size, None if unit == "byte" else width]
    in_bytes = [stored, storage if profiles.encoding else storage and 0, width if unit == "byte" else None]
    most = [
        min((each for each in limits if each is not None), default=None) for limits in (characters, in_bytes)
    ]
    return most[0], most[1]


def _measure(marks: dict[str, Mark], profiles: Profiles) -> Limits:
    """No limits but those of inline elements, and what each tag counts for."""
    encoding = profiles.encoding or "utf-8"
    tags = []
    for tag, (node, part) in marks.items():
        get = (node.attributes if part != END else {}).get
        # A code is stored, but shows only as its equivalent text. Protected text is both.
        held = node.text() if part in (WHOLE, SPAN) and not is_deleted(node) else ""
        shown = held if node.name in ("mrk", "sm") else get("equiv-text", "")
        characters, stored = _most(get(SLR + "sizeInfo")), _most(get(SLR + "equivStorage"))
        tags.append((tag, characters or len(shown), stored or len((held or shown).encode(encoding))))
    plain = Limits(encoding=encoding, tags=tuple(tags))
    if profiles.form in ("nfc", "nfd"):
        plain = replace(plain, form=profiles.form.upper())
    spans = [
        (tag, f"</{tag[1:]}", replace(plain, characters=most[0], bytes=most[1]))
        for tag, (node, _) in marks.items()
        if tag.startswith("<g") and (most := _maxima(node.attributes, profiles)) != (None, None)
    ]
    return replace(plain, spans=tuple(spans))


def _between(unit: Node) -> str:
    ignorable = [node.first("target") or node.first("source") or node for node in unit.all("ignorable")]
    target = unit.first("target")
    segmented = target and any(node.attributes.get("mtype") == "seg" for node in target.all("mrk"))
    gaps = [child for child in target.children if isinstance(child, str)] if target and segmented else []
    return "".join([node.text() for node in ignorable] + gaps)
