"""Finding the source, MT and post-edit among a table's columns."""

import re
from collections.abc import Callable, Sequence
from typing import NamedTuple

from apecore.errors import UserError
from apecore.formats.unit import Request, Unit, closest_language
from apecore.languages import base_language

# A header may be this far down, under a title and notes.
HEADER_ROWS = 20
NAMES = {
    "id": "id key identifier segmentid segid stringid unitid",
    "src": "src source original",
    "mt": "mt nmt machinetranslation machinetranslated rawmt mtraw hyp hypothesis mttarget targetmt",
    "pe": "pe postedit postedited postediting postedition humanpostedit posteditedmt mtpe edited final",
    "target": "target tgt trg translation",
    "reference": "reference ref",
    "source language": "sourcelanguage sourcelang srclang",
    "target language": "targetlanguage targetlang tgtlang trglang",
}
ROLES = {name: role for role, names in NAMES.items() for name in names.split()}
FILLER = re.compile(r"(?<=.)(?:text|segment|sentence|string|output|translation|target|s)$")
QUALIFIED = re.compile(r"(.+?)\s*[(\[](.+)[)\]]")
LANGUAGE = re.compile(r"[a-zA-Z]{2}(?:[-_][a-zA-Z0-9]{2,4}){0,2}")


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
        """The segment of a row, unless the row is empty or repeats the header."""
        text = {role: cell(place).replace("\r\n", "\n") for role, place in self.places.items()}
        src, target = text.get("src"), text["target"]
        if not (target.strip() or (src and src.strip())):
            return None
        if self.header and all(cell(place) == self.header[place] for place in self.places.values()):
            return None
        self.request.check_languages(self.label, text.get("source language"), text.get("target language"))
        mt = text["mt"] if text.get("mt", "").strip() else None
        return Unit(text.get("id", "").strip() or position, src, target, raw, render, mt)


def header_score(rows: Sequence[Sequence[str]], request: Request) -> tuple[int, int]:
    """How many known columns the likeliest header names, and which row that is."""
    named = {name.casefold() for name in _named(request).values()}
    scores = [
        len(
            {
                cell.strip().casefold()
                for cell in row
                if cell.strip().casefold() in named or _role(cell, request)
            }
        )
        for row in rows
    ]
    best = max(scores, default=0)
    at = scores.index(best) if best else 0
    # One known word among others, further down, is likelier to be a segment.
    if best == 1 and not named and any(sum(map(bool, row)) > 1 for row in rows[:at]):
        return 0, 0
    return best, at


def find_layout(rows: Sequence[Sequence[str]], request: Request, label: object) -> Layout:
    """Read the layout from a table's first rows."""
    named = _named(request)
    score, at = header_score(rows, request)
    numbered = bool(named) and all(name.isdecimal() for name in named.values())
    header = rows[at] if score > numbered else []
    seen = header or max(rows, key=len, default=[])
    found: dict[str, list[int]] = {}
    for role, name in named.items():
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
    usual: dict[str, list[int]] = {}
    for place, cell in enumerate(header):
        if place not in claimed and (usual_role := _role(cell, request)):
            usual.setdefault(usual_role, []).append(place)
    chosen = {}
    for role, places in _assign(usual | found, request.side).items():
        chosen[role] = _choose(role, places, header, request, label)
    if "target" not in chosen:
        wanted = "MT" if request.side == "mt" else "post-edits"
        language = f" in {request.target_lang}" if request.target_lang else ""
        raise NoColumns(
            f"{label}: found no column of {wanted}{language} among {_listed(seen)}. Name the columns, as in "
            "--columns src=English,mt=Raw,pe=Final, or number them, as in --columns src=1,mt=2,pe=3."
        )
    return Layout(chosen, at + 1 if header else 0, header, request, label)


class NoColumns(UserError):
    """The rows are not a table of segments."""


def _named(request: Request) -> dict[str, str]:
    named = {}
    for item in re.split(r",(?=\s*\w+\s*=)", request.columns) if request.columns else ():
        key, _, name = item.partition("=")
        role = ROLES.get(key.strip().lower())
        if not role or not name.strip():
            raise UserError(
                f"--columns: {item!r} is not ROLE=COLUMN, with a role of src, mt, pe, target or id."
            )
        named[role] = name.strip()
    return named


def _role(cell: str, request: Request) -> str | None:
    name = cell.strip()
    if match := QUALIFIED.fullmatch(name[:100]):
        # "Target (MT)", "Source (en-US)" or "German (de)".
        inner, outer = _role(match[2], request), _role(match[1], request)
        return inner if inner in ("mt", "pe") else outer or inner
    key = re.sub(r"[\W_]", "", name.casefold())
    if role := ROLES.get(key) or ROLES.get(FILLER.sub("", key)):
        return role
    for role, language in (("target", request.target_lang), ("src", request.source_lang)):
        if language and LANGUAGE.fullmatch(name) and base_language(name) == base_language(language):
            return role
    return None


def _assign(found: dict[str, list[int]], side: str) -> dict[str, list[int]]:
    """A column called "target" is the MT beside a post-edit, and the post-edit beside an MT."""
    mt, pe, target, reference = (found.pop(role, None) for role in ("mt", "pe", "target", "reference"))
    if side == "mt":
        sides = {"target": mt or target}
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
    codes = [_language(header[place]) for place in places]
    if wanted and all(codes):
        best = closest_language(codes, wanted)
        if best is None:
            request.check_languages(label, *((codes[0], None) if role == "src" else (None, codes[0])))
        return places[best or 0]
    if len(places) > 1:
        names = _listed([header[place] for place in places])
        raise UserError(f"{label}: cannot choose between the columns {names}. Name one with --columns.")
    return places[0]


def _language(cell: str) -> str:
    match = QUALIFIED.fullmatch(cell.strip())
    code = match[2] if match else cell.strip()
    return code if LANGUAGE.fullmatch(code) and code.lower() not in ROLES else ""


def _listed(row: Sequence[str]) -> str:
    return ", ".join(repr(cell[:30]) for cell in row[:12]) or "none"
