"""Excel workbooks. Only the edited cells are rewritten, so styles, comments, charts and formulas stay."""

import copy
import posixpath
import re
import shutil
import zlib
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from functools import partial
from itertools import islice
from pathlib import Path
from typing import IO
from zipfile import BadZipFile, ZipFile

from apecore.errors import UserError
from apecore.formats.streams import BLOCK_BYTES, raw_blocks
from apecore.formats.tables.columns import HEADER_ROWS, Layout, NoColumns, find_layout
from apecore.formats.unit import Piece, Request
from apecore.formats.xml.escaping import escape_like
from apecore.formats.xml.tree import Node, Placed, Window, elements, splice

# Real workbooks unpack to some 5 to 30 times their size, and zip bombs to 1,000 times.
MAX_EXPANSION = 100
SMALL_BYTES = 10 << 20
CODE = re.compile(r"_x([0-9A-Fa-f]{4})_")


def pieces(path: Path, request: Request) -> Iterator[Piece]:
    with _open(path, request) as book:
        for member in book.sheets:
            yield from book.pieces(member)


def rewrite(
    path: Path, request: Request, output: IO[bytes], edit: Callable[[Iterable[Piece]], Iterable[bytes]]
) -> None:
    with _open(path, request) as book, ZipFile(output, "w") as archive:
        for info in book.archive.infolist():
            with archive.open(copy.copy(info), "w") as member:
                if info.filename in book.sheets:
                    for block in edit(book.pieces(info.filename)):
                        member.write(block)
                else:
                    shutil.copyfileobj(book.archive.open(info), member)


@contextmanager
def _open(path: Path, request: Request) -> Iterator["_Workbook"]:
    next(raw_blocks(path), None)  # Report an unreadable file as such.
    try:
        with ZipFile(path) as archive:
            # A member never yields more than the size that it declares.
            size = sum(info.file_size for info in archive.infolist())
            if size > max(SMALL_BYTES, MAX_EXPANSION * path.stat().st_size):
                raise UserError(f"{path} unpacks to {size >> 20:,} MB, over {MAX_EXPANSION} times its size.")
            if any(info.flag_bits & 1 for info in archive.infolist()):
                raise BadZipFile("it is encrypted")
            yield _Workbook(path, archive, request)
    except (BadZipFile, zlib.error, NotImplementedError) as error:
        raise UserError(
            f"{path} is not an .xlsx workbook, is damaged, or has a password ({error})."
        ) from error


class _Workbook:
    def __init__(self, path: Path, archive: ZipFile, request: Request) -> None:
        self.path, self.archive = path, archive
        parts = {}
        self.strings: list[tuple[str, bool]] = []
        for link in self.elements("xl/_rels/workbook.xml.rels", "Relationships", "Relationship"):
            member = posixpath.normpath(posixpath.join("/xl", link.attributes.get("Target", "")))[1:]
            kind = link.attributes.get("Type", "")
            if kind.endswith("/worksheet"):
                parts[link.attributes.get("Id")] = member
            elif kind.endswith("/sharedStrings"):
                self.strings = list(map(_string, self.elements(member, "sst", "si")))
        # The sheets that hold segments, with their names and layouts.
        self.sheets: dict[str, tuple[str, Layout]] = {}
        failures = []
        for sheet in self.elements("xl/workbook.xml", "workbook", "sheet"):
            name = sheet.attributes.get("name", "")
            link_id = next((value for key, value in sheet.attributes.items() if key.endswith(" id")), None)
            if link_id in parts:
                try:
                    layout = find_layout(self.head(parts[link_id]), request, f"{path}, sheet {name}")
                    self.sheets[parts[link_id]] = name, layout
                except NoColumns as failure:
                    failures.append(failure)
        # Beside a real table, a sheet with one known word is a page of notes under a title.
        tables = {member: sheet for member, sheet in self.sheets.items() if len(sheet[1].places) > 1}
        self.sheets = tables or self.sheets
        if not self.sheets:
            raise failures[0] if failures else BadZipFile("it has no sheets")

    def blocks(self, member: str) -> Iterator[bytes]:
        if member not in self.archive.NameToInfo:
            raise BadZipFile(f"it lacks {member}")
        return iter(partial(self.archive.open(member).read, BLOCK_BYTES), b"")

    def elements(self, member: str, root: str, name: str) -> Iterator[Node]:
        return elements(self.blocks(member), f"{self.path}, {member}", root, (name,))

    def head(self, member: str) -> list[list[str]]:
        rows = map(_cells, islice(self.elements(member, "worksheet", "row"), HEADER_ROWS))
        return [[self.value(row.get(place))[0] for place in range(max(row, default=-1) + 1)] for row in rows]

    def pieces(self, member: str) -> Iterator[Piece]:
        name, layout = self.sheets[member]
        count = 0

        def read_row(row: Node, _ancestors: list[Node], window: Window) -> list[Placed]:
            nonlocal count
            count += 1
            if count <= layout.skip:
                return []
            cells = _cells(row)
            target = cells.get(layout.places["target"]) or Node("c", {}, [], row.end, row.end)
            number = int(written) if (written := row.attributes.get("r", "")).isdecimal() else count
            unit = layout.unit(
                number if len(self.sheets) == 1 else f"{name}!{number}",
                lambda place: self.value(cells.get(place))[0],
                window.raw(target.start, target.end),
                partial(_render, window, target),
            )
            if unit is None:
                return []
            if unit.target and not self.value(target)[1]:
                unit.settled = "formula, number or mixed formatting"
            return [(target.start, target.end, unit)]

        return splice(self.blocks(member), f"{self.path}, {member}", "worksheet", ("row",), read_row)

    def value(self, cell: Node | None) -> tuple[str, bool]:
        """A cell's text, and whether it is plain text that can be replaced without loss."""
        if cell is None:
            return "", False
        if inline := cell.first("is"):
            return _string(inline)
        kind = cell.attributes.get("t")
        value = node.text() if (node := cell.first("v")) and kind != "e" else ""
        if kind != "s" or not value:
            return value, kind == "str" and not cell.first("f")
        if not value.isdecimal() or int(value) >= len(self.strings):
            raise BadZipFile(f"it lacks shared string {value}")
        return self.strings[int(value)]


def _string(node: Node) -> tuple[str, bool]:
    runs = node.all("r")
    text = "".join([part.text() for parent in (node, *runs) for part in parent.all("t")])
    return CODE.sub(_character, text).replace("\r\n", "\n"), not runs


def _character(code: re.Match[str]) -> str:
    return code[0] if 0xD800 <= int(code[1], 16) <= 0xDFFF else chr(int(code[1], 16))


def _cells(row: Node) -> dict[int, Node]:
    cells = {}
    place = -1
    for cell in row.all("c"):
        if letters := cell.attributes.get("r", "").rstrip("0123456789")[:3]:
            place = sum((ord(letter) & 31) * 26**power for power, letter in enumerate(reversed(letters))) - 1
        else:
            place += 1
        cells[place] = cell
    return cells


def _render(window: Window, cell: Node, text: str) -> bytes:
    """An inline string is never read as a formula, and changes no other cell that shared the old one."""
    opening = re.sub(r"""\st\s*=\s*["'][^"']*["']""", "", window.tag(cell.start, cell.end))[:-1]
    prefix = opening[1:].split()[0].removesuffix("c")
    text = escape_like("", window.encoding)(CODE.sub(r"_x005F\g<0>", text))
    content = f'<{prefix}is><{prefix}t xml:space="preserve">{text}</{prefix}t></{prefix}is>'
    return window.encode(f'{opening} t="inlineStr">{content}')
