"""How a command on several files ends: a table of counts by file, and then the files that failed."""

from collections.abc import Mapping, Sequence

from apecore.errors import UserError

# For each file: its figures, and a remark. One that failed has no figures.
Rows = Mapping[str, tuple[Sequence[str], str]]


def file_table(headings: Sequence[str], rows: Rows, remark: str = "") -> list[str]:
    from apecore.evaluation.score_table import table

    cells = [[name, *(figures or ["-"] * len(headings))] for name, (figures, _) in rows.items()]
    lines = table([["File", *headings], *cells])
    width = max(map(len, lines))
    remarks = [remark, *(text for _, text in rows.values())]
    return [f"{line:{width}}  {text}".rstrip() for line, text in zip(lines, remarks, strict=True)]


def raise_failures(causes: Mapping[str, str], total: int) -> None:
    """`causes` are by file. Those of a model or an engine may not name it."""
    if causes:
        lines = [cause if name in cause else f"{name}: {cause}" for name, cause in causes.items()]
        raise UserError("\n".join([f"{len(causes):,} of {total:,} files failed.", *lines]))
