"""Writing text into the cells of a worksheet."""

import re

from apecore.formats.tables.workbook import CODE, cells_of
from apecore.formats.xml.escaping import ILLEGAL, escape_like
from apecore.formats.xml.splicing import Splices, prefix_of, with_attributes
from apecore.formats.xml.tree import Node, Window


def render_cell(window: Window, cell: Node, text: str) -> bytes:
    """All of it but its end tag."""
    opening = window.tag(cell.start, cell.end) if cell.end > cell.start else "<c>"
    return window.encode(_inline(opening, text))


def with_cells(window: Window, row: Node, number: int, texts: dict[int, str]) -> bytes:
    """The row, but for its end tag, with these texts in cells that it may lack."""
    cells, splices = cells_of(row), Splices(window, row)
    prefix = prefix_of(splices.opening(row))
    for place, text in sorted(texts.items()):
        text = ILLEGAL.sub(" ", text)
        if cell := cells.get(place):
            splices.replace(
                cell.start, splices.after(cell), _inline(splices.opening(cell), text) + f"</{prefix}c>"
            )
        else:
            following = min((cell.start for at, cell in cells.items() if at > place), default=row.end)
            opening = f'<{prefix}c r="{_letters(place)}{number}">'
            splices.insert(following, _inline(opening, text) + f"</{prefix}c>")
    if texts.keys() - cells.keys():
        splices.set_attributes(row, spans=None)  # A hint of which columns it has.
    return splices.result()


def widened_range(window: Window, dimension: Node, last: int) -> bytes:
    """Some readers look no further than the range that a sheet declares."""
    markup = window.markup(dimension.start, dimension.end)
    return window.encode(re.sub(r"(?<=:)[A-Z]+(?=\d)", _letters(last), markup))


def _inline(opening: str, text: str) -> str:
    """An inline string is never read as a formula, and changes no other cell that shared the old one."""
    prefix, opening = prefix_of(opening), with_attributes(opening, {"t": "inlineStr"}).replace("/>", ">")
    text = escape_like("", "utf-8")(CODE.sub(r"_x005F\g<0>", text))
    return f'{opening}<{prefix}is><{prefix}t xml:space="preserve">{text}</{prefix}t></{prefix}is>'


def _letters(place: int) -> str:
    return (_letters(place // 26 - 1) if place >= 26 else "") + chr(ord("A") + place % 26)
