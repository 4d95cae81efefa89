"""JSON Lines: one object for each segment, whose keys are the columns."""

import json
import re
from collections.abc import Iterator
from functools import partial
from itertools import islice
from pathlib import Path
from typing import Any

import msgspec

from apecore.errors import UserError
from apecore.formats.streams import UserText
from apecore.formats.tables.added import new_cells
from apecore.formats.tables.columns import Layout, find_layout
from apecore.formats.tables.headings import HEADER_ROWS, TEXT_ROLES
from apecore.formats.unit import Piece, Record, Request, Unit, encode

# A record may leave out a key, so the columns are gathered from this many.
SAMPLE_RECORDS = 1000
TOKEN = re.compile(r'("(?:[^"\\]++|\\.)*+")(\s*:\s*)?|[\[\]{}]|[-+.\w]+')
NOT_A_NUMBER = re.compile(r'("(?:[^"\\]++|\\.)*+"?)|NaN|-?Infinity')


def first_rows(file: UserText) -> list[list[str]]:
    """The keys, and the values of the first records."""
    sample = [record for _, _, record in islice(_records(file), SAMPLE_RECORDS) if record]
    keys = list({key: None for record in sample for key in record})
    if not keys:
        raise UserError(f"{file.path} is empty.")
    rows = [
        ["" if (value := each.get(key)) is None else str(value) for key in keys]
        for each in sample[:HEADER_ROWS]
    ]
    return [keys, *rows]


def pieces(path: Path, request: Request) -> Iterator[Piece]:
    file = UserText(path, request.encoding)
    layout = find_layout(first_rows(file), request, path, header_first=True)
    layout.announce()
    layout, added = layout.widened(len(layout.header), lambda name: name.lower().replace(" ", "_"))
    keys = layout.header
    target_key = keys[layout.places["target"]]
    texts = {place for role, place in layout.places.items() if role in TEXT_ROLES}
    yield file.bom.encode(file.encoding)
    for number, line, record in _records(file):
        raw = line.encode(file.encoding)

        def cell(place: int, record: dict[str, Any] = record, number: int = number) -> str:
            value = record.get(keys[place])
            if isinstance(value, list | dict) and place in texts:
                raise UserError(f"{path}, line {number}: {keys[place]!r} must be text.")
            return "" if value is None else str(value)

        unit = layout.unit(number, cell, raw, partial(_render, line, target_key, file.encoding))
        if unit and unit.target and not isinstance(record[target_key], str):
            unit.settled = "not text"
        if unit and layout.marks:
            lacking = [place for place in added if keys[place] not in record]
            yield Record([unit], len(raw), partial(_write, line, unit, layout, lacking, file.encoding))
        else:
            yield unit or raw


def _records(file: UserText) -> Iterator[tuple[int, str, dict[str, Any]]]:
    decoder = msgspec.json.Decoder(dict)
    for number, line in enumerate(file.lines(), 1):
        text = line.removeprefix("\ufeff")
        if "NaN" in text or "Infinity" in text:  # They are not JSON, but Python and pandas write them.
            text = NOT_A_NUMBER.sub(lambda match: match[1] or "null", text)
        try:
            yield number, line, decoder.decode(text) if text.strip() else {}
        except (msgspec.DecodeError, RecursionError) as error:
            raise UserError(f"{file.path}, line {number}: not a JSON object ({error}).") from error


def _render(line: str, key: str, encoding: str, text: str) -> bytes:
    return encode(_with_value(line, key, text), encoding)


def _write(line: str, unit: Unit, layout: Layout, lacking: list[int], encoding: str) -> bytes:
    """Every record gets the added keys, so that the first ones tell of them."""
    for place, text in (dict.fromkeys(lacking, "") | new_cells(unit, layout.places)).items():
        line = _with_value(line, layout.header[place], text)
    return line.encode(encoding, "replace")


def _with_value(line: str, key: str, text: str) -> str:
    depth = start = end = 0
    value_at = -1
    for token in TOKEN.finditer(line):
        if token[0] in "[{]}":
            depth += 1 if token[0] in "[{" else -1
        elif token[2] and depth == 1 and json.loads(token[1]) == key:
            value_at = token.end()
        elif token.start() == value_at:
            start, end = token.span()
    if "\\r\\n" in line[start:end]:
        text = text.replace("\n", "\r\n")
    value = json.dumps(text, ensure_ascii=line.isascii() and "\\u" in line)
    if not end:
        start = end = line.rindex("}")
        space = " " if '": ' in line else ""
        value = f",{space}{json.dumps(key)}:{space}{value}"
    return line[:start] + value + line[end:]
