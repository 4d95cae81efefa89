"""Excel workbooks. Only the edited cells are rewritten, so styles, comments, charts and formulas stay."""

import copy
import shutil
from collections.abc import Callable, Generator, Iterable, Iterator
from functools import partial
from itertools import islice
from pathlib import Path
from typing import IO
from zipfile import ZipFile

from apecore.formats.tables.added import new_cells
from apecore.formats.tables.cells import render_cell, widened_range, with_cells
from apecore.formats.tables.columns import Layout, NoColumns, find_layout
from apecore.formats.tables.headings import HEADER_ROWS, filled
from apecore.formats.tables.workbook import Workbook, cells_of, number_of, open_workbook
from apecore.formats.unit import Piece, Record, Request
from apecore.formats.xml.tree import Node, Placed, Window, splice
from apecore.progress import log


def pieces(path: Path, request: Request) -> Iterator[Piece]:
    with open_workbook(path) as book:
        layouts = _layouts(book, request)
        for member in layouts:
            yield from _sheet_pieces(book, member, layouts)


def rewrite[Step](
    path: Path,
    request: Request,
    output: IO[bytes],
    edit: Callable[[Iterable[Piece], Callable[[bytes], object]], Iterable[Step]],
) -> Generator[Step]:
    """`edit(pieces, write)` copies a sheet. What it yields is passed on."""
    with open_workbook(path) as book:
        layouts = _layouts(book, request)
        with ZipFile(output, "w") as archive:
            for info in book.archive.infolist():
                with archive.open(copy.copy(info), "w") as member:
                    if info.filename in layouts:
                        yield from edit(_sheet_pieces(book, info.filename, layouts), member.write)
                    else:
                        shutil.copyfileobj(book.archive.open(info), member)


def _layouts(book: Workbook, request: Request) -> dict[str, Layout]:
    """Those of the sheets that hold segments. The log names the others."""
    layouts, failures, used = {}, [], []
    for member, name in book.sheets.items():
        head = [cells for _, cells in islice(book.rows(member), HEADER_ROWS)]
        used += [member] if any(map(filled, head)) else []
        try:
            layouts[member] = find_layout(head, request, f"{book.path}, sheet {name}")
        except NoColumns as failure:
            failures.append(failure)
    if not layouts:
        raise failures[0]
    # Beside a real table, a sheet with one known word is a page of notes under a title.
    layouts = {member: layout for member, layout in layouts.items() if len(layout.places) > 1} or layouts
    for layout in layouts.values():
        layout.announce()
    if skipped := [repr(book.sheets[member]) for member in used if member not in layouts]:
        log.warning("%s: skipped the sheets without such columns: %s.", book.path, ", ".join(skipped))
    return layouts


def _sheet_pieces(book: Workbook, member: str, layouts: dict[str, Layout]) -> Iterator[Piece]:
    name, layout = book.sheets[member], layouts[member]
    # New columns go past everything in the sheet, since a note may stand beside any row.
    width = max(len(cells) for _, cells in book.rows(member)) if layout.request.marks else 0
    layout, headings = layout.widened(width)
    count = 0

    def read_row(row: Node, _ancestors: list[Node], window: Window) -> list[Placed]:
        nonlocal count
        if row.name == "dimension":
            return [(row.start, row.end, widened_range(window, row, max(headings)))]
        count += 1
        number = number_of(row, count)
        if headings and count == layout.skip:
            return [(row.start, row.end, with_cells(window, row, number, headings))]
        if count <= layout.skip:
            return []
        cells = cells_of(row)
        target = cells.get(layout.places["target"]) or Node("c", {}, [], row.end, row.end)
        unit = layout.unit(
            number if len(layouts) == 1 else f"{name}!{number}",
            lambda place: book.value(cells.get(place))[0],
            window.raw(target.start, target.end),
            partial(render_cell, window, target),
        )
        if unit is None:
            return []
        if len(layouts) > 1:
            unit.context = f"{name}!{unit.context}"
        if (unit.target or target.first("f")) and not book.value(target)[1]:
            unit.settled = "formula, number or mixed formatting"
        if not layout.marks:
            return [(target.start, target.end, unit)]

        def write() -> bytes:
            return with_cells(window, row, number, new_cells(unit, layout.places))

        return [(row.start, row.end, Record([unit], row.end - row.start, write))]

    names = ("row", "dimension") if headings else ("row",)
    return splice(book.blocks(member), f"{book.path}, {member}", "worksheet", names, read_row)
