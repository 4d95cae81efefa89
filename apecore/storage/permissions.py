"""What we write is no more readable than the files that it came from."""

import os
import stat
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from apecore.storage.files import is_stream


def umask_for(inputs: Iterable[Path], outputs: Iterable[Path]) -> int:
    """The permissions to withhold: all those of a class of users that cannot read one of the inputs."""
    groups, umask = set(map(_group_of_new_files, outputs)), 0
    for status in (path.stat() for path in inputs if path.is_file()):
        if not status.st_mode & stat.S_IROTH:
            umask |= stat.S_IRWXO
            if groups - {status.st_gid}:  # The group's bits would let in other people.
                umask |= stat.S_IRWXG
        if not status.st_mode & stat.S_IRGRP:
            umask |= stat.S_IRWXG | stat.S_IRWXO
    return umask


def _group_of_new_files(path: Path) -> int:
    path = path.absolute()
    status = next(place for place in (path, *path.parents) if place.is_dir()).stat()
    return status.st_gid if status.st_mode & stat.S_ISGID else os.getegid()


@contextmanager
def withholding(umask: int) -> Iterator[None]:
    """Add to the process's umask, which also binds libraries and other programs, from their first byte."""
    if not umask:
        yield
        return
    earlier = os.umask(0o077)
    os.umask(earlier | umask)
    try:
        yield
    finally:
        os.umask(earlier)


def restrict(paths: Iterable[Path], umask: int) -> None:
    """Withhold the same from files and folders that exist already, and are ours to change."""
    for path in paths if umask else ():
        with suppress(FileNotFoundError, PermissionError):
            mode = path.stat().st_mode
            if mode & umask and (stat.S_ISDIR(mode) or not is_stream(path)):
                path.chmod(stat.S_IMODE(mode) & ~umask)


def restrict_folder(folder: Path, umask: int) -> None:
    restrict([folder], umask)
    restrict((path for path in folder.rglob("*") if not path.is_symlink()), umask)
