"""Writing an XLIFF unit whose targets were filled or annotated."""

import re
from collections.abc import Iterator
from functools import partial
from typing import NamedTuple
from xml.sax.saxutils import escape, quoteattr

from apecore.formats.notes import UNCHANGED
from apecore.formats.unit import UNTRANSLATED, Record, Unit
from apecore.formats.xml.inline import words_of
from apecore.formats.xml.splicing import ATTRIBUTE, Splices, name_of, prefix_of, with_attributes
from apecore.formats.xml.tree import UTF_16_STARTS, Node, Window
from apecore.formats.xml.xliff_marks import MEMOQ, OUR_ID, OUR_ORIGIN

MATCHES = 'xmlns:mtc="urn:oasis:names:tc:xliff:matches:2.0"'
UNREVIEWED: dict[str, str | None] = {"state": "needs-review-translation", "state-qualifier": "mt-suggestion"}
# The states under which a copy of the source only holds the place of a translation.
NOT_STARTED = ("new", "needs-translation", "initial")


class Segment(NamedTuple):
    unit: Unit
    # Its id within the unit, and the <segment> or <sdl:seg> that holds its state.
    part: str | None
    source: Node | None
    target: Node
    holder: Node | None

    @property
    def has_target(self) -> bool:
        return self.target.end > self.target.start

    @property
    def is_mt(self) -> bool:
        """Not if it came from a memory, or if the file keeps another MT: then it is an earlier version."""
        unit = self.unit
        return bool(unit.filled) or (not unit.from_memory and unit.mt in (None, unit.target))


def make_record(node: Node, segments: list[Segment], window: Window, fill: bool) -> Record:
    for unit, part, source, target, holder in segments if fill else ():
        if unit.target == unit.src and (holder or target).attributes.get("state") in NOT_STARTED:
            unit.target = ""
        # Trados takes only targets that it has laid out itself.
        has_no_place = not source or not words_of(source) or (part is None and node.first("seg-defs"))
        if has_no_place and not unit.target.strip():
            unit.settled = unit.settled or UNTRANSLATED
    write = partial(_write, node, segments, window)
    return Record([each.unit for each in segments], node.end - node.start, write)


def with_target_language(blocks: Iterator[bytes], language: str) -> Iterator[bytes]:
    """XLIFF 2 must declare one as soon as it has a target."""
    first = next(blocks, b"")
    encoding = UTF_16_STARTS.get(first[:2], "latin-1")
    text = first.decode(encoding, "replace")
    root = re.search(r"<(?:\w+:)?xliff\s[^<>]*\bsrcLang\b[^<>]*(?=>)", text)
    if root and "trgLang" not in root[0]:
        code = re.split("[.@]", language)[0].replace("_", "-")
        at = len(text[: root.end()].encode(encoding))
        first = first[:at] + f' trgLang="{code}"'.encode(encoding) + first[at:]
    yield from filter(None, [first])
    yield from blocks


def _write(node: Node, segments: list[Segment], window: Window) -> bytes:
    splices = Splices(window, node)
    for segment in segments:
        if segment.unit.new is not None:
            _write_target(splices, segment)
    if node.name == "unit":
        _mark_version_2(splices, segments)
    else:
        _mark_version_1(splices, segments)
    return splices.result()


def _write_target(splices: Splices, segment: Segment) -> None:
    unit, _, source, target, holder = segment
    if segment.has_target:
        opening, start, end = splices.opening(target), target.start, splices.after(target)
        indent = ""
    else:
        assert source
        opening = f"<{prefix_of(splices.opening(source))}target>"
        start = end = splices.after(splices.parent.first("seg-source") or source)
        indent = splices.indent(source)
    if unit.filled and source:
        values: dict[str, str | None] = dict(_inherited(splices, source, target))
        is_standard = target.name == "target" and not holder and not _memoq_status(splices)
        opening = with_attributes(opening, values | (UNREVIEWED if is_standard else {}))
    opening = re.sub("/>$", ">", opening)
    splices.replace(
        start, end, f"{indent}{opening}{_markup(splices, segment, unit.raw)}</{name_of(opening)}>"
    )


def _mark_version_1(splices: Splices, segments: list[Segment]) -> None:
    node, prefix = splices.parent, prefix_of(splices.opening(splices.parent))
    target = node.first("target")
    filled = [each for each in segments if each.unit.filled]
    if filled and (status := _memoq_status(splices)):
        splices.set_attributes(node, **{status: "MachineTranslated"})
    elif target and any(each.target is not target and not each.holder for each in filled):
        splices.set_attributes(target, **UNREVIEWED)
    for holder in filter(None, (each.holder for each in filled)):
        splices.set_attributes(holder, conf="Draft", origin="mt", percent=None)
    last = target or node.first("seg-source") or node.first("source")
    for segment in segments:
        if last and (note := segment.unit.note):
            kind = f'origin="MT ({OUR_ORIGIN})"'
            qualifier = ' state-qualifier="mt-suggestion"'
            if not segment.is_mt:
                kind, qualifier = f'origin="{OUR_ORIGIN}" alttranstype="previous-version"', ""
            mid = "" if segment.part is None else f" mid={quoteattr(segment.part)}"
            splices.insert(
                splices.after(last),
                f"{splices.indent(last)}<{prefix}alt-trans {kind}{mid}{_context(splices, segment, last)}>"
                + _pair(splices, segment, qualifier)
                + (f"<{prefix}note>{escape(note)}</{prefix}note>" if note != UNCHANGED else "")
                + f"</{prefix}alt-trans>",
            )


