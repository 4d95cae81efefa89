"""Reading triples to train on from files of any format."""

from collections import Counter
from collections.abc import Iterator
from itertools import count, repeat
from pathlib import Path
from typing import Any

from apecore.errors import UserError
from apecore.formats.pairing import counterparts, describe, not_a_post_edit, units
from apecore.formats.plain import PlainText
from apecore.formats.specs import PAIR, Dataset, datasets
from apecore.formats.suffixes import is_plain, uncompressed
from apecore.formats.unit import ANNOTATED, LOCKED, Request, Unit
from apecore.storage.corpus import Triple
from apecore.storage.lines import read_aligned

NO_MT = "no MT"
Named = tuple[Triple, str | int, tuple[Path, str]]  # With its id, and its file and job.


def read_corpus(spec: str, *languages: str | None, **options: Any) -> Iterator[Triple]:
    """`read_with_ids`, without the ids."""
    return (triple for triple, _, _ in read_with_ids(spec, *languages, **options))


def read_with_ids(
    spec: str,
    source_lang: str | None = None,
    target_lang: str | None = None,
    *,
    columns: str | None = None,
    encoding: str | None = None,
    need_mt: bool = True,
    skipped: Counter[str] | None = None,
) -> Iterator[Named]:
    """The triples that `spec` names. Segments that are not post-edits are counted, by reason, in `skipped`.

    Without `need_mt`, a triple may have no MT, but then it has a source to make one from.
    """
    request = Request(source_lang, target_lang, columns, encoding)
    for dataset in datasets(spec):
        if is_plain(dataset.pe):
            yield from zip(
                _plain_triples(dataset, request, need_mt), count(1), repeat((dataset.pe, "")), strict=False
            )
        else:
            yield from _bilingual_triples(
                dataset, request, need_mt, Counter() if skipped is None else skipped
            )


def _plain_triples(dataset: Dataset, request: Request, need_mt: bool) -> Iterator[Triple]:
    src, mt, _ = dataset
    if mt is None and (need_mt or src is None):
        prefix = uncompressed(dataset.pe).with_suffix("")
        raise UserError(
            f"Cannot find {prefix}.mt. Add it, or make the MT from {prefix}.src with --mt-command."
        )
    for row in read_aligned([PlainText(path, request) for path in dataset if path]):
        yield Triple(row[0] if src else None, row[-2] if mt else None, row[-1])


def _bilingual_triples(
    dataset: Dataset, request: Request, need_mt: bool, skipped: Counter[str]
) -> Iterator[Named]:
    reasons: Counter[str] = Counter()
    found = False
    for unit, reason in _with_mt(dataset, request):
        reason = LOCKED if unit.settled == LOCKED else not_a_post_edit(unit) or reason
        if not reason and unit.mt is None and (need_mt or unit.src is None):
            reason = NO_MT
        if reason:
            reasons[reason] += 1
        else:
            found = True
            yield Triple(unit.src, unit.mt, unit.target), unit.id, (dataset.pe, unit.job)
    skipped.update(reasons)
    # One job of many may have nothing to learn from, but a file without any MT is a mistake in the command.
    if not found and (reasons[NO_MT] or reasons["not in the MT file"]):
        advice = (
            f"Its ids and sources must be those of {dataset.mt}."
            if dataset.mt
            else f"Name the MT column with --columns, give the job as BEFORE{PAIR}AFTER, or use --mt-command."
        )
        raise UserError(f"{dataset.pe} has no post-edit with its MT ({describe(reasons)}). {advice}")


def _with_mt(dataset: Dataset, request: Request) -> Iterator[tuple[Unit, str | None]]:
    """Each segment, with its MT from the earlier file if there is one, or the reason why that has none."""
    if dataset.mt is None:
        yield from ((unit, None) for unit in units(dataset.pe, request))
        return
    after = list(units(dataset.pe, request._replace(paired=True)))
    for unit, earlier in zip(after, counterparts(after, dataset.mt, request), strict=True):
        unit.mt = _engines_text(earlier) if earlier else None
        yield unit, None if unit.mt else "not machine-translated" if earlier else "not in the MT file"


def _engines_text(unit: Unit) -> str | None:
    if unit.settled == ANNOTATED:
        return unit.mt  # Its target is ours.
    return unit.target if unit.target.strip() and not (unit.settled or unit.from_memory) else None
