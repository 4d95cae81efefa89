"""Writing files whole or not at all, and telling files apart by content."""

import os
import shutil
from collections.abc import Iterable, Iterator, Mapping
from contextlib import ExitStack, contextmanager
from functools import cache
from pathlib import Path
from typing import IO, Any

import msgspec
import xxhash
from xopen import xopen

from apecore.errors import UserError
from apecore.storage.locks import locked

TEMPORARY = ".unfinished-"
STDIN, STDOUT = Path("/dev/stdin"), Path("/dev/stdout")


@contextmanager
def atomic_path(path: Path) -> Iterator[Path]:
    """Yield an empty file, with the same suffixes, that becomes `path` if the block succeeds."""
    if is_stream(path):
        yield path
        return
    path = path.resolve()
    # Always the same name, so that the next attempt takes over what a killed one left.
    temporary = path.with_name(TEMPORARY + path.name)
    with locked(temporary, path.name):
        if path.exists():  # No one may read the new file who cannot read the old.
            temporary.chmod(path.stat().st_mode & 0o777 | 0o600)
        yield temporary
        if path.exists():
            shutil.copymode(path, temporary)
        temporary.replace(path)


@contextmanager
def atomic_file(path: Path) -> Iterator[IO[bytes]]:
    """An `atomic_path`, opened, and compressed as its suffix says."""
    with atomic_path(path) as temporary:
        file = xopen(temporary, "wb", threads=0) if _descriptor(path) is None else _open(path)
        with file:
            yield file


def is_stream(path: Path) -> bool:
    """A device, a pipe, or the file behind /dev/stdout, which must not be replaced."""
    return path.exists() and (not path.is_file() or _descriptor(path) is not None)


def _descriptor(path: Path) -> int | None:
    """The number of our own open file, if `path` leads to one, as /dev/stdout does."""
    while path.exists():
        if path.name.isdecimal() and path.parent.resolve() == Path("/dev/fd").resolve():
            return int(path.name)
        if not path.is_symlink():
            break
        path = path.parent / path.readlink()
    return None


def _open(path: Path) -> IO[bytes]:
    """Opening /dev/stdout by its name would empty a file that the shell appends to."""
    number = _descriptor(path)
    return path.open("wb") if number is None else os.fdopen(os.dup(number), "wb")


def copy_files(sources: Mapping[Path, Path]) -> None:
    """Give each target the content of its source, unless it has that already: all of them, or none."""
    with ExitStack() as targets:
        for target, source in sources.items():
            if not same_content(source, target):
                target.parent.mkdir(parents=True, exist_ok=True)
                with source.open("rb") as old, _open(targets.enter_context(atomic_path(target))) as new:
                    shutil.copyfileobj(old, new)


def same_content(source: Path, target: Path) -> bool:
    return target.is_file() and not is_stream(target) and file_digest(target) == file_digest(source)


def check_output(output: Path, inputs: Iterable[Path], folder: bool = False) -> None:
    """Refuse, before any work is done, an output that would destroy an input or cannot be written."""
    inputs = [STDIN if path == Path("-") else path for path in inputs]
    if output.exists():
        if (folder or output.is_file()) and any(path.exists() and output.samefile(path) for path in inputs):
            name = output.resolve() if is_stream(output) else output
            raise UserError(f"The output {name} is also an input. Choose another name.")
        if output.is_dir() != folder:
            raise UserError(f"Cannot write {output}: it is {'not ' if folder else ''}a folder.")
    if not folder and (is_stream(output) or output == STDOUT):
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
