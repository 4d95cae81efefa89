"""Finding the same segment in several files, to train or to score."""

import logging
from collections import Counter
from collections.abc import Collection, Iterator, Sequence
from pathlib import Path

from apecore.errors import UserError
from apecore.formats.suffixes import is_plain, read_pieces
from apecore.formats.unit import UNTRANSLATED, Request, Unit
from apecore.storage.lines import read_aligned, read_lines

log = logging.getLogger("chained-ape")
# A segment's id if the file gives one, its source, and how often those two have occurred.
Key = tuple[str | None, str, int]


def units(path: Path, request: Request) -> Iterator[Unit]:
    return (piece for piece in read_pieces(path, request) if isinstance(piece, Unit))


def keyed_units(path: Path, request: Request) -> Iterator[tuple[Key, Unit]]:
    """The source is part of the key, so that files which were sorted or resegmented never pair wrongly."""
    seen: Counter[tuple[str | None, str]] = Counter()
    for unit in units(path, request):
        name = (unit.id if isinstance(unit.id, str) else None, " ".join((unit.src or "").split()))
        seen[name] += 1
        yield (*name, seen[name]), unit


def check_pairable(path: Path, keys: Collection[Key]) -> None:
    if keys and not any(name or source for name, source, _ in keys):
        raise UserError(f"{path} has neither ids nor sources, so its segments cannot be paired.")


def not_a_post_edit(unit: Unit) -> str | None:
    if not unit.target.strip():
        return UNTRANSLATED
    return "unreviewed" if unit.unreviewed else None


def describe(reasons: Counter[str]) -> str:
    return ", ".join(f"{count:,} {reason}" for reason, count in reasons.most_common()) or "no segments"


def read_scored(
    pe: Path, others: Sequence[Path], target_lang: str | None = None, columns: str | None = None
) -> Iterator[tuple[str, ...]]:
    """Rows of a post-edit and the same segment in each other file.

    Bilingual files are paired by id, plain ones by position. Naming `pe` again gives the MT that it keeps.
    """
    if all(map(is_plain, [pe, *others])):
        return read_aligned([pe, *others])
    request = Request(None, target_lang, columns, paired=pe not in others)
    keys: list[Key] = []
    if is_plain(pe):
        references: list[tuple[str, str | None]] = [(line, None) for line in read_lines(pe)]
    else:
        references = []
        for key, unit in keyed_units(pe, request):
            keys.append(key)
            references.append((unit.target, not_a_post_edit(unit)))
    sides = [_side(path, pe, keys, len(references), request) for path in others]
    rows = []
    reasons: Counter[str] = Counter()
    for (reference, reason), *texts in zip(references, *sides, strict=True):
        if not reason and None in texts:
            lacking = others[texts.index(None)]
            reason = "with no MT" if lacking.samefile(pe) else f"not in {lacking}"
        if reason:
            reasons[reason] += 1
        else:
            rows.append((reference, *texts))
    if not rows:
        raise UserError(f"{pe} has no post-edit to score against ({describe(reasons)}).")
    if reasons:
        log.warning("Segments of %s that are not scored: %s.", pe, describe(reasons))
    return iter(rows)


def _side(path: Path, pe: Path, keys: list[Key], size: int, request: Request) -> Sequence[str | None]:
    """The text that `path` has for each segment of `pe`."""
    if is_plain(path):
        texts = list(read_lines(path))
    elif path.resolve() == pe.resolve():
        return [unit.mt for unit in units(pe, request)]
    else:
        by_key = {key: unit.target for key, unit in keyed_units(path, request._replace(side="mt"))}
        if keys:
            check_pairable(path, by_key)
            return [by_key.get(key) for key in keys]
        texts = list(by_key.values())
    if len(texts) != size:
        raise UserError(f"{path} has {len(texts):,} segments, but {pe} has {size:,}.")
    return texts
