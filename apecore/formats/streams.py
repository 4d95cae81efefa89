"""Opening input and output as bytes, plain or compressed."""

import shutil
import sys
import tempfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from operator import methodcaller
from pathlib import Path
from typing import IO, TypeVar

from xopen import xopen

from apecore.errors import UserError
from apecore.files import atomic_path

Part = TypeVar("Part")
BLOCK_BYTES = 1 << 16
# The most that one line, row or XML unit may take, so that a small archive cannot fill the memory.
MAX_RECORD_BYTES = 4 << 20


def read_parts(path: Path, read: Callable[[IO[bytes]], Part]) -> Iterator[Part]:
    """What `read` takes from the file, until that is nothing; `-` is standard input."""
    try:
        with xopen(str(path), "rb", threads=0) as file:
            while part := read(file):
                yield part
    except Exception as error:  # Each decompressor has an error class of its own.
        raise UserError(f"Cannot read {path}: {getattr(error, 'strerror', None) or error}") from error


def raw_blocks(path: Path) -> Iterator[bytes]:
    return read_parts(path, methodcaller("read", BLOCK_BYTES))


def raw_lines(path: Path) -> Iterator[bytes]:
    for number, raw in enumerate(read_parts(path, methodcaller("readline", MAX_RECORD_BYTES)), 1):
        if len(raw) == MAX_RECORD_BYTES:
            raise too_large(path, number)
        yield raw


def too_large(label: object, line: int) -> UserError:
    return UserError(f"{label}, line {line}: a line or unit may not be over {MAX_RECORD_BYTES >> 20} MB.")


def decode(raw: bytes, path: Path, first_line: int, encoding: str = "UTF-8") -> str:
    try:
        return raw.decode(encoding)
    except UnicodeDecodeError as error:
        line = first_line + raw.count(b"\n", 0, error.start)
        raise UserError(
            f"{path}, line {line}: not {encoding} ({error.reason}). Save it as {encoding}."
        ) from error


@contextmanager
def open_output(path: Path | None, streamed: bool) -> Iterator[IO[bytes]]:
    """Write a file or standard output whole or not at all, unless the latter is `streamed`."""
    try:
        if path is None and streamed:
            yield sys.stdout.buffer
        elif path is None:
            with tempfile.TemporaryFile() as spool:
                yield spool
                spool.seek(0)
                shutil.copyfileobj(spool, sys.stdout.buffer)
        else:
            with atomic_path(path) as temporary, xopen(temporary, "wb", threads=0) as file:
                yield file
        sys.stdout.flush()
    except BrokenPipeError:
        raise
    except OSError as error:
        raise UserError(f"Cannot write {path or 'the output'}: {error.strerror or error}") from error
