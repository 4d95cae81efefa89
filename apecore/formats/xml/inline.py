"""The inline elements of XLIFF and TMX, shown in a segment's text as `<g1>`, `</g1>` and `<x2/>`."""

import re
from collections.abc import Iterator, Sequence
from functools import partial
from typing import NamedTuple

import msgspec

from apecore.formats.unit import Unit, Unwritable
from apecore.formats.xml.escaping import escape_like
from apecore.formats.xml.tree import COMMENT, Node, Window

TAG = re.compile(r"(</?g\d+>|<x\d+/>)")
WRAPPERS = {"g", "pc", "hi", "mrk"}
# Pairs of elements that stand for a start tag and its end tag.
OPENER_OF = {"ept": "bpt", "ex": "bx", "ec": "sc"}
# Which part of an element a tag stands for. A span is protected text between an <sm> and its <em>.
START, END, WHOLE, SPAN = range(4)
DELETED = {"x-sdl-deleted", "x-sdl-feedback-deleted", "x-mq-tc-del"}


class Mark(NamedTuple):
    node: Node
    part: int


class Shown(msgspec.Struct, gc=False):
    text: str
    marks: dict[str, Mark]


def make_unit(
    name: str | int, source: Node | None, target: Node, mt: Node | None, window: Window, editing: bool
) -> tuple[Unit, dict[str, Mark]]:
    """The unit, and what the tags of its source and target stand for."""
    shown_source, shown_target, shown_mt = _show([source, target, mt], editing)
    unit = Unit(
        name,
        shown_source.text if source else None,
        shown_target.text,
        window.raw(target.start, target.end),
        partial(_render, window, target, shown_target, source, shown_source),
        shown_mt.text if mt else None,
    )
    return unit, shown_source.marks | shown_target.marks


def nothing_at(offset: int) -> Node:
    """Stands for a missing target."""
    return Node("target", {}, [], offset, offset)


def is_deleted(node: Node) -> bool:
    """Whether it holds text that a tracked change took out."""
    return node.attributes.get("mtype") in DELETED or node.attributes.get("MQXliff tctype") == "del"


def protected_spans(node: Node) -> dict[Node, Node | None]:
    """Each <sm translate="no"/> among the children, and its <em/> if that is among them too."""
    ends = {end.attributes.get("startRef"): end for end in node.all("em")}
    starts = [start for start in node.all("sm") if start.attributes.get("translate") == "no"]
    return {start: ends.get(start.attributes.get("id")) for start in starts}


def words_of(node: Node) -> str:
    """The text without its tags and spaces, for telling whether two elements say the same."""
    return "".join("".join(part for part in _flatten(node, False) if isinstance(part, str)).split())


_NOTHING = Shown("", {})


def _show(nodes: Sequence[Node | None], editing: bool) -> list[Shown]:
    """Show the sides of a segment, with the same number for the same element in each."""
    try:
        return [Shown("".join(node.children), {}) if node else _NOTHING for node in nodes]  # type: ignore[arg-type]
    except TypeError:
        pass  # The quick way is for segments of text alone.
    sides = [list(_flatten(node, editing)) if node else [] for node in nodes]
    # Numbers that the text itself uses in something like a tag are passed over, so the two never mix.
    literal = "".join([part for parts in sides for part in parts if isinstance(part, str)])
    numbers: dict[object, int] = {tag: int(tag.strip("</gx>")[:9]) for tag in TAG.findall(literal)}
    return [_number(parts, numbers) for parts in sides]


def _flatten(node: Node, editing: bool) -> Iterator[str | Mark]:
    """Comments and tracked changes must survive editing, but are no part of a text to learn from."""
    children, spans = iter(node.children), None
    for child in children:
        if isinstance(child, str):
            yield child
            continue
        if child.name == "sm":
            spans = protected_spans(node) if spans is None else spans
            if (end := spans.get(child)) and end.start > child.start:
                held = [*iter(children.__next__, end), end]
                yield Mark(Node("sm", child.attributes, held, child.start, end.start), SPAN)
                continue
        kind = child.attributes.get("mtype")
        protected = kind == "protected" or child.attributes.get("translate") == "no"
        hidden = child.name == COMMENT or is_deleted(child)
        if not editing and not protected and child.name in ("mrk", "sm", "em", COMMENT):
            yield from () if hidden else _flatten(child, editing)
        elif child.name in WRAPPERS and child.children and not protected and not hidden:
            yield Mark(child, START)
            yield from _flatten(child, editing)
            yield Mark(child, END)
        else:
            yield Mark(child, WHOLE)


