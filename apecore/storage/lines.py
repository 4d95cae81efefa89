"""Line-aligned text files, plain or compressed. Only a line feed ends a segment."""

from codecs import BOM_UTF8
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from itertools import zip_longest
from pathlib import Path
from typing import IO

from xopen import xopen

from apecore.errors import UserError
from apecore.storage.files import atomic_path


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


def read_lines(path: Path) -> Iterator[str]:
    with open_input(path) as file:
        for number, raw in enumerate(file, 1):
            line = decode(raw.removeprefix(BOM_UTF8) if number == 1 else raw, path, number)
            yield line.removesuffix("\n").removesuffix("\r")


def read_aligned(paths: Sequence[Path]) -> Iterator[tuple[str, ...]]:
    """One row for each line of the files, which must be equally long."""
    readers = [read_lines(path) for path in paths]
    for count, row in enumerate(zip_longest(*readers)):
        if None in row:
            rests = (
                sum(1 for _ in reader) + (line is not None) for reader, line in zip(readers, row, strict=True)
            )
            sizes = ", ".join(f"{path} has {count + rest:,}" for path, rest in zip(paths, rests, strict=True))
            raise UserError(f"These files must have the same number of lines, but {sizes}.")
        yield row


def write_lines(path: Path, lines: Iterable[str]) -> None:
    with (
        atomic_path(path) as temporary,
        xopen(temporary, "wt", encoding="utf-8", newline="", threads=0) as file,
    ):
        file.writelines(line + "\n" for line in lines)
