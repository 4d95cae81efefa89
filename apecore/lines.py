"""Line-aligned text files, plain or compressed. Only a line feed ends a segment."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import zip_longest
from pathlib import Path

from xopen import xopen

from apecore.errors import UserError
from apecore.files import atomic_path


def read_lines(path: Path) -> Iterator[str]:
    """The lines of `path`; `-` is standard input."""
    number = 0
    try:
        with xopen(str(path), "rb", threads=0) as file:
            for number, raw in enumerate(file, 1):
                line = raw.decode("utf-8-sig" if number == 1 else "utf-8")
                yield line.removesuffix("\n").removesuffix("\r")
    except UnicodeDecodeError as error:
        raise UserError(f"{path}, line {number}: not UTF-8 ({error.reason}). Save it as UTF-8.") from error
    except Exception as error:  # Each decompressor has an error class of its own.
        raise UserError(f"Cannot read {path}: {getattr(error, 'strerror', None) or error}") from error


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
