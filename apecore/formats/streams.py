"""Opening users' text files, and writing their output."""

import codecs
import shutil
import sys
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO

from apecore.errors import UserError
from apecore.storage.files import atomic_file
from apecore.storage.lines import TextFile

# The most that one line, row or XML unit may take, so that a small archive cannot fill the memory.
MAX_RECORD_BYTES = 4 << 20
# These codecs would write a BOM of their own before every piece.
WITHOUT_BOM = {"utf-8-sig": "UTF-8", "utf-16": "UTF-16-LE", "utf-32": "UTF-32-LE"}


def codec(name: str | None) -> str:
    """What `--encoding` names."""
    try:
        "a".encode(name := name or "UTF-8")
    except (LookupError, ValueError) as error:
        raise UserError(
            f"--encoding: there is no encoding called {name!r}. Try cp1252 or utf-16-le."
        ) from error
    return WITHOUT_BOM.get(codecs.lookup(name).name, name)


class UserText(TextFile):
    """A text file that is refused, quickly, where reading it as lines would misread it."""

    accepts_cr_ends = False

    def __init__(self, path: Path, encoding: str | None) -> None:
        super().__init__(path, codec(encoding), "Save it as UTF-8, or name its encoding with --encoding.")

    def check_start(self, raw: bytes) -> None:
        text = raw.decode(self.encoding, "replace")
        # In UTF-16, each space and line end has a zero byte. U+0A00 is a line feed in the wrong byte order.
        if "\u0a00" in text or text.count("\0") > max(1, (text.count(" ") + text.count("\n")) / 2):
            raise UserError(
                f"{self.path} is not {self.encoding} text: it looks like UTF-16 without a BOM. "
                "Save it as UTF-8, or give --encoding utf-16-le or utf-16-be."
            )
        if text.rstrip("\r").count("\r") - text.count("\r\n") > text.count("\n"):
            if not self.accepts_cr_ends:
                raise UserError(
                    f"{self.path}: its lines end in a carriage return (CR) alone. "
                    "Save it with LF or CRLF line ends."
                )
            self.line_end = "\r"

    def check_line(self, number: int, unfinished: list[str], following: str) -> None:
        if sum(map(len, unfinished)) + following.find(self.line_end) >= MAX_RECORD_BYTES:
            raise too_large(self.path, number)


def too_large(label: object, line: int) -> UserError:
    return UserError(f"{label}, line {line}: a line or unit may not be over {MAX_RECORD_BYTES >> 20} MB.")


@contextmanager
def writing(path: Path | None) -> Iterator[None]:
    """Blame the system's errors in the block on this output."""
    try:
        yield
    except BrokenPipeError:
        raise
    except OSError as error:
        raise UserError(f"Cannot write {path or 'the output'}: {error.strerror or error}") from error


@contextmanager
def open_output(path: Path | None, streamed: bool) -> Iterator[IO[bytes]]:
    """Write a file or standard output whole or not at all, unless the latter is `streamed`."""
    with writing(path):
        if path:
            with atomic_file(path) as file:
                yield file
            return
        if sys.stdout is None:
            raise UserError("Standard output is closed. Name a file with --output.")
        if streamed:
            yield sys.stdout.buffer
        else:
            with tempfile.TemporaryFile() as spool:
                yield spool
                spool.seek(0)
                shutil.copyfileobj(spool, sys.stdout.buffer)
        sys.stdout.flush()
