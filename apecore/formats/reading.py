"""Reading triples to train on, and texts to score, from files of any format."""

from collections import Counter
from collections.abc import Iterator, Sequence
from pathlib import Path

from apecore.corpus import Triple
from apecore.errors import UserError
from apecore.formats.kinds import is_plain, read_pieces, uncompressed
from apecore.formats.segment import LOCKED, UNTRANSLATED, Request, Segment
from apecore.formats.specs import PAIR, Dataset, datasets
from apecore.lines import read_aligned, read_lines

Key = tuple[str | None, str, int]
NO_MT = "no MT"


def read_corpus(
    spec: str,
    source_lang: str | None = None,
    target_lang: str | None = None,
    *,
    columns: str | None = None,
    need_mt: bool = True,
    skipped: Counter[str] | None = None,
) -> Iterator[Triple]:
    """The triples that `spec` names. Segments that are not post-edits are counted, by reason, in `skipped`.

    Without `need_mt`, a triple may have no MT, but then it has a source to make one from.
    """
    request = Request(source_lang, target_lang, columns)
    for dataset in datasets(spec):
        if is_plain(dataset.pe):
            yield from _plain_triples(dataset, need_mt)
        else:
            yield from _bilingual_triples(
                dataset, request, need_mt, Counter() if skipped is None else skipped
            )


def _plain_triples(dataset: Dataset, need_mt: bool) -> Iterator[Triple]:
    src, mt, _ = dataset
    if mt is None and (need_mt or src is None):
        prefix = uncompressed(dataset.pe).with_suffix("")
        raise UserError(
            f"Cannot find {prefix}.mt. Add it, or make the MT from {prefix}.src with --mt-command."
        )
    for row in read_aligned([path for path in dataset if path]):
        yield Triple(row[0] if src else None, row[-2] if mt else None, row[-1])


def _bilingual_triples(
    dataset: Dataset, request: Request, need_mt: bool, skipped: Counter[str]
) -> Iterator[Triple]:
    reasons: Counter[str] = Counter()
    found = False
    for segment, reason in _with_mt(dataset, request):
        if segment.settled == LOCKED:
            reason = LOCKED
        elif not segment.target.strip():
            reason = UNTRANSLATED
        elif segment.unreviewed:
            reason = "unreviewed"
        elif not reason and segment.mt is None and (need_mt or segment.src is None):
            reason = NO_MT
        if reason:
            reasons[reason] += 1
        else:
            found = True
            yield Triple(segment.src, segment.mt, segment.target)
    skipped.update(reasons)
    # One job of many may have nothing to learn from; only a file that lacks the MT is a mistake in the command.
    if not found and (reasons[NO_MT] or reasons["not in the MT file"]):
        counts = ", ".join(f"{count:,} {reason}" for reason, count in reasons.most_common())
        advice = (
            f"Its ids and sources must be those of {dataset.mt}."
            if dataset.mt
            else f"Name the MT column with --columns, give the job as BEFORE{PAIR}AFTER, or use --mt-command."
        )
        raise UserError(f"{dataset.pe} has no post-edit with its MT ({counts}). {advice}")


def _with_mt(dataset: Dataset, request: Request) -> Iterator[tuple[Segment, str | None]]:
    """Each segment, with its MT from the earlier file if there is one, or the reason why that has none."""
    if dataset.mt is None:
        yield from ((segment, None) for segment in _segments(dataset.pe, request))
        return
    earlier = {
        key: None if segment.settled or segment.from_memory else segment.target
        for key, segment in _keyed(dataset.mt, request._replace(side="mt"))
    }
    for key, segment in _keyed(dataset.pe, request):
        segment.mt = earlier.get(key)
        if key not in earlier:
            yield segment, "not in the MT file"
        else:
            yield segment, None if segment.mt and segment.mt.strip() else "not machine-translated"


def read_scored(
    pe: Path, others: Sequence[Path], target_lang: str | None = None, columns: str | None = None
) -> Iterator[tuple[str, ...]]:
    """Rows of a post-edit and the same segment in each other file.

    Bilingual files are paired by id, and plain ones by position. Naming `pe` again gives the MT that it keeps.
    """
    if all(map(is_plain, [pe, *others])):
        yield from read_aligned([pe, *others])
        return
    request = Request(None, target_lang, columns)
    references: dict[Key, str | None]
    if is_plain(pe):
        references = {(None, "", number): line for number, line in enumerate(read_lines(pe))}
    else:
        references = {
            key: segment.target if segment.target.strip() else None for key, segment in _keyed(pe, request)
        }
    sides = [_paired_side(path, pe, list(references), request) for path in others]
    rows = [row for row in zip(references.values(), *sides, strict=True) if None not in row]
    if not rows:
        raise UserError(f"No segment has a text in each of {', '.join(map(str, [pe, *others]))}.")
    yield from rows  # type: ignore[misc]


def _paired_side(path: Path, pe: Path, keys: list[Key], request: Request) -> Sequence[str | None]:
    """The text that `path` has for each of the segments of `pe`."""
    if is_plain(path):
        texts = list(read_lines(path))
    elif path.resolve() == pe.resolve():
        return [segment.mt for segment in _segments(pe, request)]
    else:
        by_key = {key: segment.target for key, segment in _keyed(path, request._replace(side="mt"))}
        if not is_plain(pe) and all(key in by_key for key in keys):
            return [by_key[key] for key in keys]
        if not is_plain(pe):
            name, source, _ = next(key for key in keys if key not in by_key)
            raise UserError(f"{path} lacks a segment of {pe}: {name or 'the one'} with source {source!r}.")
        texts = list(by_key.values())
    if len(texts) != len(keys):
        raise UserError(f"{path} has {len(texts):,} segments, but {pe} has {len(keys):,}.")
    return texts


def _segments(path: Path, request: Request) -> Iterator[Segment]:
    return (piece for piece in read_pieces(path, request) if isinstance(piece, Segment))


def _keyed(path: Path, request: Request) -> Iterator[tuple[Key, Segment]]:
    """Key segments by id and source, so that files which were sorted or resegmented never pair wrongly."""
    seen: Counter[tuple[str | None, str]] = Counter()
    for segment in _segments(path, request):
        name = (segment.id if isinstance(segment.id, str) else None, " ".join((segment.src or "").split()))
        seen[name] += 1
        yield (*name, seen[name]), segment
