"""Finding the source, MT and post-edit among a table's columns."""

import re
from collections.abc import Callable, Sequence
from typing import NamedTuple

from apecore.errors import UserError
from apecore.formats.tables.added import added_roles, read_marks
from apecore.formats.tables.headings import (
    ADDED,
    ROLES,
    TEXT_ROLES,
    Rows,
    bare,
    filled,
    find_header,
    is_header,
    language_in,
    names_text,
    role_of,
)
from apecore.formats.unit import Request, Unit
from apecore.languages import closest_language
from apecore.progress import log
from apecore.text.limits import Limits

# Headings that as often stand over ticks, dates or names as over text.
DOUBTFUL = {"edited", "final", "postedited", "machinetranslated", "reference", "ref"}
FLAG = re.compile(
    r"y(es)?|no?|true|false|x|ja|nein|wahr|falsch|oui|non|s[iíì]|done|[\W\d_]+|[\d-]+T[\d:.+Z-]+",
    re.IGNORECASE,
)


class Layout(NamedTuple):
    """The place of each role's column. `target` is the one to edit or to learn from."""

    places: dict[str, int]
    # How many rows come before the first segment.
    skip: int
    header: Sequence[str]
    request: Request
    label: object

    def unit(
        self, position: str | int, cell: Callable[[int], str], raw: bytes, render: Callable[[str], bytes]
    ) -> Unit | None:
        """The unit of a row, unless the row is empty or repeats the header."""
        text = {role: cell(place).replace("\r\n", "\n") for role, place in self.places.items()}
        src, target = text.get("src"), text["target"]
        if not (target.strip() or (src and src.strip())):
            return None
        repeats = self.header and target == self.header[self.places["target"]]
        if repeats and all(
            text[role] == self.header[place] for role, place in self.places.items() if role not in ADDED
        ):
            return None
        if "source language" in text or "target language" in text:
            self.request.check_languages(self.label, text.get("source language"), text.get("target language"))
        mt = text["mt"] if text.get("mt", "").strip() else None
        key = text.get("id", "").strip()
        unit = Unit(key or position, src, target, raw, render, mt, key, job=text.get("job", "").strip())
        if "context" in text or "file" in text:
            unit.context = f"{text.get('file', '').strip()} {text.get('context', '').strip()}".strip()
        if "max length" in text and (limit := re.match(r"\s*([1-9]\d{0,8})", text["max length"])):
            unit.limits = Limits(int(limit[1]))
        if "changes" in text or "kept" in text or "status" in text:
            read_marks(unit, text)
        return unit

    @property
    def marks(self) -> bool:
        """A row's status has to follow any edit, or the edit would pass for a review."""
        return self.request.marks or (self.request.editing and "status" in self.places)

    def widened(self, width: int, name: Callable[[str], str] = str) -> tuple[Layout, dict[int, str]]:
        """With the columns that the request needs, after the first `width`; and their headings."""
        wanted = {"target": "MT"} | {role: ADDED[role] for role in added_roles(self.request)}
        lacking = dict(enumerate([role for role in wanted if role not in self.places], width))
        headings = {place: name(wanted[role]) for place, role in lacking.items()}
        header = [*self.header, *[""] * (width - len(self.header)), *headings.values()]
        places = self.places | {role: place for place, role in lacking.items()}
        return (self._replace(places=places, header=header) if lacking else self), headings

    def announce(self) -> None:
        target = "MT" if self.request.side == "mt" else "post-edit"
        columns = ", ".join(
            f"{name} {repr(self.header[place].strip()) if self.header else place + 1}"
            for role, name in (("src", "source"), ("mt", "MT"), ("target", target))
            if (place := self.places.get(role)) is not None
        )
        above = f" Rows above the header, which are skipped: {self.skip - 1}." if self.skip > 1 else ""
        log.info("%s: the columns are %s.%s", self.label, columns, above)


class NoColumns(UserError):
    """The rows are not a table of segments."""


def header_score(rows: Rows, request: Request) -> tuple[int, int]:
    """How many known columns the header names, and which row that is."""
    named = _named(request)
    if named and all(name.isdecimal() for name in named.values()):
        return _header_over_numbers(rows, named, request)
    names = {name.casefold() for name in named.values()}
    score, at = find_header(rows, lambda cell: cell.strip().casefold() in names or role_of(cell, request))
    # One known word among others, further down, is likelier to be a segment.
    if score == 1 and not named and any(filled(row) > 1 for row in rows[:at]):
        return 0, 0
    return score, at


def _header_over_numbers(rows: Rows, named: dict[str, str], request: Request) -> tuple[int, int]:
    """Numbers are for tables without a header, so it takes a clear one, with no segment above it."""
    places = [int(name) - 1 for role, name in named.items() if role in TEXT_ROLES and role != "src"]
    for at, row in enumerate(rows):
        cells = [row[place] if 0 <= place < len(row) else "" for place in places]
        if is_header(row, request) and all(names_text(cell, request) for cell in cells):
            return filled(row), at
        if cells and filled(cells) == len(cells) and filled(row) >= len(named):
            break
    return 0, 0


