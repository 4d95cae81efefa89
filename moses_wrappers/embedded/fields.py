"""Reading files of space-separated fields, without a Python step for each field."""

from collections.abc import Callable, Iterator
from pathlib import Path
from typing import NamedTuple

import numpy as np
from xopen import xopen

from apecore.hashing import EMPTY, mix, new_table, probe
from apecore.kernels import kernel
from apecore.lm.columns import strings
from apecore.lm.ngrams import Text

BLOCK_BYTES = 1 << 20
NEWLINE, SPACE = b"\n "


class Block(NamedTuple):
    """Some lines of a file, with each field given as an index into `spellings`."""

    lines: Text
    spellings: np.ndarray

    def convert(self, fields: np.ndarray, function: Callable[[str], float], dtype: type) -> np.ndarray:
        """`function` of the spelling of each field, called once for each distinct one. Padding, -1, stays."""
        used = np.zeros(len(self.spellings), bool)
        used[fields] = True
        used[-1] = False  # The last spelling is a spare one.
        values: np.ndarray = np.full(len(used), -1, dtype)
        values[used] = np.fromiter(map(function, self.spellings[used]), dtype)
        return values[fields]

    def find(self, spelling: str) -> np.ndarray:
        """The positions of the fields that are spelt so."""
        return np.flatnonzero((self.spellings == spelling)[self.lines.words])


def read_blocks(path: Path) -> Iterator[Block]:
    with xopen(path, "rb", threads=0) as file:
        while data := file.read(BLOCK_BYTES):
            data += file.readline()
            data += b"" if data.endswith(b"\n") else b"\n"
            table = new_table(len(data) // 4 + 256)  # More slots than so many bytes can have distinct fields.
            lines, distinct = _split(np.frombuffer(data, np.uint8), data.count(b"\n"), table)
            yield Block(lines, strings(distinct.tobytes().decode().split("\n")))


def read_text(path: Path, number: Callable[[str], int]) -> Text:
    blocks = read_blocks(path)
    return Text.join([Text(b.convert(b.lines.words, number, np.int32), b.lines.offsets) for b in blocks])


@kernel
def _split(data: np.ndarray, lines: int, table: np.ndarray) -> tuple[Text, np.ndarray]:
    """The fields, numbered by their 63-bit hashes, and the bytes of their spellings, one on each line."""
    fields, numbers = np.empty(len(data), np.int32), np.empty(len(table), np.int32)
    offsets, distinct = np.zeros(lines + 1, np.int64), np.empty(len(data), np.uint8)
    field = line = known = size = start = digest = 0
    for position in range(len(data)):
        if data[position] > SPACE:
            digest = mix(digest, data[position])
            continue
        if position > start:
            slot = probe(table, digest)
            if table[slot] == EMPTY:
                table[slot], numbers[slot] = digest, known
                known += 1
                for index in range(start, position + 1):
                    distinct[size] = data[index] if index < position else NEWLINE
                    size += 1
            fields[field] = numbers[slot]
            field += 1
        start, digest = position + 1, 0
        if data[position] == NEWLINE:
            line += 1
            offsets[line] = field
    return Text(fields[:field], offsets), distinct[:size]
