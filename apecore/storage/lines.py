"""Line-aligned text files, plain or compressed. Only a line feed ends a segment."""

from codecs import BOM_UTF8
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from io import TextIOWrapper
from itertools import islice, zip_longest
from pathlib import Path
from typing import IO, NamedTuple

from xopen import xopen

from apecore.errors import UserError
from apecore.storage.files import atomic_file

BATCH_LINES = 500


@contextmanager
def open_input(path: Path) -> Iterator[IO[bytes]]:
    """The bytes of a plain or compressed file; `-` is standard input. Errors in the block name the file."""
    try:
        with xopen(str(path), "rb", threads=0) as file:
            yield file
    except UserError:
        raise
    except Exception as error:  # Each decompressor has an error class of its own.
        raise UserError(f"Cannot read {path}: {getattr(error, 'strerror', None) or error}") from error


def decode(raw: bytes, path: Path, first_line: int, encoding: str = "UTF-8") -> str:
    try:
        return raw.decode(encoding)
    except UnicodeDecodeError as error:
        line = first_line + raw.count(b"\n", 0, error.start)
        raise UserError(
            f"{path}, line {line}: not {encoding} ({error.reason}). Save it as {encoding}."
        ) from error


class Lines(NamedTuple):
    """Lines in a row: as the file has them, and as text without a BOM or line ends."""

    first_number: int
    raw: list[bytes]
    texts: list[str]

    def replace(self, index: int, text: str) -> None:
        old = self.raw[index]
        start = BOM_UTF8 if self.first_number + index == 1 and old.startswith(BOM_UTF8) else b""
        self.raw[index] = start + text.encode() + old[len(old.removesuffix(b"\n").removesuffix(b"\r")) :]


def read_batches(path: Path, size: int = BATCH_LINES) -> Iterator[Lines]:
    number = 1
    with open_input(path) as file:
        while raw := list(islice(file, size)):
            block = decode(b"".join(raw), path, number)
            texts = (block.removeprefix("\ufeff") if number == 1 else block).split("\n")[: len(raw)]
            yield Lines(number, raw, [text.removesuffix("\r") for text in texts] if "\r" in block else texts)
            number += len(raw)


def aligned_batches(paths: Sequence[Path], size: int = BATCH_LINES) -> Iterator[tuple[Lines, ...]]:
    """The same lines of each of the files, which must be equally long."""
    counts = [0] * len(paths)
    for batches in zip_longest(*(read_batches(path, size) for path in paths), fillvalue=Lines(0, [], [])):
        counts = [count + len(lines.texts) for count, lines in zip(counts, batches, strict=True)]
        if len(set(counts)) == 1:
            yield batches
    if len(set(counts)) > 1:
        sizes = ", ".join(f"{path} has {count:,}" for path, count in zip(paths, counts, strict=True))
        raise UserError(f"These files must have the same number of lines, but {sizes}.")


def read_lines(path: Path) -> Iterator[str]:
    return (text for lines in read_batches(path) for text in lines.texts)


def read_aligned(paths: Sequence[Path]) -> Iterator[tuple[str, ...]]:
    for batches in aligned_batches(paths):
        yield from zip(*(lines.texts for lines in batches), strict=True)


def write_lines(path: Path, lines: Iterable[str]) -> None:
    with atomic_file(path) as file, TextIOWrapper(file, "utf-8", newline="") as text:
        text.writelines(line + "\n" for line in lines)
