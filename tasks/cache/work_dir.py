"""A work directory as a whole: who is using it, what it holds, and what may be deleted. No Luigi here."""

import fcntl
import shutil
from collections.abc import Iterator
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import IO, NamedTuple

from apecore.errors import UserError
from apecore.storage.locks import is_held, remove_if_free, try_lock
from tasks.cache.manifest import MANIFEST, Manifest

# Marks the directory as ours. Every live run holds a shared lock on it.
MARKER = ".chained-ape"
STAGES = "*/" + "[0-9a-f]" * 16


class Entry(NamedTuple):
    directory: Path
    manifest: Manifest | None  # None until the stage is finished.

    @property
    def size(self) -> int:
        with suppress(FileNotFoundError):  # A running stage moves its files.
            return sum(path.stat().st_size for path in self.directory.rglob("*") if path.is_file())
        return 0

    @property
    def state(self) -> str:
        if self.manifest:
            return "damaged" if self.manifest.damaged(self.directory) else "done"
        return "running" if is_held(self.directory.with_suffix(".lock")) else "interrupted"


@cache  # Keeps the file open, and so the lock held, until the process ends.
def enter(work_dir: Path) -> IO[str]:
    work_dir.mkdir(parents=True, exist_ok=True)
    marker = (work_dir / MARKER).open("a+")
    fcntl.flock(marker, fcntl.LOCK_SH)
    _remove_dead_locks(work_dir)
    return marker


def entries(work_dir: Path) -> Iterator[Entry]:
    """The stage directories that are certainly ours."""
    if not work_dir.is_dir():
        raise UserError(f"There is no work directory {work_dir}. Name it with --work-dir.")
    for directory in _folders(work_dir, STAGES):
        manifest = Manifest.read(directory)
        if manifest and manifest.stage == directory.parent.name:
            yield Entry(directory, manifest)
    if (work_dir / MARKER).exists():
        yield from (Entry(directory, None) for directory in _folders(work_dir, f"{STAGES}.partial"))


def clean(work_dir: Path) -> tuple[int, int]:
    """Delete every stage, and return their number and bytes."""
    if not (work_dir / MARKER).exists():
        return _delete(list(entries(work_dir)))
    with (work_dir / MARKER).open("a+") as marker:
        if not try_lock(marker):
            raise UserError(
                f"A run is using {work_dir}, so nothing was deleted. Try again when it has ended."
            )
        _remove_dead_locks(work_dir)
        return _delete(list(entries(work_dir)))


def _delete(stages: list[Entry]) -> tuple[int, int]:
    size = sum(stage.size for stage in stages)
    for directory, _ in stages:
        # The manifest goes last, so that an interrupted deletion is still known to be ours.
        for path in sorted(directory.iterdir(), key=lambda path: path.name == MANIFEST):
            if path.is_dir() and not path.is_symlink():
                shutil.rmtree(path)
            else:
                path.unlink()
        directory.rmdir()
        if not any(directory.parent.iterdir()):
            directory.parent.rmdir()
    return len(stages), size


def _folders(work_dir: Path, pattern: str) -> list[Path]:
    # A link may lead into another work directory, which a run may be using.
    paths = sorted(work_dir.glob(pattern))
    return [
        path for path in paths if path.is_dir() and not path.is_symlink() and not path.parent.is_symlink()
    ]


def _remove_dead_locks(work_dir: Path) -> None:
    for path in work_dir.glob(f"{STAGES}.lock"):
        remove_if_free(path)
