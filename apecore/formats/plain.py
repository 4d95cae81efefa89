"""Post-editing plain lines: one line out for each line in, with its BOM and line end."""

from codecs import BOM_UTF8
from collections.abc import Iterator
from itertools import islice, zip_longest
from pathlib import Path
from typing import NamedTuple

from apecore.errors import UserError
from apecore.storage.lines import decode, open_input


class Lines(NamedTuple):
    first_number: int
    raw: list[bytes]
    texts: list[str]

    def replace(self, index: int, text: str) -> None:
        old = self.raw[index]
        start = BOM_UTF8 if self.first_number + index == 1 and old.startswith(BOM_UTF8) else b""
        self.raw[index] = start + text.encode() + old[len(old.removesuffix(b"\n").removesuffix(b"\r")) :]


def read_batches(path: Path, size: int) -> Iterator[Lines]:
    number = 1
    for raw in _raw_batches(path, size):
        block = decode(b"".join(raw), path, number)
        texts = (block.removeprefix("\ufeff") if number == 1 else block).split("\n")[: len(raw)]
        yield Lines(number, raw, [text.removesuffix("\r") for text in texts] if "\r" in block else texts)
        number += len(raw)


def aligned_batches(mt: Path, src: Path | None, size: int) -> Iterator[tuple[Lines, list[str] | None]]:
    if src is None:
        yield from ((lines, None) for lines in read_batches(mt, size))
        return
    counts = [0, 0]
    for pair in zip_longest(read_batches(mt, size), read_batches(src, size), fillvalue=Lines(0, [], [])):
        counts = [count + len(lines.raw) for count, lines in zip(counts, pair, strict=True)]
        if counts[0] == counts[1]:
            yield pair[0], pair[1].texts
    if counts[0] != counts[1]:
        sizes = f"{mt} has {counts[0]:,}, {src} has {counts[1]:,}"
        raise UserError(f"These files must have the same number of lines, but {sizes}.")


def check_lines(mt: Path, src: Path | None, size: int) -> None:
    """Find bad input before any work is done or any line is written. A pipe can be read only once."""
    if mt.is_file() and (src is None or src.is_file()):
        for _ in aligned_batches(mt, src, size):
            pass


def _raw_batches(path: Path, size: int) -> Iterator[list[bytes]]:
    with open_input(path) as file:
        while raw := list(islice(file, size)):
            yield raw