def _number(parts: list[str | Mark], numbers: dict[object, int]) -> Shown:
    openers = _pair([part for part in parts if isinstance(part, Mark)])
    paired = set(openers.values())
    taken = set(numbers.values())
    number = 0
    seen: dict[object, int] = {}
    assigned: dict[Mark, int] = {}
    text, marks = [], {}
    for part in parts:
        if isinstance(part, str):
            text.append(part)
            continue
        if part in openers:
            tag = f"</g{assigned[openers[part]]}>"
        else:
            node = part.node
            identity = (node.name, node.attributes.get("x") or node.attributes.get("id") or _code(part))
            seen[identity] = seen.get(identity, 0) + 1
            key = (identity, seen[identity])
            if key not in numbers:
                number += 1
                while number in taken:
                    number += 1
                numbers[key] = number
            assigned[part] = numbers[key]
            tag = f"<g{numbers[key]}>" if part in paired else f"<x{numbers[key]}/>"
        text.append(tag)
        marks[tag] = part
    return Shown("".join(text), marks)


def _code(mark: Mark) -> str:
    return mark.node.text() if mark.part == WHOLE else ""


def _pair(marks: list[Mark]) -> dict[Mark, Mark]:
    """The opening mark of each closing one, where the segment has both."""
    openers = {}
    waiting: dict[tuple[str, str | None], Mark] = {}
    for mark in marks:
        name, get = mark.node.name, mark.node.attributes.get
        link = get("i") or get("rid") or get("startRef") or get("id")
        if mark.part == END:
            openers[mark] = Mark(mark.node, START)
        elif name not in OPENER_OF:
            waiting[name, link] = mark
        elif opener := waiting.pop((OPENER_OF[name], link), None):
            openers[mark] = opener
    return openers


def _render(window: Window, target: Node, old: Shown, source: Node | None, src: Shown, text: str) -> bytes:
    """The target's start tag, if it has one, and `text` as its content."""
    parts = TAG.split(text)
    tags = parts[1::2]
    markup = _markup(window, target, old.marks)
    if sorted(tags) != sorted(TAG.findall(old.text)):
        # Missing tags may come from the source, except TMX's pairs, whose numbers belong to one language.
        missing = {tag: mark for tag, mark in src.marks.items() if tag not in markup}
        if (
            not source
            or sorted(tags) != sorted(TAG.findall(src.text))
            or not markup.keys() <= src.marks.keys()
            or any("i" in mark.node.attributes for mark in missing.values())
        ):
            raise Unwritable("edit would drop or invent inline tags")
        markup |= _markup(window, source, missing)
    order = [tag for tag in tags if tag in markup]
    if order != list(old.marks) and not _nested(order):
        raise Unwritable("edit would leave inline tags badly nested")
    opening = window.tag(target.start, target.end) if target.end > target.start else ""
    escape = escape_like(window.markup(target.start, target.end)[len(opening) :], window.encoding)
    return window.encode(opening + "".join([markup.get(part) or escape(part) for part in parts]))


def _markup(window: Window, parent: Node, marks: dict[str, Mark]) -> dict[str, str]:
    """How the file spells each of the tags."""
    spelled = {}
    for tag, (node, part) in marks.items():
        opening = window.tag(node.start, parent.end)
        if part == SPAN:
            end = node.all("em")[-1]
            spelled[tag] = (
                window.markup(node.start, end.start) + _markup(window, parent, {tag: Mark(end, WHOLE)})[tag]
            )
        elif part == START or node.name == COMMENT or opening.endswith("/>"):
            spelled[tag] = opening
        else:
            content = window.markup(node.start, node.end) if part == WHOLE else ""
            spelled[tag] = content + window.tag(node.end, parent.end)
    return spelled


def _nested(tags: list[str]) -> bool:
    expected = []
    for tag in tags:
        if tag.startswith("<g"):
            expected.append(f"</{tag[1:]}")
        elif tag.startswith("</") and (not expected or expected.pop() != tag):
            return False
    return not expected
