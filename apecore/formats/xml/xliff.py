"""XLIFF 1.2 and 2.x, with the Trados and memoQ dialects."""

from collections.abc import Iterator
from pathlib import Path

from apecore.formats.unit import ANNOTATED, EXACT_MATCH, LOCKED, Piece, Request
from apecore.formats.xml import xliff_marks as marks
from apecore.formats.xml.inline import Mark, is_deleted, make_unit, nothing_at, protected_spans, words_of
from apecore.formats.xml.tree import XML_LANG, Node, Placed, Window, splice
from apecore.formats.xml.xliff_limits import Profiles, has_limits, set_limits
from apecore.formats.xml.xliff_writing import Segment, make_record, with_target_language
from apecore.storage.lines import raw_blocks

# A segment's id within its unit, its source, its target, and the element that holds its state.
Part = tuple[str | None, Node | None, Node, Node | None]


def pieces(path: Path, request: Request) -> Iterator[Piece]:
    files: dict[int, int] = {}
    profiles: dict[int, Profiles] = {}

    def read_unit(unit: Node, ancestors: list[Node], window: Window) -> list[Placed]:
        file = ancestors[:2][-1]
        if unit.name == "profiles":
            profiles[file.start] = Profiles.read(unit)
            return []
        root, get = ancestors[0].attributes, file.attributes.get
        target = unit.first("target") or unit
        request.check_languages(
            path,
            get("source-language") or root.get("srcLang"),
            get("target-language") or root.get("trgLang") or target.attributes.get(XML_LANG),
        )
        elements = [*ancestors, unit]
        number = files.setdefault(file.start, len(files) + 1)
        found, tagged, is_limited = [], [], False
        for each, tags in _segments(elements, window, request.editing):
            segment = each.unit
            # Ids are unique only within a <file>, so those of the later files get its number.
            segment.id = segment.key if number == 1 else f"{number}:{segment.key}"
            segment.context = get("original") or get("id", "")
            found.append(each)
            tagged.append((segment, tags))
            if tags and unit.name == "unit":
                is_limited |= any(has_limits(mark.node) for mark in tags.values())
        if request.editing and found and (is_limited or any(map(has_limits, elements))):
            set_limits(tagged, elements, profiles.get(file.start, Profiles()))
        if request.marks and found:
            return [(unit.start, unit.end, make_record(unit, found, window, request.fill))]
        return [(each.target.start, each.target.end, each.unit) for each in found]

    blocks = raw_blocks(path)
    if request.fill and request.target_lang:
        blocks = with_target_language(blocks, request.target_lang)
    yield from splice(blocks, path, "xliff", ("trans-unit", "unit", "profiles"), read_unit)


def _segments(
    elements: list[Node], window: Window, editing: bool
) -> Iterator[tuple[Segment, dict[str, Mark]]]:
    """Each segment in the last of `elements`, and its inline tags."""
    unit = elements[-1]
    name = unit.attributes.get("id", "")
    parts = list(_version_2_parts(unit) if unit.name == "unit" else _version_1_parts(unit))
    locked = marks.untranslatable(elements) or (unit.name == "unit" and _has_open_span(unit))
    suggestions = marks.suggestions(unit)
    for part, source, target, holder in parts:
        offered = list(_offered(suggestions, part, source, len(parts) == 1)) if suggestions else []
        mt = (
            next((text for suggestion, text in offered if marks.is_mt(suggestion)), None) if offered else None
        )
        segment, tags = make_unit(
            name if part is None else f"{name}/{part}", source, target, mt, window, editing
        )
        segment.key = str(segment.id)
        marks.read_state(segment, unit, holder)
        if locked:
            segment.settled = LOCKED
        elif (
            offered
            and not segment.settled
            and any(
                marks.is_exact(suggestion) and words_of(text) == words_of(target)
                for suggestion, text in offered
            )
        ):
            segment.settled = EXACT_MATCH
        elif offered and not segment.settled and any(marks.is_ours(each) for each, _ in offered):
            segment.settled = ANNOTATED
        yield Segment(segment, part, source, target, holder), tags


def _has_open_span(node: Node) -> bool:
    """Whether protected text runs on past its segment or element, so that no one tag can stand for it."""
    children = [child for child in node.children if isinstance(child, Node)]
    has_span = any(child.name == "sm" for child in children)
    return (has_span and None in protected_spans(node).values()) or any(map(_has_open_span, children))


def _version_1_parts(unit: Node) -> Iterator[Part]:
    source, target = unit.first("source"), unit.first("target")
    targets = _marked_segments(target)
    if not targets:
        yield None, source, target or nothing_at(unit.end), None
        return
    sources = dict(_marked_segments(unit.first("seg-source")))
    definitions = {node.attributes.get("id"): node for node in unit.below("seg")}
    for mid, marker in targets:
        # Trados writes the id of a split segment as "1 a", and its marker as "1_x0020_a".
        definition = definitions.get(mid.replace("_x0020_", " ")) or definitions.get(mid)
        yield mid, sources.get(mid) or (source if len(targets) == 1 else None), marker, definition


def _marked_segments(node: Node | None) -> list[tuple[str, Node]]:
    found = []
    for marker in node.below("mrk") if node else ():
        if marker.attributes.get("mtype") == "seg":
            found.append((marker.attributes.get("mid", ""), marker))
        elif not is_deleted(marker):
            found += _marked_segments(marker)
    return found


def _version_2_parts(unit: Node) -> Iterator[Part]:
    for number, segment in enumerate(unit.all("segment"), 1):
        target = segment.first("target") or nothing_at(segment.end)
        name = segment.attributes.get("id", str(number)).removeprefix(marks.OUR_ID)
        yield name, segment.first("source"), target, segment


def _offered(
    suggestions: list[Node], part: str | None, source: Node | None, alone: bool
) -> Iterator[tuple[Node, Node]]:
    """The suggestions that translate this very segment, each with its text."""
    for suggestion in suggestions:
        text, its_source = suggestion.first("target"), suggestion.first("source")
        is_ours = marks.is_ours(suggestion)
        if text is None or not (is_ours or words_of(text)):
            continue
        # Two segments of a unit may have one source.
        reference = suggestion.attributes.get("ref") if is_ours else None
        if reference and reference[1:].removeprefix(marks.OUR_ID) != part:
            continue
        if marker := dict(_marked_segments(text)).get(part or ""):
            yield suggestion, marker
        elif "mid" in suggestion.attributes and part is not None:
            if suggestion.attributes["mid"] == part:
                yield suggestion, text
        elif words_of(its_source) == words_of(source) if its_source and source else alone:
            yield suggestion, text
