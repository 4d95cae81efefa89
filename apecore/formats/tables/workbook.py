"""Reading the sheets and cells of an Excel workbook."""

import posixpath
import re
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from zipfile import BadZipFile, ZipFile

from apecore.errors import UserError
from apecore.formats.suffixes import check_regular
from apecore.formats.xml.tree import Node, elements
from apecore.storage.lines import BLOCK_BYTES, raw_blocks

# Real workbooks unpack to some 5 to 30 times their size, and zip bombs to 1,000 times.
MAX_EXPANSION = 100
SMALL_BYTES = 10 << 20
CODE = re.compile(r"_x([0-9A-Fa-f]{4})_")


@contextmanager
def open_workbook(path: Path) -> Iterator[Workbook]:
    check_regular(path)
    next(raw_blocks(path), None)  # Report an unreadable file as such.
    try:
        with ZipFile(path) as archive:
            # A member never yields more than the size that it declares.
            size = sum(info.file_size for info in archive.infolist())
            if size > max(SMALL_BYTES, MAX_EXPANSION * path.stat().st_size):
                raise UserError(f"{path} unpacks to {size >> 20:,} MB, over {MAX_EXPANSION} times its size.")
            if any(info.flag_bits & 1 for info in archive.infolist()):
                raise BadZipFile("it is encrypted")
            yield Workbook(path, archive)
    except (BadZipFile, zlib.error, NotImplementedError) as error:
        raise UserError(
            f"{path} is not an .xlsx workbook, is damaged, or has a password ({error})."
        ) from error


class Workbook:
    def __init__(self, path: Path, archive: ZipFile) -> None:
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
        # The name of each sheet, by its member of the archive.
        self.sheets: dict[str, str] = {}
        for sheet in self.elements("xl/workbook.xml", "workbook", "sheet"):
            link_id = next((value for key, value in sheet.attributes.items() if key.endswith(" id")), None)
            if link_id in parts:
                self.sheets[parts[link_id]] = sheet.attributes.get("name", "")
        if not self.sheets:
            raise BadZipFile("it has no sheets")

    def blocks(self, member: str) -> Iterator[bytes]:
        if member not in self.archive.NameToInfo:
            raise BadZipFile(f"it lacks {member}")
        return iter(partial(self.archive.open(member).read, BLOCK_BYTES), b"")

    def elements(self, member: str, root: str, name: str) -> Iterator[Node]:
        return elements(self.blocks(member), f"{self.path}, {member}", root, (name,))

    def rows(self, member: str) -> Iterator[tuple[int, list[str]]]:
        """The number and the texts of each row that the sheet stores."""
        for count, row in enumerate(self.elements(member, "worksheet", "row"), 1):
            cells = cells_of(row)
            texts = [self.value(cells.get(place))[0] for place in range(max(cells, default=-1) + 1)]
            yield number_of(row, count), texts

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


def number_of(row: Node, count: int) -> int:
    return int(written) if (written := row.attributes.get("r", "")).isdecimal() else count


def cells_of(row: Node) -> dict[int, Node]:
    cells = {}
    place = -1
    for cell in row.all("c"):
        if letters := cell.attributes.get("r", "").rstrip("0123456789")[:3]:
            place = sum((ord(letter) & 31) * 26**power for power, letter in enumerate(reversed(letters))) - 1
        else:
            place += 1
        cells[place] = cell
    return cells
