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
from apecore.formats.streams import raw_lines
from apecore.formats.tables.columns import find_layout
from apecore.formats.unit import Piece, Request, encode
from apecore.storage.lines import decode

# A record may leave out a key, so the columns are gathered from this many.
SAMPLE_RECORDS = 1000
TOKEN = re.compile(r'("(?:[^"\\]++|\\.)*+")(\s*:\s*)?|[\[\]{}]')


def pieces(path: Path, request: Request) -> Iterator[Piece]:
    keys = list({key: None for _, _, record in islice(_records(path), SAMPLE_RECORDS) for key in record})
    if not keys:
        raise UserError(f"{path} is empty.")
    layout = find_layout([keys], request, path)
    target_key = keys[layout.places["target"]]
    for number, raw, record in _records(path):

        def cell(place: int, record: dict[str, Any] = record, number: int = number) -> str:
            value = record.get(keys[place])
            if isinstance(value, list | dict):
                raise UserError(f"{path}, line {number}: {keys[place]!r} must be text.")
            return "" if value is None else str(value)

        unit = layout.unit(number, cell, raw, partial(_render, raw, target_key))
        if unit and unit.target and not isinstance(record[target_key], str):
            unit.settled = "not text"
        yield unit or raw


def _records(path: Path) -> Iterator[tuple[int, bytes, dict[str, Any]]]:
    decoder = msgspec.json.Decoder(dict)
    for number, raw in enumerate(raw_lines(path), 1):
        line = decode(raw, path, number).removeprefix("\ufeff")
        try:
            yield number, raw, decoder.decode(line) if line.strip() else {}
        except (msgspec.DecodeError, RecursionError) as error:
            raise UserError(f"{path}, line {number}: not a JSON object ({error}).") from error


def _render(raw: bytes, key: str, text: str) -> bytes:
    line = raw.decode()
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
    return encode(line[:start] + json.dumps(text, ensure_ascii=line.isascii() and "\\u" in line) + line[end:])
