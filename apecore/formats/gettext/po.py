"""Gettext PO catalogues."""

import codecs
import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path

from apecore.errors import UserError
from apecore.formats.gettext.strings import STRING, check_message, quote_like, unquote
from apecore.formats.streams import raw_lines
from apecore.formats.unit import Piece, Request, Unit, encode
from apecore.storage.lines import decode

LINE = re.compile(rf"(msgctxt|msgid|msgid_plural|msgstr(?:\[\d+\])?)?\s*((?:{STRING}\s*)+)(?:#.*)?")


@dataclass
class _Entry:
    lines: list[bytes] = field(default_factory=list)
    flags: set[str] = field(default_factory=set)
    texts: dict[str, str] = field(default_factory=dict)
    # The first and last line of each keyword.
    places: dict[str, list[int]] = field(default_factory=dict)

    @property
    def is_header(self) -> bool:
        return self.texts.get("msgid") == "" and "msgctxt" not in self.texts

    @property
    def translations(self) -> list[str]:
        return [] if self.is_header else [keyword for keyword in self.texts if keyword.startswith("msgstr")]


def pieces(path: Path, request: Request) -> Iterator[Piece]:
    encoding = _read_header(path, request)
    # PO has no mark for "confirmed". But where MT was added as fuzzy entries, the others are people's work.
    only_fuzzy = request.side == "mt" and _has_fuzzy_translation(path, encoding)
    for entry in _entries(path, encoding):
        position = 0
        for keyword in entry.translations:
            first, last = entry.places[keyword]
            yield b"".join(entry.lines[position:first])
            unit = _unit(entry, keyword, b"".join(entry.lines[first : last + 1]), encoding)
            if only_fuzzy and unit.target and not unit.unreviewed:
                unit.settled = "not fuzzy, in a file with fuzzy entries"
            yield unit
            position = last + 1
        yield b"".join(entry.lines[position:])


def _has_fuzzy_translation(path: Path, encoding: str) -> bool:
    # Looking for the word first spares most catalogues a second parse.
    return any(b"fuzzy" in line for line in raw_lines(path)) and any(
        "fuzzy" in entry.flags and any(entry.texts[keyword] for keyword in entry.translations)
        for entry in _entries(path, encoding)
    )


def _unit(entry: _Entry, keyword: str, raw: bytes, encoding: str) -> Unit:
    texts = entry.texts
    context = f"{texts['msgctxt']}|" if "msgctxt" in texts else ""
    singular = keyword in ("msgstr", "msgstr[0]")
    return Unit(
        context + texts["msgid"] + keyword.removeprefix("msgstr"),
        texts["msgid"] if singular else texts.get("msgid_plural", texts["msgid"]),
        texts[keyword],
        raw,
        partial(_render, entry, keyword, raw, encoding),
        unreviewed="fuzzy" in entry.flags,
    )


def _render(entry: _Entry, keyword: str, raw: bytes, encoding: str, text: str) -> bytes:
    source = entry.texts.get("msgid_plural", entry.texts["msgid"])
    check_message(text, entry.texts[keyword], source, entry.flags)
    return encode(quote_like(raw.decode(encoding), text), encoding)


def _read_header(path: Path, request: Request) -> str:
    """Check the catalogue's languages, and return its encoding."""
    first = next(_entries(path, "latin-1"))
    lines = first.texts.get("msgstr", "").split("\n") if first.is_header else []
    header = {
        name.strip().lower(): value.strip() for name, _, value in (line.partition(":") for line in lines)
    }
    request.check_languages(path, header.get("x-source-language"), header.get("language"))
    charset = header.get("content-type", "").partition("charset=")[2]
    if charset in ("", "CHARSET"):
        return "UTF-8"
    try:
        "".encode(charset)
    except LookupError as error:
        raise UserError(f"{path}: its header names an unknown charset, {charset}.") from error
    return charset


def _entries(path: Path, encoding: str) -> Iterator[_Entry]:
    entry, keyword, number = _Entry(), "", 0
    for number, raw in enumerate(raw_lines(path), 1):
        line = decode(raw.removeprefix(codecs.BOM_UTF8), path, number, encoding).strip()
        if keyword.startswith("msgstr") and line.startswith(("#", "msgctxt", "msgid")):
            yield entry
            entry, keyword = _Entry(), ""
        if line.startswith("#,"):
            entry.flags.update(flag.strip() for flag in line[2:].split(","))
        elif line.startswith("#~"):
            entry.flags.clear()  # They belonged to this obsolete entry.
        elif line and not line.startswith("#"):
            match = LINE.fullmatch(line)
            if not match or not (match[1] or keyword):
                raise UserError(f"{path}, line {number}: not valid PO: {line[:60]!r}")
            if match[1]:
                keyword = match[1]
                if keyword in entry.texts or ("msgid" in entry.texts) == (keyword in ("msgctxt", "msgid")):
                    raise UserError(f"{path}, line {number}: not valid PO: {keyword} is out of place.")
                entry.texts[keyword], entry.places[keyword] = "", [len(entry.lines)] * 2
            entry.texts[keyword] += unquote(match[2], encoding)
            entry.places[keyword][1] = len(entry.lines)
        entry.lines.append(raw)
    if keyword and not keyword.startswith("msgstr"):
        raise UserError(f"{path}, line {number}: not valid PO: the last entry has no msgstr.")
    yield entry
