"""Opening input and output as bytes, plain or compressed."""

import shutil
import sys
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import IO

from apecore.errors import UserError
from apecore.storage.files import atomic_file
from apecore.storage.lines import open_input

BLOCK_BYTES = 1 << 16
# The most that one line, row or XML unit may take, so that a small archive cannot fill the memory.
MAX_RECORD_BYTES = 4 << 20


def raw_blocks(path: Path) -> Iterator[bytes]:
    with open_input(path) as file:
        while block := file.read(BLOCK_BYTES):
            yield block


def raw_lines(path: Path) -> Iterator[bytes]:
    with open_input(path) as file:
        for number, raw in enumerate(iter(partial(file.readline, MAX_RECORD_BYTES), b""), 1):
            if len(raw) == MAX_RECORD_BYTES:
                raise too_large(path, number)
            yield raw


def too_large(label: object, line: int) -> UserError:
    return UserError(f"{label}, line {line}: a line or unit may not be over {MAX_RECORD_BYTES >> 20} MB.")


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
            with atomic_file(path) as file:
                yield file
        sys.stdout.flush()
    except BrokenPipeError:
        raise
    except OSError as error:
        raise UserError(f"Cannot write {path or 'the output'}: {error.strerror or error}") from error
