"""Writing files whole or not at all, and telling files apart by content."""

import os
import shutil
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from functools import cache
from pathlib import Path
from typing import IO, Any

import msgspec
import xxhash
from xopen import xopen

from apecore.errors import UserError
from apecore.storage.locks import locked

TEMPORARY = ".unfinished-"


@contextmanager
def atomic_path(path: Path) -> Iterator[Path]:
    """Yield an empty file, with the same suffixes, that becomes `path` if the block succeeds."""
    if path.exists() and (not path.is_file() or str(path.parent) in ("/dev", "/dev/fd")):
        yield path  # A device, a pipe, or the file behind /dev/stdout must not be replaced.
        return
    path = path.resolve()
    # Always the same name, so that the next attempt takes over what a killed one left.
    temporary = path.with_name(TEMPORARY + path.name)
    with locked(temporary, path.name):
        os.truncate(temporary, 0)
        yield temporary
        if path.exists():
            shutil.copymode(path, temporary)
        temporary.replace(path)


@contextmanager
def atomic_file(path: Path) -> Iterator[IO[bytes]]:
    """An `atomic_path`, opened, and compressed as its suffix says."""
    with atomic_path(path) as temporary, xopen(temporary, "wb", threads=0) as file:
        yield file


def copy_file(source: Path, target: Path) -> None:
    """Copy whole or not at all, and not if `target` has that content already."""
    if not same_content(source, target):
        target.parent.mkdir(parents=True, exist_ok=True)
        with atomic_path(target) as temporary, source.open("rb") as old, temporary.open("wb") as new:
            shutil.copyfileobj(old, new)


def same_content(source: Path, target: Path) -> bool:
    return target.is_file() and file_digest(target) == file_digest(source)


def check_output(output: Path, inputs: Iterable[Path], folder: bool = False) -> None:
    """Refuse, before any work is done, an output that would destroy an input or cannot be written."""
    if output.exists():
        if (folder or output.is_file()) and any(path.exists() and output.samefile(path) for path in inputs):
            raise UserError(f"The output {output} is also an input. Choose another name.")
        if output.is_dir() != folder:
            raise UserError(f"Cannot write {output}: it is {'not ' if folder else ''}a folder.")
        if not folder and not output.is_file():
            return
    path = output.resolve()
    home = next(place for place in [*([path] if folder else []), *path.parents] if place.exists())
    if not home.is_dir() or not os.access(home, os.W_OK | os.X_OK):
        raise UserError(f"Cannot write {output}: {home} is not a writable folder.")


def remove_temporaries(folder: Path) -> None:
    """Remove what a killed process left of its `atomic_path`s. No live one may be writing in `folder`."""
    for path in folder.rglob(f"{TEMPORARY}*"):
        path.unlink()


def json_bytes(value: Any) -> bytes:
    return msgspec.json.format(msgspec.json.encode(value)) + b"\n"


def write_json(path: Path, value: Any) -> None:
    with atomic_path(path) as temporary:
        temporary.write_bytes(json_bytes(value))


def read_json(path: Path, kind: Any = Any) -> Any:
    """Read a file of ours, checked against the type `kind`."""
    try:
        return msgspec.json.decode(path.read_bytes(), type=kind)
    except msgspec.DecodeError as error:
        raise UserError(f"{path} is damaged: {error}") from error


def value_digest(value: Any) -> str:
    return xxhash.xxh3_128_hexdigest(msgspec.json.encode(value, order="sorted"))


def file_digest(path: Path) -> str:
    status = path.stat()
    return _content_digest(path, (status.st_ino, status.st_size, status.st_mtime_ns, status.st_ctime_ns))


def folder_digests(folder: Path) -> dict[str, str]:
    """The digest of every file below `folder`, by relative path."""
    paths = sorted(path for path in folder.rglob("*") if path.is_file())
    return {path.relative_to(folder).as_posix(): file_digest(path) for path in paths}


@cache
def _content_digest(path: Path, _status: tuple[int, ...]) -> str:
    digest = xxhash.xxh3_128()
    with path.open("rb") as file:
        while block := file.read(1 << 20):
            digest.update(block)
    return digest.hexdigest()