def find_layout(rows: Rows, request: Request, label: object, header_first: bool = False) -> Layout:
    """Read the layout from a table's first rows."""
    score, at = (1, 0) if header_first else header_score(rows, request)
    header = rows[at] if score else []
    seen = header or max(rows, key=len, default=[])
    found: dict[str, list[int]] = {}
    for role, name in _named(request).items():
        if name.isdecimal():
            places = [int(name) - 1] if 0 < int(name) <= len(seen) else []
        else:
            places = [
                place for place, cell in enumerate(header) if cell.strip().casefold() == name.casefold()
            ]
        if places:
            found[role] = places
        elif not (role == "pe" if request.side == "mt" else role == "mt" and request.paired):
            raise NoColumns(f"{label} has no column {name!r}. It has {_listed(seen)}.")
    claimed = {place for places in found.values() for place in places}
    roles = {place: known for place, cell in enumerate(header) if (known := role_of(cell, request))}
    unwanted = claimed | _status_columns(roles, header, rows[at + 1 :])
    usual: dict[str, list[int]] = {}
    for place, role in roles.items():
        if place not in unwanted:
            usual.setdefault(role, []).append(place)
    chosen = {}
    for role, places in _assign(usual | found, request.side).items():
        chosen[role] = _choose(role, places, header, request, label)
    if request.marks and not header:
        raise NoColumns(f"{label}: --annotate and --mt-command add columns, so the table needs a header.")
    if "target" not in chosen and not (request.fill and "src" in chosen):
        wanted = "MT" if request.side == "mt" else "post-edits"
        language = f" in {request.target_lang}" if request.target_lang else ""
        raise NoColumns(
            f"{label}: found no column of {wanted}{language} among {_listed(seen)}. Name the columns, as in "
            "--columns src=English,mt=Raw,pe=Final, or number them, as in --columns src=1,mt=2,pe=3."
        )
    return Layout(chosen, at + 1 if header else 0, header, request, label)


def _status_columns(roles: dict[int, str], header: Sequence[str], rows: Rows) -> set[int]:
    """The columns that are headed like text but hold a status, such as "Edited" with yes or no."""
    values = {
        place: [row[place].strip() if place < len(row) else "" for row in rows]
        for place, role in roles.items()
        if role in TEXT_ROLES
    }
    if not values:
        return set()
    fullest = max(values.values(), key=lambda column: sum(map(len, column)))
    present = set(roles.values())

    def is_status(place: int) -> bool:
        pairs = [(own, text) for own, text in zip(values[place], fullest, strict=True) if own]
        if not pairs:
            return bare(header[place]) in DOUBTFUL and {"mt", "target"} <= present
        own, texts = map(set, zip(*pairs, strict=True))
        flags = all(map(FLAG.fullmatch, own)) and not all(map(FLAG.fullmatch, texts))
        return flags or (3 * len(own) <= len(texts) and max(map(len, own)) <= 20)

    return {
        place
        for place in values
        if roles[place] not in ("src", "target")
        and (bare(header[place]) in DOUBTFUL or "target" in present)
        and is_status(place)
    }


def _named(request: Request) -> dict[str, str]:
    named = {}
    for item in re.split(r",(?=\s*\w+\s*=)", request.columns) if request.columns else ():
        key, _, name = item.partition("=")
        role = ROLES.get(bare(key))
        if not role or not name.strip():
            raise UserError(
                f"--columns: {item!r} is not ROLE=COLUMN, with a role of "
                "src, mt, pe, target, id, context or job."
            )
        named[role] = name.strip()
    return named


def _assign(found: dict[str, list[int]], side: str) -> dict[str, list[int]]:
    """A column called "target" is the MT beside a post-edit, and the post-edit beside an MT."""
    mt, pe, target, reference = (found.pop(role, None) for role in ("mt", "pe", "target", "reference"))
    if side == "mt":
        sides = {"target": mt or target}
    elif mt and "kept" in found and not (pe or target or reference):
        sides = {"target": mt}  # The reviewer worked where we did.
    elif mt:
        sides = {"mt": mt, "target": pe or target or reference}
    else:
        sides = {"mt": target if pe or reference else None, "target": pe or reference or target}
    return found | {role: places for role, places in sides.items() if places}


def _choose(role: str, places: list[int], header: Sequence[str], request: Request, label: object) -> int:
    """The one column that can have this role, going by the languages in their names."""
    if not header or role not in ("src", "mt", "target"):
        return places[0]
    wanted = request.source_lang if role == "src" else request.target_lang
    codes = [language_in(header[place]) for place in places]
    if wanted and all(codes):
        best = closest_language(codes, wanted)
        if best is None:
            request.check_languages(label, *((codes[0], None) if role == "src" else (None, codes[0])))
        return places[best or 0]
    if len(places) > 1:
        names = _listed([header[place] for place in places])
        raise UserError(f"{label}: cannot choose between the columns {names}. Name one with --columns.")
    return places[0]


def _listed(row: Sequence[str]) -> str:
    return ", ".join(repr(cell[:30]) for cell in row[:12]) or "none"
