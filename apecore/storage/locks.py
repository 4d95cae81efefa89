"""The locks that let processes share a folder. The system frees them when a process dies."""

import fcntl
import os
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import IO

from apecore.progress import log


def try_lock(file: IO[str], mode: int = fcntl.LOCK_EX) -> bool:
    with suppress(BlockingIOError):
        fcntl.flock(file, mode | fcntl.LOCK_NB)
        return True
    return False


@contextmanager
def locked(path: Path, what: str) -> Iterator[None]:
    """Wait until no other process holds `path`, which exists only while it is held.

    It is always a new, empty file of our own: whatever was left there, even a link, is never written to.
    """
    while True:
        try:
            file, is_ours = path.open("x"), True
        except FileExistsError:
            try:
                if path.is_symlink():
                    path.unlink()
                file, is_ours = (
                    os.fdopen(os.open(path, os.O_WRONLY | os.O_NOFOLLOW | os.O_NONBLOCK), "a"),
                    False,
                )
            except FileNotFoundError:
                continue
        with file:
            if not try_lock(file):
                log.info("%s: waiting for another run that is at work on it", what)
                fcntl.flock(file, fcntl.LOCK_EX)
            try:
                if is_ours and _is_at(file, path):
                    yield
                    return
            finally:
                if _is_at(file, path):
                    path.unlink()


def is_held(path: Path) -> bool:
    with suppress(OSError), path.open() as file:
        return not try_lock(file, fcntl.LOCK_SH)
    return False


def remove_if_free(path: Path) -> None:
    """Remove the lock file of a process that was killed."""
    with suppress(OSError), path.open("r+") as file:
        if try_lock(file) and _is_at(file, path):
            path.unlink()


def _is_at(file: IO[str], path: Path) -> bool:
    """False if the previous holder removed the file while we waited: a lock on it would exclude nobody."""
    with suppress(FileNotFoundError):
        return os.path.samestat(os.fstat(file.fileno()), path.lstat())
    return False
