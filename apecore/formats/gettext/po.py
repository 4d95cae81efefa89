"""Gettext PO catalogues."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path

from apecore.errors import UserError
from apecore.formats.gettext.comments import LABEL, annotations, marked
from apecore.formats.gettext.header import Header, read_header
from apecore.formats.gettext.strings import STRING, check_message, quote_like, unquote
from apecore.formats.streams import MAX_RECORD_BYTES, UserText, too_large
from apecore.formats.unit import ANNOTATED, LOCKED, NOT_FUZZY, Piece, Record, Request, Unit, encode
from apecore.text.limits import Limits

LINE = re.compile(rf"(msgctxt|msgid|msgid_plural|msgstr(?:\[\d+\])?)?\s*((?:{STRING}\s*)*+)(?:#.*)?")
MAX_LENGTH = re.compile(r"max-length:\s*(\d{1,9})")


@dataclass
class _Entry:
    lines: list[str] = field(default_factory=list)
    flags: set[str] = field(default_factory=set)
    texts: dict[str, str] = field(default_factory=dict)
    # The first and last line of each keyword.
    places: dict[str, list[int]] = field(default_factory=dict)
    is_annotated: bool = False

    @property
    def comments(self) -> list[str]:
        return self.lines[: next(iter(self.places.values()))[0]]

    @property
    def is_header(self) -> bool:
        return self.texts.get("msgid") == "" and "msgctxt" not in self.texts

    @property
    def translations(self) -> list[str]:
        return [] if self.is_header else [keyword for keyword in self.texts if keyword.startswith("msgstr")]


def header_of(path: Path, request: Request) -> Header:
    """It is ASCII, and says how to read the rest."""
    first = next(_entries(UserText(path, "latin-1")))
    return read_header(first.texts.get("msgstr", "") if first.is_header else "", path, request)


def pieces(path: Path, request: Request) -> Iterator[Piece]:
    header = header_of(path, request)
    file = UserText(path, header.charset or request.encoding)
    if header.charset:
        file.advice = "Correct the charset in its header."
    # PO has no mark for "confirmed", so what is not fuzzy is taken for people's work. A file that is given
    # as the MT to learn from or to score, and has nothing fuzzy, is all MT.
    only_fuzzy = not request.all if request.editing else request.side == "mt" and _has_fuzzy_translation(file)
    for number, entry in enumerate(_entries(file)):
        if number == 0:
            yield file.bom.encode(file.encoding)
        units = {keyword: _unit(entry, keyword, header, file.encoding) for keyword in entry.translations}
        for unit in units.values():
            if only_fuzzy and unit.target and not unit.unreviewed:
                unit.settled = unit.settled or NOT_FUZZY
        if request.marks and units:
            write = partial(_write, entry, units, file.encoding)
            yield Record(list(units.values()), sum(map(len, entry.lines)), write)
        else:
            yield from _cut(entry, units, 0, file.encoding)


def _cut(entry: _Entry, units: dict[str, Unit], position: int, encoding: str) -> Iterator[bytes | Unit]:
    for keyword, unit in units.items():
        first_line, last_line = entry.places[keyword]
        yield "".join(entry.lines[position:first_line]).encode(encoding)
        yield unit
        position = last_line + 1
    yield "".join(entry.lines[position:]).encode(encoding)


def _write(entry: _Entry, units: dict[str, Unit], encoding: str) -> bytes:
    comments = entry.comments
    line_end = "\r\n" if entry.lines[len(comments)].endswith("\r\n") else "\n"
    head = marked(comments, units, "fuzzy" in entry.flags, line_end).encode(encoding, "replace")
    rest = _cut(entry, units, len(comments), encoding)
    return head + b"".join([piece.raw if isinstance(piece, Unit) else piece for piece in rest])


def _has_fuzzy_translation(file: UserText) -> bool:
    # Looking for the word first spares most catalogues a second parse.
    return any("fuzzy" in block for block in file.blocks()) and any(
        "fuzzy" in entry.flags and any(entry.texts[keyword] for keyword in entry.translations)
        for entry in _entries(file)
    )


def _unit(entry: _Entry, keyword: str, header: Header, encoding: str) -> Unit:
    texts, (first, last) = entry.texts, entry.places[keyword]
    context = f"{texts['msgctxt']}|" if "msgctxt" in texts else ""
    name = context + texts["msgid"] + keyword.removeprefix("msgstr")
    source = header.source(keyword, texts["msgid"], texts.get("msgid_plural"))
    written = "".join(entry.lines[first : last + 1])
    render = partial(_render, entry, texts[keyword] or source, written, encoding)
    unit = Unit(name, source, texts[keyword], written.encode(encoding), render, key=name)
    if entry.is_annotated and (mt := annotations(entry.comments, source).get(keyword)):
        unit.mt, unit.settled = mt, ANNOTATED
    for flag in entry.flags:  # The last two are Weblate's.
        if flag == "fuzzy":
            unit.unreviewed = True
        elif flag == "read-only":
            unit.settled = LOCKED
        elif limit := MAX_LENGTH.fullmatch(flag):
            unit.limits = Limits(int(limit[1]))
    return unit


def _render(entry: _Entry, old: str, written: str, encoding: str, text: str) -> bytes:
    source = entry.texts.get("msgid_plural", entry.texts["msgid"])
    check_message(text, old, source, entry.flags)
    return encode(quote_like(written, text), encoding)


def _entries(file: UserText) -> Iterator[_Entry]:
    entry, keyword, number, size = _Entry(), "", 0, 0
    # The strings of the keyword so far. Adding each to its text would take quadratic time.
    strings: list[str] = []

    def invalid(cause: str) -> UserError:
        return UserError(f"{file.path}, line {number}: not valid PO: {cause}")

    def end_keyword() -> None:
        if keyword:
            if not strings:
                raise invalid(f"{keyword} has no string.")
            entry.texts[keyword] = "".join(strings)
            strings.clear()

    for number, written in enumerate(file.lines(), 1):
        line = written.removeprefix("\ufeff").strip()
        if keyword.startswith("msgstr") and line.startswith(("#", "msgctxt", "msgid")):
            end_keyword()
            yield entry
            entry, keyword, size = _Entry(), "", 0
        if line.startswith("#"):
            if line.startswith("#,"):
                entry.flags.update(flag.strip() for flag in line[2:].split(","))
            elif line.startswith("#~"):
                entry.flags.clear()  # They belonged to this obsolete entry.
            elif LABEL in line:
                entry.is_annotated = True
        elif line:
            match = LINE.fullmatch(line)
            if not match or not (match[1] or keyword):
                raise invalid(repr(line[:60]))
            if match[1]:
                end_keyword()
                keyword = match[1]
                if keyword in entry.texts or ("msgid" in entry.texts) == (keyword in ("msgctxt", "msgid")):
                    raise invalid(f"{keyword} is out of place.")
                entry.places[keyword] = [len(entry.lines)] * 2
            if match[2]:
                strings.append(unquote(match[2], file.encoding))
            entry.places[keyword][1] = len(entry.lines)
            if (size := size + len(line)) > MAX_RECORD_BYTES:
                raise too_large(file.path, number)
        entry.lines.append(written)
    if keyword and not keyword.startswith("msgstr"):
        raise invalid("the last entry has no msgstr.")
    end_keyword()
    yield entry
