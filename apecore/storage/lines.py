"""Line-aligned text files, plain or compressed. Only a line feed ends a segment."""

import codecs
import sys
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from io import StringIO, TextIOWrapper
from itertools import chain
from pathlib import Path
from select import PIPE_BUF, select
from typing import Any

from xopen import xopen

from apecore.errors import UserError
from apecore.storage.files import atomic_file

BLOCK_BYTES = 1 << 16
# A batch ends at whichever comes first, so memory stays flat where lines are long.
BATCH_LINES, BATCH_BLOCKS = 500, 32
MAX_PIPE_BYTES, REFILL_SECONDS = 1 << 20, 0.005
BOM = "\ufeff"
BOMS = {BOM.encode(name): name for name in ("UTF-8", "UTF-32-LE", "UTF-32-BE", "UTF-16-LE", "UTF-16-BE")}


def raw_blocks(path: Path) -> Iterator[bytes]:
    """The bytes of a plain or compressed file; `-` is standard input."""
    if str(path) == "-" and sys.stdin is None:
        raise UserError("Standard input is closed.")
    try:
        with xopen(str(path), "rb", threads=0) as file:
            read = partial(_arrived, file) if is_pipe(path) else partial(file.read, BLOCK_BYTES)
            while block := read():
                yield block
    except Exception as error:  # Each decompressor has an error class of its own.
        raise UserError(f"Cannot read {path}: {getattr(error, 'strerror', None) or error}") from error


def is_pipe(path: Path) -> bool:
    """Or a terminal: its lines may come one at a time."""
    return str(path) == "-" or not path.is_file()


def _arrived(file: Any) -> bytes:
    """Wait for something to read, and take all that is there. A busy writer gets a moment to add more."""
    parts, size = [file.read1(BLOCK_BYTES)], 0
    while parts[-1] and (size := size + len(parts[-1])) < MAX_PIPE_BYTES:
        if not select([file], [], [], REFILL_SECONDS if len(parts[-1]) >= PIPE_BUF else 0)[0]:
            break
        parts.append(file.read1(BLOCK_BYTES))
    return b"".join(parts)


@dataclass
class TextFile:
    """A BOM overrides `encoding`. That and the fields after it are set as the file is read."""

    path: Path
    encoding: str = "UTF-8"
    advice: str = "Save it as UTF-8."
    bom: str = ""
    line_end: str = "\n"
    # The number of the last line, if that has no line end.
    open_line: int | None = None

    def blocks(self) -> Iterator[str]:
        """The text after the BOM, in runs of whole lines."""
        raw = raw_blocks(self.path)
        start = next(raw, b"")
        if bom := next(filter(start.startswith, BOMS), b""):
            self.encoding, self.bom = BOMS[bom], BOM
        self.check_start(start)
        decoder = codecs.getincrementaldecoder(self.encoding)()
        number, unfinished = 1, list[str]()
        for block in chain([start[len(bom) :]], raw, [b""]):
            try:
                text = decoder.decode(block, not block)
            except UnicodeDecodeError as error:
                number += error.object[: error.start].decode(self.encoding, "replace").count(self.line_end)
                cause = f"not {self.encoding} ({error.reason})"
                raise UserError(f"{self.path}, line {number}: {cause}. {self.advice}") from error
            self.check_line(number, unfinished, text)
            whole, end, rest = text.rpartition(self.line_end)
            if end:
                yield "".join([*unfinished, whole, end])
                number += text.count(end)
                unfinished.clear()
            unfinished.append(rest)
        if last := "".join(unfinished):
            self.open_line = number
            yield last

    def lines(self) -> Iterator[str]:
        """Each with its line end."""
        newlines = {"\n": "\n", "\r": ""}
        return chain.from_iterable(StringIO(block, newlines[self.line_end]) for block in self.blocks())

    def check_start(self, raw: bytes) -> None:
        """A subclass may refuse a file for its first bytes."""

    def check_line(self, number: int, unfinished: list[str], following: str) -> None:
        """A subclass may refuse a file for the line that is being read."""


def aligned_batches(files: Sequence[TextFile], size: int = BATCH_LINES) -> Iterator[list[list[str]]]:
    """The same lines of each of the files, which must be equally long. A CRLF's CR is left on its line."""
    readers = [(block.removesuffix("\n").split("\n") for block in file.blocks()) for file in files]
    waiting: list[list[str]] = [[] for _ in files]
    # A pipe's writer may wait for an answer, so its lines do not wait for a full batch.
    wanted = [1 if is_pipe(file.path) else size for file in files]
    done = 0
    while True:
        for lines, reader, enough in zip(waiting, readers, wanted, strict=True):
            for _ in range(BATCH_BLOCKS):
                if len(lines) >= enough:
                    break
                lines += next(reader, ())
        if not (count := min(size, *map(len, waiting))):
            break
        yield [lines[:count] for lines in waiting]
        waiting, done = [lines[count:] for lines in waiting], done + count
    counts = [done + len(lines) + sum(map(len, rest)) for lines, rest in zip(waiting, readers, strict=True)]
    _check_counts(files, counts)


def check_aligned(files: Sequence[TextFile]) -> None:
    """Raise now what reading the files would raise later."""
    ends = [sum(block.count("\n") for block in file.blocks()) for file in files]
    _check_counts(files, [count + bool(file.open_line) for count, file in zip(ends, files, strict=True)])


def _check_counts(files: Sequence[TextFile], counts: list[int]) -> None:
    if len(set(counts)) > 1:
        sizes = ", ".join(f"{file.path} has {count:,}" for file, count in zip(files, counts, strict=True))
        raise UserError(f"These files must have the same number of lines, but {sizes}.")


def without_cr(lines: list[str]) -> list[str]:
    return [line.removesuffix("\r") for line in lines]


def read_aligned(files: Sequence[Path | TextFile]) -> Iterator[tuple[str, ...]]:
    for sides in aligned_batches([file if isinstance(file, TextFile) else TextFile(file) for file in files]):
        yield from zip(*map(without_cr, sides), strict=True)


def read_lines(file: Path | TextFile) -> Iterator[str]:
    batches = aligned_batches([file if isinstance(file, TextFile) else TextFile(file)])
    return (line.removesuffix("\r") for (lines,) in batches for line in lines)


def write_lines(path: Path, lines: Iterable[str]) -> None:
    with atomic_file(path) as file, TextIOWrapper(file, "utf-8", newline="") as text:
        text.writelines(line + "\n" for line in lines)
