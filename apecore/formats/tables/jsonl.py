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
from apecore.formats.tables.columns import find_layout
from apecore.formats.tables.headings import HEADER_ROWS, TEXT_ROLES
from apecore.formats.unit import Piece, Request, encode

# A record may leave out a key, so the columns are gathered from this many.
SAMPLE_RECORDS = 1000
TOKEN = re.compile(r'("(?:[^"\\]++|\\.)*+")(\s*:\s*)?|[\[\]{}]')
NOT_A_NUMBER = re.compile(r'("(?:[^"\\]++|\\.)*+"?)|NaN|-?Infinity')


def pieces(path: Path, request: Request) -> Iterator[Piece]:
    file = UserText(path, request.encoding)
    sample = [record for _, _, record in islice(_records(file), SAMPLE_RECORDS) if record]
    keys = list({key: None for record in sample for key in record})
    if not keys:
        raise UserError(f"{path} is empty.")
    rows = [
        ["" if (value := each.get(key)) is None else str(value) for key in keys]
        for each in sample[:HEADER_ROWS]
    ]
    layout = find_layout([keys, *rows], request, path, header_first=True)
    layout.announce()
    target_key = keys[layout.places["target"]]
    texts = {place for role, place in layout.places.items() if role in TEXT_ROLES}
    del sample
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
    depth = start = end = 0
    value_at = -1
    for token in TOKEN.finditer(line):
        if not token[1]:
            depth += 1 if token[0] in "[{" else -1
        elif token[2] and depth == 1 and json.loads(token[1]) == key:
            value_at = token.end()
        elif token.start() == value_at:
            start, end = token.span()
    old = line[start:end]
    if "\\r\\n" in old:
        text = text.replace("\n", "\r\n")
    return encode(
        line[:start] + json.dumps(text, ensure_ascii=line.isascii() and "\\u" in line) + line[end:], encoding
    )
