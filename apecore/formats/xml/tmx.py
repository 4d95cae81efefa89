"""TMX translation memories. They mark no segment as locked or unreviewed, and keep no MT."""

from collections.abc import Iterator
from pathlib import Path

from apecore.errors import UserError
from apecore.formats.unit import OTHER_VARIANT, Piece, Request
from apecore.formats.xml.inline import make_unit, nothing_at
from apecore.formats.xml.tree import XML_LANG, Node, Placed, Window, elements, splice
from apecore.languages import base_language, closest_language, same_code, same_language
from apecore.storage.lines import raw_blocks


def pieces(path: Path, request: Request) -> Iterator[Piece]:
    memory = _Memory(path, request)
    yield from splice(raw_blocks(path), path, "tmx", ("header", "tu"), memory.read_unit)
    found = sorted({code for codes in memory.choices for code in codes})
    # A memory in the target language alone has no source to be wrong.
    for language in (request.target_lang, request.source_lang)[: len(found)]:
        if language and closest_language(found, language) is None:
            raise UserError(f"{path} has text in {', '.join(found)}, but none in {language}.")


def _codes(variants: list[Node]) -> tuple[str, ...]:
    return tuple([tuv.attributes.get(XML_LANG) or tuv.attributes.get("lang", "") for tuv in variants])


class _Memory:
    def __init__(self, path: Path, request: Request) -> None:
        self.path, self.request = path, request
        self.source_lang, self.target_lang = request.source_lang, request.target_lang
        self.count = 0
        self.original: str | None = None
        # The one code of the target language that is read in this file.
        self.variant: str | None = None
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
        codes = _codes(variants)
        if codes not in self.choices:
            self.choices[codes] = self.choose(codes)
        source_at, target_at = self.choices[codes]
        source = None if source_at is None else variants[source_at].first("seg")
        target = None if target_at is None else variants[target_at].first("seg")
        target = target or nothing_at(unit.end)
        key = unit.attributes.get("tuid", "")
        segment, _ = make_unit(key or self.count, source, target, None, window, self.request.editing)
        segment.key = key
        if target_at is None:
            if self.variant and any(same_language(code, self.variant) for code in self.translations(codes)):
                segment.settled = OTHER_VARIANT
        elif not self.request.editing:
            contexts = [
                prop for prop in unit.all("prop") if "context" in prop.attributes.get("type", "").lower()
            ]
            segment.context = "".join([prop.text() for prop in contexts])
        elif (original := unit.attributes.get("srclang")) and closest_language(codes, original) == target_at:
            segment.settled = "original, not a translation"
        return [(target.start, target.end, segment)]

    def read_source_language(self, declared: str) -> None:
        # A memory of the opposite direction will do to train on, but its sources must not be edited.
        if self.request.editing and closest_language([declared], self.target_lang or "") is not None:
            self.request.check_languages(self.path, declared, None)
            self.original = declared.lower()
        self.source_lang = self.source_lang or declared

    def translations(self, codes: tuple[str, ...]) -> list[str]:
        return ["" if code.lower() == self.original else code for code in codes]

    def find_target(self, codes: list[str], language: str) -> int | None:
        """Another region's text will do only if the file has none of the wanted region's."""
        if self.variant is None and (closest := closest_language(codes, language)) is not None:
            self.variant = codes[closest]
            if not same_code(self.variant, language) and not same_code(language, base_language(language)):
                everywhere = (
                    _codes(tu.all("tuv")) for tu in elements(raw_blocks(self.path), self.path, "tmx", ("tu",))
                )
                if any(same_code(code, language) for codes in everywhere for code in codes):
                    self.variant = language
        return next(
            (index for index, code in enumerate(codes) if self.variant and same_code(code, self.variant)),
            None,
        )

    def choose(self, codes: tuple[str, ...]) -> tuple[int | None, int | None]:
        target = self.find_target(self.translations(codes), self.target_lang) if self.target_lang else None
        rest = ["" if index == target else code for index, code in enumerate(codes)]
        source = closest_language(rest, self.source_lang) if self.source_lang else None
        others = [index for index in range(len(codes)) if index not in (source, target)]
        if not self.target_lang and others:
            self.target_lang = self.variant = codes[others[0]]
            target = others[0]
            if len(others) > 1:
                raise UserError(f"{self.path} has text in {', '.join(codes)}. Choose with --target-lang.")
        elif source is None and not self.request.source_lang and others:
            source = others[0]
        return source, target
