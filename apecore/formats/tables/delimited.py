"""CSV and TSV, as spreadsheets and scripts write them."""

import csv
import re
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from functools import partial
from itertools import islice
from pathlib import Path
from typing import NamedTuple

from apecore.errors import UserError
from apecore.formats.streams import UserText
from apecore.formats.suffixes import suffix
from apecore.formats.tables.added import FORMULA_STARTS, defused, new_cells
from apecore.formats.tables.columns import Layout, find_layout, header_score
from apecore.formats.tables.headings import HEADER_ROWS, Rows
from apecore.formats.unit import Piece, Record, Request, Unit, Unwritable, encode

QUOTED = r'"(?:[^"]++|"")*+"'
FORMULA = re.compile(r"\s*(?:=|[-+@][A-Z][A-Z0-9.]*\()")
# An option or an item of a list, with no call in it. It may fill a cell whose source starts with a dash too.
DASHED_TEXT = re.compile(r"\s*-[- ]*+[^\W\d](?!.*(?:\w\(|!\S))", re.DOTALL)


class Dialect(NamedTuple):
    separator: str
    quotes: bool = True
    # Whether a space follows each separator.
    spaced: bool = False

    @property
    def cell(self) -> str:
        """A pattern whose group is one cell as it is written."""
        quoted = QUOTED + "|" if self.quotes else ""
        return f"{' *' if self.spaced else ''}({quoted}[^{self.separator}\r\n]*)"


class Row(NamedTuple):
    line: int
    written: str
    cells: list[str]


class _Table(UserText):
    accepts_cr_ends = True  # As Excel for the Mac writes them.


def read_rows(path: Path, encoding: str | None, header: Callable[[Rows], tuple[int, int]]) -> Iterator[Row]:
    """`header` tells how many known columns the header among some rows names, and which row it is."""
    file = _Table(path, encoding)
    return _rows(file, _find_dialect(file, header))


def pieces(path: Path, request: Request) -> Iterator[Piece]:
    file = _Table(path, request.encoding)
    dialect = _find_dialect(file, lambda rows: header_score(rows, request))
    head = [row.cells for row in islice(_rows(file, dialect), HEADER_ROWS)]
    layout = find_layout(head, request, path)
    layout.announce()
    width = len(layout.header) or max(map(len, head))
    layout, headings = layout.widened(width)
    yield file.bom.encode(file.encoding)
    for index, row in enumerate(_rows(file, dialect)):
        raw = row.written.encode(file.encoding)
        if index < layout.skip:
            is_header = headings and index == layout.skip - 1
            yield _with_cells(row, headings, dialect).encode(file.encoding) if is_header else raw
            continue
        if any(row.cells[width:]):
            raise UserError(
                f"{path}, line {row.line}: {len(row.cells)} cells, but the table has {width} columns. "
                f"Put quotes around text that holds {dialect.separator!r}."
            )
        cells = row.cells + [""] * (width + len(headings) - len(row.cells))
        render = partial(_render, row, layout.places, dialect, file.encoding)
        unit = layout.unit(row.line, cells.__getitem__, raw, render)
        if unit and request.editing and FORMULA.match(unit.target):
            unit.settled = "formula"
        if unit and layout.marks:
            yield Record([unit], len(raw), partial(_write, row, unit, layout, dialect, file.encoding))
        elif headings and len(row.cells) == width:
            yield _with_cells(row, dict.fromkeys(headings, ""), dialect).encode(file.encoding)
        else:
            yield unit or raw


def _rows(file: _Table, dialect: Dialect) -> Iterator[Row]:
    if not dialect.quotes:
        for number, line in enumerate(file.lines(), 1):
            yield Row(number, line, line.rstrip("\r\n").split(dialect.separator))
        return
    consumed: list[str] = []

    def remembered() -> Iterator[str]:
        for line in file.lines():
            consumed.append(line)
            yield line

    number = 1
    try:
        for cells in csv.reader(
            remembered(), delimiter=dialect.separator, skipinitialspace=dialect.spaced, strict=True
        ):
            yield Row(number, "".join(consumed), cells)
            number += len(consumed)
            consumed.clear()
    except csv.Error as error:
        raise BadRow(
            f"{file.path}, line {number}: not valid CSV ({error}). Check the quotes in this row."
        ) from error


class BadRow(UserError):
    pass


