"""The files that folders, globs and lists name, each with its place below the folder that holds them all."""

import glob
import os
import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from itertools import takewhile
from pathlib import Path

from apecore.errors import UserError, explain
from apecore.formats.suffixes import COMPRESSIONS, MODULES, SIDES, suffix, uncompressed
from apecore.progress import log

MAX_NAMED = 5
_WILDCARD = re.compile(r"[*?[]")


def split_list(values: Iterable[str]) -> list[str]:
    """A name that exists is taken as it stands, whatever signs it holds."""
    lists = ([value] if os.path.lexists(value) else re.split(r", *(?!\])", value) for value in values)
    return [os.path.expanduser(item) for items in lists for item in items if item.strip()]  # noqa: PTH111


def names_several(values: Sequence[str]) -> bool:
    items = split_list(values)
    return len(items) > 1 or any(Path(item).is_dir() or _is_glob(item) for item in items)


@dataclass
class Listing:
    # The folder that holds everything that was named, as an absolute path.
    root: Path
    # Each file, by its path below `root`.
    files: dict[Path, Path] = field(default_factory=dict)
    # What was named and cannot be listed, and why.
    failures: dict[str, str] = field(default_factory=dict)
    skipped: list[Path] = field(default_factory=list)

    def log_skipped(self) -> None:
        if self.skipped:
            more = len(self.skipped) - MAX_NAMED
            names = ", ".join(map(str, self.skipped[:MAX_NAMED])) + (f" and {more:,} more" * (more > 0))
            log.warning("Skipped, as files of another kind: %s.", names)


def list_files(values: Sequence[str], sides: Sequence[str], ignored: Iterable[Path] = ()) -> Listing:
    """A folder gives its bilingual files and, of plain files with one prefix, the first of `sides`.

    A glob gives the same, and any file whose suffix it spells out. Neither gives hidden or `ignored` paths.
    """
    items = split_list(values)
    if not items:
        raise UserError(f"'{','.join(values)}' names no files.")
    listing = Listing(Path(os.path.commonpath([_root(item) for item in items])))
    unwanted = {path.resolve() for path in ignored}
    named: dict[Path, bool] = {}  # Whether the user picked out the file or its suffix.
    for item in items:
        matches = sorted(glob.glob(item, recursive=True)) if _is_glob(item) else [item]  # noqa: PTH207
        if not matches or not os.path.lexists(matches[0]):
            listing.failures[item] = f"Cannot find {item}."
        for path in map(Path, filter(os.path.lexists, matches)):
            real = path.resolve()
            if _is_glob(item) and any(map(real.is_relative_to, unwanted)):
                continue
            if path.is_dir():
                for inner in _walk(path, unwanted, listing, frozenset()):
                    named.setdefault(inner, False)
            elif not _is_glob(item) or not _is_hidden(path.name):
                named[path] = not _is_glob(item) or (bool(path.suffix) and item.endswith(path.suffix))
    present = set(map(uncompressed, named))
    for path, is_picked in named.items():
        side = suffix(path)[1:]
        if side in (*SIDES, *sides):
            preferred = sides[: sides.index(side)] if side in sides else sides
            if any(uncompressed(path).with_suffix(f".{each}") in present for each in preferred):
                continue
        if is_picked or side in sides or suffix(path) in MODULES:
            listing.files[absolute(path).relative_to(listing.root)] = path
        else:
            listing.skipped.append(path)
    return listing


def beside(path: Path, side: str) -> Path | None:
    """The plain file of that side with the same prefix."""
    name = uncompressed(path).with_suffix(f".{side}")
    found = [each for compression in ("", *COMPRESSIONS) if (each := Path(f"{name}{compression}")).exists()]
    if len(found) > 1:
        raise UserError(f"Both {found[0]} and {found[1]} exist. Remove one of them.")
    return found[0] if found else None


def absolute(path: Path | str) -> Path:
    """Without `..`, but with its links, whose names may tell a language."""
    return Path(os.path.abspath(path))  # noqa: PTH100


def _is_glob(item: str) -> bool:
    return bool(_WILDCARD.search(item)) and not os.path.lexists(item)


def _is_hidden(name: str) -> bool:
    return name.startswith((".", "~$", "__MACOSX"))  # Excel's locks, and what a Mac adds to an archive.


def _root(item: str) -> Path:
    if _is_glob(item):
        return absolute(Path(*takewhile(lambda part: not _WILDCARD.search(part), Path(item).parts)))
    return absolute(item) if Path(item).is_dir() else absolute(item).parent


def _walk(folder: Path, unwanted: set[Path], listing: Listing, above: frozenset[Path]) -> Iterator[Path]:
    if (real := folder.resolve()) in above or real in unwanted:
        return  # A link back to where we came from has nothing new.
    try:
        entries = sorted(os.scandir(folder), key=lambda entry: entry.name)
    except OSError as error:
        listing.failures[str(folder)] = f"Cannot read {explain(error)}"
        return
    for entry in entries:
        if _is_hidden(entry.name) or real / entry.name in unwanted:
            continue
        if os.path.isdir(entry):  # noqa: PTH112
            yield from _walk(folder / entry.name, unwanted, listing, above | {real})
        else:
            yield folder / entry.name
