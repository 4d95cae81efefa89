"""What the heading of a table's column means, and which row holds the headings."""

import re
from collections.abc import Callable, Sequence
from functools import lru_cache

from apecore.formats.unit import Request
from apecore.languages import base_language, named_language

# A header may be this far down, under a title and notes.
HEADER_ROWS = 20
# The columns that `--annotate` and `--mt-command` add, by role.
ADDED = {"kept": "MT before APE", "changes": "APE changes", "status": "APE status"}
NAMES = {
    "id": "id key identifier segmentid segid stringid unitid",
    "context": "context msgctxt ctx",
    "file": "file filename document",
    "job": "job jobid",
    "max length": "maxlength maxlen maxchars maxcharacters charlimit characterlimit",
    "src": "src source original",
    "mt": "mt nmt machinetranslation machinetranslated rawmt mtraw hyp hypothesis mttarget targetmt",
    "pe": "pe postedit postedited postediting postedition humanpostedit posteditedmt mtpe edited final",
    "target": "target tgt trg translation",
    "reference": "reference ref",
    "source language": "sourcelanguage sourcelang srclang",
    "target language": "targetlanguage targetlang tgtlang trglang",
    **{role: re.sub(r"\W", "", heading.lower()) for role, heading in ADDED.items()},
}
ROLES = {name: role for role, names in NAMES.items() for name in names.split()}
TEXT_ROLES = ("src", "mt", "pe", "target", "reference")
FILLER = re.compile(r"(?<=.)(?:text|segment|sentence|string|output|translation|target|s)$")
QUALIFIED = re.compile(r"(.+?)\s*[(\[](.+)[)\]]")
LANGUAGE = re.compile(r"[a-zA-Z]{2}(?:[-_][a-zA-Z0-9]{2,4}){0,2}")
Rows = Sequence[Sequence[str]]


def bare(heading: str) -> str:
    return re.sub(r"[\W_]", "", heading.casefold())


@lru_cache(256)  # The first rows of a table are searched several times.
def role_of(heading: str, request: Request) -> str | None:
    name = heading.strip()
    if match := QUALIFIED.fullmatch(name[:100]):
        # "Target (MT)", "Source (en-US)" or "German (de)".
        inner, outer = role_of(match[2], request), role_of(match[1], request)
        return inner if inner in ("mt", "pe") else outer or inner
    if role := ROLES.get(letters := bare(name)) or ROLES.get(FILLER.sub("", letters)):
        return role
    for role, language in (("target", request.target_lang), ("src", request.source_lang)):
        if language and LANGUAGE.fullmatch(name) and base_language(name) == base_language(language):
            return role
    return None


def language_in(heading: str) -> str:
    match = QUALIFIED.fullmatch(heading.strip()[:100])
    code = match[2] if match else heading.strip()
    return code if LANGUAGE.fullmatch(code) and code.lower() not in ROLES else ""


def names_text(heading: str, request: Request) -> bool:
    return role_of(heading, request) in TEXT_ROLES or bool(named_language(heading))


def is_header(cells: Sequence[str], request: Request) -> bool:
    """Whether a row that might as well be a segment names two columns, one of them of text."""
    known = {bare(cell): cell for cell in cells if role_of(cell, request) or named_language(cell)}
    return len(known) > 1 and any(names_text(cell, request) for cell in known.values())


def find_header(rows: Rows, is_known: Callable[[str], object]) -> tuple[int, int]:
    """How many known columns the likeliest header names, and which row that is."""
    scores = [len({cell.strip().casefold() for cell in row if is_known(cell)}) for row in rows]
    if not any(scores):
        return 0, 0
    # A row of labels and values, such as "Source:, en, Target:, de", is a note.
    notes = [0 < sum(cell.strip().endswith(":") for cell in row) < filled(row) for row in rows]
    best = max(range(len(rows)), key=lambda at: (scores[at] > 0 and not notes[at], scores[at]))
    # A segment further down may hold more of the known words than the header does.
    for at in range(best):
        if scores[at] > 1 and not notes[at] and filled(rows[at]) >= max(map(filled, rows[at:])) > 2:
            return scores[at], at
    return scores[best], best


def filled(row: Sequence[str]) -> int:
    return sum(1 for cell in row if cell.strip())
