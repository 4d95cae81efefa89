"""The languages that a file says it has, for finding its model."""

from functools import lru_cache
from itertools import islice
from pathlib import Path
from typing import NamedTuple

from apecore.formats.gettext.po import header_of
from apecore.formats.streams import UserText
from apecore.formats.suffixes import MODULES, check_regular, is_plain, suffix
from apecore.formats.tables import delimited, jsonl
from apecore.formats.tables.headings import HEADER_ROWS, Rows, find_header, language_in, role_of
from apecore.formats.tables.workbook import open_workbook
from apecore.formats.unit import Request
from apecore.formats.xml.tree import XML_LANG, elements, nested
from apecore.languages import declared_language, language_of_heading, same_code
from apecore.storage.lines import raw_blocks


class Declared(NamedTuple):
    source: str | None = None
    # More than one where the file has several, or does not say which of its languages is the source.
    targets: tuple[str, ...] = ()


def declared_languages(path: Path, encoding: str | None) -> Declared:
    if is_plain(path):
        return Declared()
    check_regular(path)
    module = MODULES[suffix(path)]
    if module == "gettext.po":
        header = header_of(path, Request())
        return _declared(header.source_lang, header.target_lang)
    if module == "xml.xliff":
        return _of_xliff(path)
    return _of_tmx(path) if module == "xml.tmx" else _of_table(_first_rows(path, encoding))


def _declared(source: str | None, *targets: str | None) -> Declared:
    codes = (declared_language(target) for target in targets if target)
    return Declared(declared_language(source) if source else None, tuple(dict.fromkeys(filter(None, codes))))


def _of_xliff(path: Path) -> Declared:
    for unit, ancestors in nested(raw_blocks(path), path, "xliff", ("trans-unit", "unit")):
        root, file, target = (
            ancestors[0].attributes,
            ancestors[:2][-1].attributes,
            unit.first("target") or unit,
        )
        return _declared(
            file.get("source-language") or root.get("srcLang"),
            file.get("target-language") or root.get("trgLang") or target.attributes.get(XML_LANG),
        )
    return Declared()


def _of_tmx(path: Path) -> Declared:
    source, codes = "", dict[str, None]()
    for node in elements(raw_blocks(path), path, "tmx", ("header", "tu")):
        if node.name == "header":
            source = node.attributes.get("srclang", "")
        for variant in node.all("tuv"):
            codes[variant.attributes.get(XML_LANG) or variant.attributes.get("lang", "")] = None
    return _declared(source, *(code for code in codes if not same_code(code, source)))


def _first_rows(path: Path, encoding: str | None) -> Rows:
    if suffix(path) == ".xlsx":
        with open_workbook(path) as book:
            sheets = [[cells for _, cells in islice(book.rows(each), HEADER_ROWS)] for each in book.sheets]
        return max(sheets, key=lambda rows: _header(rows)[0])
    if MODULES[suffix(path)] == "tables.jsonl":
        return jsonl.first_rows(UserText(path, encoding))
    return [row.cells for row in islice(delimited.read_rows(path, encoding, _header), HEADER_ROWS)]


def _header(rows: Rows) -> tuple[int, int]:
    return find_header(rows, lambda cell: role_of(cell, Request()) or _language(cell))


@lru_cache(256)
def _language(heading: str) -> str | None:
    return language_of_heading(code) if (code := language_in(heading)) else None


def _of_table(rows: Rows) -> Declared:
    score, at = _header(rows)
    if score < 2:
        return Declared()
    found: dict[str | None, list[str | None]] = {}
    for place, heading in enumerate(rows[at]):
        role = role_of(heading, Request())
        if role in ("source language", "target language"):
            values = (row[place] for row in rows[at + 1 :] if place < len(row) and row[place].strip())
            found[role] = [*islice(values, 1)]
        else:
            found.setdefault("target" if role in ("mt", "pe") else role, []).append(_language(heading))
    # Beside a column that is called the target, one called "No" is not Norwegian.
    targets = found.get("target language") or found.get("target") or found.get(None, [])
    return _declared(next(iter(found.get("source language") or found.get("src", [])), None), *targets)
