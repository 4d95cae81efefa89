"""The columns that stand in for what a table lacks: the engine's MT, a note, and a state."""

import re
from collections.abc import Callable

from apecore.formats.notes import fingerprint
from apecore.formats.unit import ANNOTATED, Request, Unit

FORMULA_STARTS = ("=", "+", "-", "@")
# Also what is defused already, so that taking one apostrophe off always gives the text back.
_LIKE_FORMULA = re.compile(r"'*(?:\s*[-=+@]|[\t\r])")


def added_roles(request: Request) -> list[str]:
    return ["kept", "changes"] * request.annotate + ["status"] * request.fill


def new_cells(
    unit: Unit, places: dict[str, int], escape: Callable[[str], str] | None = None
) -> dict[int, str]:
    """What editing has given a row, by column."""
    cells = {}
    if unit.new is not None:
        cells["target"] = unit.new
    if unit.note:
        cells |= {"kept": (escape or _unambiguous)(unit.before), "changes": unit.note}
    if unit.new and (unit.filled or unit.unreviewed):
        cells["status"] = _needs_review(unit.new)
    return {places[role]: text for role, text in cells.items()}


def read_marks(unit: Unit, cells: dict[str, str]) -> None:
    if (kept := cells.get("kept", "")).strip():
        unit.mt = kept[1:] if kept[0] == "'" and _LIKE_FORMULA.match(kept) else kept
        unit.settled = ANNOTATED
    # A reviewer who changes the text has reviewed it. So has one who fills a column of post-edits.
    unit.unreviewed = "mt" not in cells and cells.get("status", "").strip() == _needs_review(unit.target)


def defused(text: str) -> str:
    """For CSV and TSV, where only an apostrophe before it keeps a spreadsheet from running it."""
    return "'" + text if _LIKE_FORMULA.match(text) else text


def _unambiguous(text: str) -> str:
    return defused(text) if text.startswith("'") else text


def _needs_review(text: str) -> str:
    return f"needs review ({fingerprint(text)})"
