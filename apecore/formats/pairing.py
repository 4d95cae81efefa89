"""Finding the same segment in several files, to train or to score."""

from collections import Counter, deque
from collections.abc import Iterator, Sequence
from pathlib import Path

from msgspec.structs import replace

from apecore.errors import UserError
from apecore.formats.plain import PlainText
from apecore.formats.suffixes import is_plain, read_pieces
from apecore.formats.unit import OTHER_VARIANT, UNTRANSLATED, Request, Unit, encode
from apecore.progress import log, tally
from apecore.storage.lines import read_aligned, read_lines


def units(path: Path, request: Request) -> Iterator[Unit]:
    """Without the file's bytes, so that a whole job can be held."""
    pieces = read_pieces(path, request)
    return (replace(piece, raw=b"", render=encode) for piece in pieces if isinstance(piece, Unit))


def counterparts(wanted: Sequence[Unit], path: Path, request: Request) -> list[Unit | None]:
    """For each of `wanted`, the unit of the MT file `path` that has its id, source and context.

    The source counts, so that sorted or resegmented files never pair wrongly. Repeats pair in order.
    """
    found = list(units(path, request._replace(side="mt")))
    if found and not any(any(_name(unit)) for unit in found):
        raise UserError(f"{path} has neither ids nor sources, so its segments cannot be paired.")
    contexts = [{unit.context for unit in side} for side in (wanted, found)]
    # Where just one file has contexts, they cannot help.
    shared = contexts[0] & contexts[1]
    has_contexts = all(map(any, contexts))
    waiting: dict[tuple[str, str, str | None], deque[Unit]] = {}

    def key(unit: Unit) -> tuple[str, str, str | None]:
        return *_name(unit), unit.context if has_contexts and unit.context in shared else None

    for unit in found:
        waiting.setdefault(key(unit), deque()).append(unit)
    # A context that was renamed still pairs, but only where it is clear with which.
    unclear = {
        name for name, queue in waiting.items() if has_contexts and len({each.context for each in queue}) > 1
    }
    queues = (None if (name := key(unit)) in unclear else waiting.get(name) for unit in wanted)
    return [queue.popleft() if queue else None for queue in queues]


def _name(unit: Unit) -> tuple[str, str]:
    return unit.key, " ".join((unit.src or "").split())


def not_a_post_edit(unit: Unit) -> str | None:
    if not unit.target.strip():
        return OTHER_VARIANT if unit.settled == OTHER_VARIANT else UNTRANSLATED
    return "unreviewed" if unit.unreviewed else None


def describe(reasons: Counter[str]) -> str:
    return tally(reasons) or "no segments"


def read_scored(
    pe: Path,
    others: Sequence[Path],
    target_lang: str | None = None,
    columns: str | None = None,
    encoding: str | None = None,
) -> Iterator[tuple[str, ...]]:
    """Rows of a post-edit and the same segment in each other file.

    Bilingual files are paired by id, plain ones by position. Naming `pe` again gives the MT that it keeps.
    """
    request = Request(None, target_lang, columns, encoding, paired=pe not in others)
    if all(map(is_plain, [pe, *others])):
        return read_aligned([PlainText(path, request) for path in (pe, *others)])
    if is_plain(pe):
        lines = enumerate(read_lines(PlainText(pe, request)), 1)
        references = [Unit(number, None, line, b"", encode) for number, line in lines]
    else:
        references = list(units(pe, request))
    sides = [_side(path, pe, references, request) for path in others]
    rows = []
    reasons: Counter[str] = Counter()
    bilingual = not is_plain(pe)
    for reference, *texts in zip(references, *sides, strict=True):
        reason = not_a_post_edit(reference) if bilingual else None
        if not reason and None in texts:
            lacking = others[texts.index(None)]
            reason = "with no MT" if lacking.samefile(pe) else f"not in {lacking}"
        if reason:
            reasons[reason] += 1
        else:
            rows.append((reference.target, *texts))
    if not rows:
        raise UserError(f"{pe} has no post-edit to score against ({describe(reasons)}).")
    if reasons:
        log.warning("Segments of %s that are not scored: %s.", pe, describe(reasons))
    return iter(rows)


def _side(path: Path, pe: Path, references: list[Unit], request: Request) -> Sequence[str | None]:
    """The text that `path` has for each segment of `pe`."""
    if is_plain(path):
        texts = list(read_lines(PlainText(path, request)))
    elif path.resolve() == pe.resolve():
        return [unit.mt for unit in references]
    elif is_plain(pe):
        texts = [unit.target for unit in units(path, request._replace(side="mt"))]
    else:
        return [unit.target if unit else None for unit in counterparts(references, path, request)]
    if len(texts) != len(references):
        raise UserError(f"{path} has {len(texts):,} segments, but {pe} has {len(references):,}.")
    return texts