def _mark_version_2(splices: Splices, segments: list[Segment]) -> None:
    node, prefix = splices.parent, prefix_of(splices.opening(splices.parent))
    held = node.first("matches")
    matches, notes = [], []
    for segment in segments:
        unit, holder = segment.unit, segment.holder
        assert holder
        values: dict[str, str | None] = {"state": "initial", "subState": None} if unit.filled else {}
        if unit.note:
            name = holder.attributes.get("id") or values.setdefault("id", f"{OUR_ID}{segment.part}")
            pair = _pair(splices, segment, _context(splices, segment, holder))
            # <matches> may have made its own namespace the default.
            core = f' xmlns="{node.full_name.rpartition(" ")[0]}"' if held and not prefix else ""
            matches.append(
                f"<mtc:match {MATCHES}{core} ref={quoteattr(f'#{name}')} "
                f'type="{"mt" if segment.is_mt else "other"}" origin="{OUR_ORIGIN}">'
                f"{_original_data(splices, pair)}{pair}</mtc:match>"
            )
        if unit.note and unit.note != UNCHANGED:
            note = f"Segment {segment.part}: {unit.note}" if len(segments) > 1 else unit.note
            notes.append(f'<{prefix}note category="{OUR_ORIGIN}">{escape(note)}</{prefix}note>')
        if values:
            splices.set_attributes(holder, **values)
    if not held:
        matches = [match.replace(f" {MATCHES}", "", 1) for match in matches]
    _add(splices, held, f"<mtc:matches {MATCHES}>", matches, ("notes", "originalData"))
    _add(splices, node.first("notes"), f"<{prefix}notes>", notes, ("originalData",))


def _add(
    splices: Splices, parent: Node | None, opening: str, children: list[str], before: tuple[str, ...]
) -> None:
    """Add to `parent` or, if the unit has none, make one."""
    if not children:
        return
    if parent and splices.content(parent):
        splices.insert(parent.end, "".join(children))
        return
    markup = "".join([opening, *children, f"</{name_of(opening)}>"])
    if parent:
        splices.replace(parent.start, splices.after(parent), markup)
    else:
        names = (*before, "segment", "ignorable")
        first = next(
            each for each in splices.parent.children if isinstance(each, Node) and each.name in names
        )
        splices.insert(first.start, markup + splices.indent(first))


def _pair(splices: Splices, segment: Segment, attributes: str) -> str:
    """A copy of the source, and the target as the model got it."""
    prefix, (unit, _, source, target, _) = prefix_of(splices.opening(splices.parent)), segment
    before = _markup(splices, segment, unit.render(unit.filled)) if unit.filled else splices.content(target)
    pair = f"<{prefix}target{attributes}>{before}</{prefix}target>"
    if source is None:
        return pair
    shared = attributes if splices.parent.name == "unit" else ""
    return f"<{prefix}source{shared}>{splices.content(source)}</{prefix}source>{pair}"


def _markup(splices: Splices, segment: Segment, rendered: bytes) -> str:
    opening = splices.opening(segment.target) if segment.has_target else ""
    return rendered.decode(splices.window.encoding)[len(opening) :]


def _context(splices: Splices, segment: Segment, parent: Node) -> str:
    values = _inherited(splices, parent, segment.source, segment.target)
    return "".join([f' {name}="{value}"' for name, value in values.items()])


def _inherited(splices: Splices, *nodes: Node | None) -> dict[str, str]:
    """The attributes that a copy of their content needs around it."""
    openings = [splices.opening(node) for node in nodes if node and node.end > node.start]
    found = (match for opening in openings for match in ATTRIBUTE.findall(opening))
    return {name: value[1:-1] for name, value in found if name.startswith(("xmlns:", "xml:space"))}


def _original_data(splices: Splices, markup: str) -> str:
    """A match has to carry the codes that its inline elements refer to."""
    original = splices.parent.first("originalData")
    used = {name for _, name in re.findall(r"""\sdataRef\w*\s*=\s*(["'])(.*?)\1""", markup)}
    codes = [each for each in original.all("data") if each.attributes.get("id") in used] if original else []
    if not original or not codes:
        return ""
    opening = splices.opening(original)
    copies = [splices.window.markup(each.start, splices.after(each)) for each in codes]
    return "".join([opening, *copies, f"</{name_of(opening)}>"])


def _memoq_status(splices: Splices) -> str | None:
    """The attribute's name, with the prefix that the file gives it."""
    if MEMOQ + "status" not in splices.parent.attributes:
        return None
    names = (name for name, _ in ATTRIBUTE.findall(splices.opening(splices.parent)))
    return next(name for name in names if name.endswith(":status"))
