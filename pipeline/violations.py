"""Telling the user which segments still break the glossary: in the summary, and in a file."""

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import msgspec

from apecore.editing.editor import Violation
from apecore.errors import UserError
from apecore.formats.streams import open_output
from apecore.storage.files import check_output
from pipeline.planning import Plan

MAX_SHOWN = 10
Row = dict[str, Any]


def rows(ids: Sequence[str | int], results: Sequence[Any]) -> Iterator[Row]:
    for name, result in zip(ids, results, strict=True):
        yield from ({"segment": name, **msgspec.structs.asdict(each)} for each in result.violations)


def _all_rows(plan: Plan, counts: Sequence[Row]) -> list[Row]:
    return [
        {"file": file.name.encode(errors="replace").decode(), **row} if plan.is_mirrored else row
        for file, each in zip(plan.files, counts, strict=True)
        for row in each.get("violations", ())
    ]


def describe_violations(plan: Plan, counts: Sequence[Row]) -> list[str]:
    if not (found := _all_rows(plan, counts)):
        return []
    lines = [f"Glossary violations, which could not be fixed safely: {len(found):,}."]
    for row in found[:MAX_SHOWN]:
        file, violation = row.get("file"), Violation(row["term"], row["expected"], row["forbidden"])
        lines.append(f"  {file + ', ' if file else ''}segment {row['segment']}: {violation}")
    return lines + ["  --violations FILE lists them all."] * (len(found) > MAX_SHOWN)


def check_violations_file(path: Path, plan: Plan, inputs: list[Path], outputs: list[Path]) -> None:
    if path.resolve() in (each.resolve() for each in outputs):
        raise UserError(f"--violations and another output are both {path}. Choose two names.")
    own = [each for model in plan.models for each in model.rglob("*")]
    check_output(path, [*inputs, *plan.sources, *own])


def write_violations(path: Path, plan: Plan, counts: Sequence[Row]) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    with open_output(path, streamed=False) as file:
        file.writelines(msgspec.json.encode(row) + b"\n" for row in _all_rows(plan, counts))