def _find_dialect(file: _Table, header: Callable[[Rows], tuple[int, int]]) -> Dialect:
    """The separator that reveals a header or, failing that, makes the most even table."""
    lines = list(islice(file.lines(), HEADER_ROWS))
    if not lines:
        raise UserError(f"{file.path} is empty.")

    def merit(separator: str) -> tuple[int, int]:
        rows = _sample(lines, separator)
        widths = Counter(len(row) for row in rows if len(row) > 1)
        return header(rows)[0], max(widths.values(), default=0)

    separators = "\t,;|" if suffix(file.path) != ".csv" else ",;\t|"
    sample = "".join(lines)
    # Those that do not occur all give the same rows, so one stands for them.
    absent = [sign for sign in separators if sign not in sample]
    separator = max((sign for sign in separators if sign not in absent[1:]), key=merit)
    rows = _sample(lines, separator)
    score, at = header(rows)
    if score == len(rows[at] if rows else ()) == 1:
        separator = separators[0]  # In a table of one column, any other sign is text.
    if separator == "\t":
        return Dialect(separator, quotes=_is_quoted(file))
    return Dialect(separator, spaced=score > 1 and all(cell.startswith(" ") for cell in rows[at][1:]))


def _sample(lines: Iterable[str], separator: str) -> list[list[str]]:
    rows = []
    with suppress(csv.Error):
        for cells in csv.reader(lines, delimiter=separator):
            rows.append(cells)
    return rows


def _is_quoted(file: _Table) -> bool:
    """Spreadsheets quote every TSV cell that holds a quote. Scripts quote none, so theirs are text."""
    cell = f'(?:{QUOTED}|[^"\t\r\n]*)'
    by_the_rules = re.compile(f"{cell}(?:\t{cell})*[\r\n]*").fullmatch
    width, quoted = 0, False
    try:
        for row in _rows(file, Dialect("\t")):
            if '"' in row.written:
                # A quotation that spans two segments can pass for one cell, but swallows whole rows.
                swallowed = any("\n" in text and text.count("\t") >= width - 1 > 0 for text in row.cells)
                if swallowed or not by_the_rules(row.written):
                    return False
                quoted = True
            width = max(width, len(row.cells))
    except BadRow:
        return False
    return quoted


def _render(row: Row, places: dict[str, int], dialect: Dialect, encoding: str, text: str) -> bytes:
    place = places["target"]
    old = row.cells[place] if place < len(row.cells) else ""
    like = old if old.strip() or not DASHED_TEXT.match(text) else row.cells[places["src"]]
    if text.lstrip().startswith(FORMULA_STARTS) and text.lstrip()[0] != like.lstrip()[:1]:
        raise Unwritable("edit would make the cell a formula")
    breaks_cell = any(sign in text for sign in dialect.separator + "\r\n")
    if not dialect.quotes and (breaks_cell or (text.startswith('"') and not old.startswith('"'))):
        raise Unwritable("edit would need quotes, in a table without them")
    return encode(_with_cells(row, {place: text}, dialect), encoding)


def _write(row: Row, unit: Unit, layout: Layout, dialect: Dialect, encoding: str) -> bytes:
    cells = {place: "" for place in layout.places.values() if place >= len(row.cells)}
    cells |= new_cells(unit, layout.places, defused)
    return _with_cells(row, cells, dialect).encode(encoding, "replace")


def _with_cells(row: Row, cells: dict[int, str], dialect: Dialect) -> str:
    """The row as it is written, but for these cells. A short row is padded."""
    body = row.written.rstrip("\r\n")
    padding = (dialect.separator + " " * dialect.spaced) * (max(cells, default=0) + 1 - len(row.cells))
    written = body + padding + row.written[len(body) :]
    for place, text in cells.items():
        match = re.match(f"(?:{dialect.cell}[{dialect.separator}]){{{place}}}{dialect.cell}", written)
        assert match
        if "\r\n" in match[2]:
            text = text.replace("\n", "\r\n")
        needs_quotes = any(sign in text for sign in dialect.separator + '\r\n"')
        if dialect.quotes and (needs_quotes or match[2].startswith('"') or text[: dialect.spaced] == " "):
            text = '"' + text.replace('"', '""') + '"'
        written = written[: match.start(2)] + text + written[match.end(2) :]
    return written
