"""TMX translation memories. They mark no segment as locked or unreviewed, and keep no MT."""

from collections.abc import Iterator
from pathlib import Path

from apecore.errors import UserError
from apecore.formats.streams import raw_blocks
from apecore.formats.unit import Piece, Request, closest_language
from apecore.formats.xml.inline import make_segment, nothing_at
from apecore.formats.xml.tree import XML_LANG, Node, Placed, Window, splice


def pieces(path: Path, request: Request) -> Iterator[Piece]:
    memory = _Memory(path, request)
    yield from splice(raw_blocks(path), path, "tmx", ("header", "tu"), memory.read_unit)
    found = sorted({code for codes in memory.choices for code in codes})
    # A memory in the target language alone has no source to be wrong.
    for language in (request.target_lang, request.source_lang)[: len(found)]:
        if language and closest_language(found, language) is None:
            raise UserError(f"{path} has text in {', '.join(found)}, but none in {language}.")


class _Memory:
    def __init__(self, path: Path, request: Request) -> None:
        self.path, self.request = path, request
        self.source_lang, self.target_lang = request.source_lang, request.target_lang
        self.count = 0
        self.original: str | None = None
        # For each list of languages that a unit has had, the places of its source and target.
        self.choices: dict[tuple[str, ...], tuple[int | None, int | None]] = {}

    def read_unit(self, unit: Node, _ancestors: list[Node], window: Window) -> list[Placed]:
        if unit.name == "header":
            declared = unit.attributes.get("srclang", "*all*")
            if declared != "*all*":
                self.read_source_language(declared)
            return []
        self.count += 1
        variants = unit.all("tuv")
        codes = tuple([tuv.attributes.get(XML_LANG) or tuv.attributes.get("lang", "") for tuv in variants])
        if codes not in self.choices:
            self.choices[codes] = self.choose(codes)
        source_at, target_at = self.choices[codes]
        source = None if source_at is None else variants[source_at].first("seg")
        target = None if target_at is None else variants[target_at].first("seg")
        name = unit.attributes.get("tuid", self.count)
        return [
            make_segment(name, source, target or nothing_at(unit.end), None, window, self.request.editing)
        ]

    def read_source_language(self, declared: str) -> None:
        # A memory of the opposite direction will do to train on, but its sources must not be edited.
        if self.request.editing and closest_language([declared], self.target_lang or "") is not None:
            self.request.check_languages(self.path, declared, None)
            self.original = declared.lower()
        self.source_lang = self.source_lang or declared

    def choose(self, codes: tuple[str, ...]) -> tuple[int | None, int | None]:
        translations = ["" if code.lower() == self.original else code for code in codes]
        target = closest_language(translations, self.target_lang) if self.target_lang else None
        rest = ["" if index == target else code for index, code in enumerate(codes)]
        source = closest_language(rest, self.source_lang) if self.source_lang else None
        others = [index for index in range(len(codes)) if index not in (source, target)]
        if not self.target_lang and others:
            self.target_lang = codes[others[0]]
            target = others[0]
            if len(others) > 1:
                raise UserError(f"{self.path} has text in {', '.join(codes)}. Choose with --target-lang.")
        elif source is None and not self.request.source_lang and others:
            source = others[0]
        return source, target
