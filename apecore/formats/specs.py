"""What a `--train`, `--dev` or `--test` value names: prefixes, files, folders, globs, and lists of them."""

import glob
import re
from pathlib import Path
from typing import NamedTuple

from apecore.errors import UserError
from apecore.formats.listing import beside, list_files
from apecore.formats.suffixes import COMPRESSIONS, MODULES, SIDES, is_plain, uncompressed

PAIR = "::"


class Dataset(NamedTuple):
    """Line-aligned sides, or one bilingual file `pe` with, as `mt`, the same job before post-editing."""

    src: Path | None
    mt: Path | None
    pe: Path


def items_of(spec: str) -> list[str]:
    """A name that exists is taken as it stands, whatever signs it holds."""
    items = [spec] if _literal(spec) or (spec and Path(spec).is_dir()) else re.split(r",(?!\])", spec)
    return [item.strip() for item in items if item.strip()]


def datasets(spec: str) -> list[Dataset]:
    found = [dataset for item in items_of(spec) for dataset in _expand(item)]
    if not found:
        raise UserError(f"'{spec}' names no data.")
    return list(dict.fromkeys(found))


def resolve(spec: str) -> list[Path]:
    """Every file that `spec` names."""
    return [path for dataset in datasets(spec) for path in dataset if path]


def absolute(spec: str) -> str:
    """A spec that names the same files from any folder."""
    return ",".join(map(spec_of, datasets(spec)))


def spec_of(dataset: Dataset) -> str:
    _, mt, pe = dataset
    return f"{_quote(mt)}{PAIR}{_quote(pe)}" if mt and not is_plain(pe) else _quote(pe)


def _quote(path: Path) -> str:
    return re.sub(r"[,:]", r"[\g<0>]", glob.escape(str(path.absolute())))


def _expand(item: str) -> list[Dataset]:
    if PAIR not in item or _literal(item):
        return [_sides(path) if is_plain(path) else Dataset(None, None, path) for path in _matches(item)]
    before, after = map(_matches, item.split(PAIR, 1))
    if len(before) != len(after):
        raise UserError(f"{item} names {len(before)} files before post-editing, but {len(after)} after.")
    for path in before + after:
        if is_plain(path):
            raise UserError(
                f"{path} has no segment ids to pair by. Name plain files P.mt and P.pe, and give P."
            )
    return [Dataset(None, mt, pe) for mt, pe in zip(before, after, strict=True)]


def _literal(name: str) -> list[Path]:
    """The file of that name, or the sides that have it as their prefix."""
    return _glob(glob.escape(name))


def _glob(pattern: str) -> list[Path]:
    sides = [f".{side}{compression}" for side in SIDES for compression in ("", *COMPRESSIONS)]
    for endings in ([""], sides):
        names = [name for end in endings for name in glob.glob(pattern + end, recursive=True)]  # noqa: PTH207
        if paths := [path for path in map(Path, sorted(names)) if not path.is_dir()]:
            return paths
    return []


def _matches(item: str) -> list[Path]:
    item = str(Path(item).expanduser())
    if paths := _literal(item) or _glob(item):
        return paths
    if Path(item).is_dir():
        listing = list_files([item], ("pe",))
        if listing.failures or not listing.files:
            raise UserError(" ".join(listing.failures.values()) or f"The folder {item} has no post-edits.")
        return list(listing.files.values())
    raise UserError(f"Cannot find {item}: no file matches it, and there is no {item}.pe.")


def _sides(path: Path) -> Dataset:
    """The line-aligned files of which `path` is one."""
    name = uncompressed(path)
    if name.suffix[1:] not in SIDES:
        raise UserError(
            f"{path}: unknown format. Give a prefix of .src, .mt and .pe, or {', '.join(MODULES)}. "
            "If it is a table with tabs, name it .tsv."
        )
    src, mt, pe = (beside(path, side) for side in SIDES)
    if pe is None:
        raise UserError(f"Cannot find {name.with_suffix('.pe')}, the post-edits of {path}.")
    return Dataset(src, mt, pe)
