"""Excel workbooks. Only the edited cells are rewritten, so styles, comments, charts and formulas stay."""

import copy
import re
import shutil
from collections.abc import Callable, Iterable, Iterator
from functools import partial
from itertools import islice
from pathlib import Path
from typing import IO
from zipfile import ZipFile

from apecore.formats.tables.columns import Layout, NoColumns, find_layout
from apecore.formats.tables.headings import HEADER_ROWS, filled
from apecore.formats.tables.workbook import CODE, Workbook, cells_of, number_of, open_workbook
from apecore.formats.unit import Piece, Request
from apecore.formats.xml.escaping import escape_like
from apecore.formats.xml.tree import Node, Placed, Window, splice
from apecore.progress import log


def pieces(path: Path, request: Request) -> Iterator[Piece]:
    with open_workbook(path) as book:
        layouts = _layouts(book, request)
        for member in layouts:
            yield from _sheet_pieces(book, member, layouts)


def rewrite(
    path: Path, request: Request, output: IO[bytes], edit: Callable[[Iterable[Piece]], Iterable[bytes]]
) -> None:
    with open_workbook(path) as book:
        layouts = _layouts(book, request)
        with ZipFile(output, "w") as archive:
            for info in book.archive.infolist():
                with archive.open(copy.copy(info), "w") as member:
                    if info.filename in layouts:
                        member.writelines(edit(_sheet_pieces(book, info.filename, layouts)))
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
    count = 0

    def read_row(row: Node, _ancestors: list[Node], window: Window) -> list[Placed]:
        nonlocal count
        count += 1
        if count <= layout.skip:
            return []
        cells = cells_of(row)
        target = cells.get(layout.places["target"]) or Node("c", {}, [], row.end, row.end)
        number = number_of(row, count)
        unit = layout.unit(
            number if len(layouts) == 1 else f"{name}!{number}",
            lambda place: book.value(cells.get(place))[0],
            window.raw(target.start, target.end),
            partial(_render, window, target),
        )
        if unit is None:
            return []
        if len(layouts) > 1:
            unit.context = f"{name}!{unit.context}"
        if unit.target and not book.value(target)[1]:
            unit.settled = "formula, number or mixed formatting"
        return [(target.start, target.end, unit)]

    return splice(book.blocks(member), f"{book.path}, {member}", "worksheet", ("row",), read_row)


def _render(window: Window, cell: Node, text: str) -> bytes:
    """An inline string is never read as a formula, and changes no other cell that shared the old one."""
    opening = re.sub(r"""\st\s*=\s*["'][^"']*["']""", "", window.tag(cell.start, cell.end))[:-1]
    prefix = opening[1:].split()[0].removesuffix("c")
    text = escape_like("", window.encoding)(CODE.sub(r"_x005F\g<0>", text))
    content = f'<{prefix}is><{prefix}t xml:space="preserve">{text}</{prefix}t></{prefix}is>'
    return window.encode(f'{opening} t="inlineStr">{content}')
