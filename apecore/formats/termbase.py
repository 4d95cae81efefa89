"""Term tables (CSV, TSV, xlsx) and TBX termbases, read as entries that have their terms by language."""

import re
import unicodedata
from collections.abc import Collection, Iterator, Sequence
from pathlib import Path
from typing import Literal, NamedTuple

from apecore.errors import UserError
from apecore.formats.suffixes import check_regular, suffix
from apecore.formats.tables.delimited import read_rows
from apecore.formats.tables.headings import HEADER_ROWS, Rows, bare, filled, find_header
from apecore.formats.tables.workbook import open_workbook
from apecore.formats.xml.tree import XML_LANG, Node, elements
from apecore.languages import base_language, language_of_heading
from apecore.progress import log
from apecore.storage.lines import raw_blocks

Status = Literal["preferred", "admitted", "forbidden", "do not translate"]
# How TBX and people's tables say each, without case, spaces and signs.
STATUSES: dict[Status, str] = {
    "preferred": "preferred|required|approved|standardized|legal|regulated",
    "admitted": "admitted|allowed",
    "forbidden": "forbidden|deprecated|superseded|obsolete|notrecommended|donotuse|prohibited|banned",
    "do not translate": "donottranslate|dnt|untranslatable|nontranslatable|readonly",
}
STATUS_FIELDS = re.compile("(?:term|usage|administrative)?status|usage|normativeauthorization")
# Headings that stand for a language without naming it.
SOURCE, TARGET = "source", "target"
SIDES = {
    **dict.fromkeys(("source", "src", "sourceterm", "sourceterms", "sourcetext", "term", "terms"), SOURCE),
    **dict.fromkeys(("protectedterm", "protectedterms"), SOURCE),
    **dict.fromkeys(("target", "tgt", "targetterm", "targetterms", "targettext", "translation"), TARGET),
}
# Headings over remarks, even where they name a language, as "Definition (de)" does.
NOTE = re.compile(
    r"note|comment|defin|descri|context|example|status|usage|type|categ|domain|case|speech|forbid|translate"
    r"|^(?:id|no\.?|#|pos|dnt)$",
    re.IGNORECASE,
)
# These are also the codes of Indonesian and Norwegian.
NUMBERINGS = ("id", "no")
QUOTED = re.compile(r""""([^"]*)"|'([^']*)'|[“„]([^“„”]*)[”“]|[‘‚]([^‘‚’]*)[’‘]|[«»]([^«»]*)[»«]""")


class Term(NamedTuple):
    text: str
    status: Status | None = None


class Entry(NamedTuple):
    """One row or concept."""

    # The file and line, or id, to name in a message.
    place: str
    # By language code as the file spells it, or by SOURCE and TARGET. A language without a term has none.
    terms: dict[str, list[Term]]
    # The cells of a table's other columns, by heading.
    notes: dict[str, str]


def read_termbase(path: Path, languages: Collection[str] = (), encoding: str | None = None) -> list[Entry]:
    """The terms are in NFC, without quotes around them. A single column needs no heading, and is SOURCE.

    `languages` are those that the caller expects, so that a column "id" can be Indonesian.
    """
    check_regular(path)
    if suffix(path) == ".tbx":
        concepts = elements(raw_blocks(path), path, "martif|tbx", ("termEntry", "conceptEntry"))
        return [
            _concept(node, f"{path}, entry {node.attributes.get('id', n)}")
            for n, node in enumerate(concepts, 1)
        ]
    headings = _Headings({base_language(code) for code in languages})
    if suffix(path) != ".xlsx":
        rows = [(row.line, row.cells) for row in read_rows(path, encoding, headings.find)]
        return list(_table(rows, f"{path}, line", headings))
    with open_workbook(path) as book:
        sheets = {name: list(book.rows(member)) for member, name in book.sheets.items()}
    sheets = {name: rows for name, rows in sheets.items() if any(filled(cells) for _, cells in rows)}
    tables = {
        name: rows for name, rows in sheets.items() if headings.find([cells for _, cells in rows])[0] > 1
    }
    if skipped := [repr(name) for name in sheets if tables and name not in tables]:
        log.warning("%s: skipped the sheets without columns of terms: %s.", path, ", ".join(skipped))
    return [
        entry
        for name, rows in (tables or sheets).items()
        for entry in _table(rows, f"{path}, sheet {name}, row", headings)
    ]


def clean_term(text: str) -> str:
    text = unicodedata.normalize("NFC", text).strip().removeprefix("\ufeff")
    quoted = QUOTED.fullmatch(text)
    return "".join(quoted.groups("")).strip() if quoted else text


def status_of(text: str) -> Status | None:
    return next((status for status, names in STATUSES.items() if re.match(names, bare(text))), None)


class _Headings(NamedTuple):
    expected: set[str]

    def language(self, heading: str) -> str | None:
        name = bare(heading)
        if name in NUMBERINGS and (base_language(name) not in self.expected or not heading.strip().islower()):
            return None
        # "Term (de)", "German term" and "de_term" all name a language.
        rest = re.sub(r"(?i)^terms?[\W_]+(?=\w+$)|[\W_]+terms?$", "", heading.strip()[:100])
        is_note = NOTE.search(name) and name not in NUMBERINGS
        return SIDES.get(name) or (None if is_note else language_of_heading(rest))

    def find(self, rows: Rows) -> tuple[int, int]:
        """The header names a language, and has nothing but titles and notes above it."""
        rows = rows[:HEADER_ROWS]
        score, at = find_header(rows, lambda cell: self.language(cell) or STATUS_FIELDS.fullmatch(bare(cell)))
        if score == 1 and any(filled(row) >= filled(rows[at]) for row in rows[:at]):
            return 0, 0
        return (score, at) if score and any(map(self.language, rows[at])) else (0, 0)


def _table(rows: Sequence[tuple[int, list[str]]], label: str, headings: _Headings) -> Iterator[Entry]:
    rows = [(number, cells) for number, cells in rows if not (number == 1 and cells[:1] == ["sep="])]
    used = {place for _, cells in rows for place, cell in enumerate(cells) if cell.strip()}
    score, at = headings.find([cells for _, cells in rows])
    header = rows[at][1] if score else []
    languages = {place: code for place, cell in enumerate(header) if (code := headings.language(cell))}
    is_headed = {base_language(code) for code in languages.values()} & {*headings.expected, SOURCE, TARGET}
    if len(used) == 1 and not is_headed:
        header, languages = [], dict.fromkeys(used, SOURCE)  # "IT" or "Polish" may well be the first term.
    for number, cells in rows[at + 1 if header else 0 :]:
        if filled(cells) and (not languages or (header and filled(cells[len(header) :]))):
            raise UserError(
                f"{label} {number}: cannot tell which cells are terms. Head each column with its language, "
                "such as en or German, and put quotes around a term that holds the separator."
            )
        if not filled(cells) or cells == header:
            continue
        cells = cells + [""] * (max(len(header), *(place + 1 for place in languages)) - len(cells))
        notes = {
            name.strip(): cells[place].strip() for place, name in enumerate(header) if place not in languages
        }
        status = _row_status(notes)
        terms: dict[str, list[Term]] = {code: [] for code in languages.values()}
        for place, code in languages.items():
            terms[code] += [Term(text, status)] if (text := clean_term(cells[place])) else []
        yield Entry(f"{label} {number}", terms, {name: note for name, note in notes.items() if name or note})


def _row_status(notes: dict[str, str]) -> Status | None:
    """From a status column, or from a tick in a column such as "Forbidden"."""
    for name, note in notes.items():
        ticked = note.casefold() in ("x", "y", "yes", "true", "1")
        if status := status_of(note if STATUS_FIELDS.fullmatch(bare(name)) else name if ticked else ""):
            return status
    return None


def _concept(concept: Node, place: str) -> Entry:
    terms: dict[str, list[Term]] = {}
    for section in concept.all("langSet") + concept.all("langSec"):
        code = section.attributes.get(XML_LANG) or section.attributes.get("lang")
        if not code:
            raise UserError(f"{place}: a <{section.name}> has no xml:lang.")
        for group in (child for child in section.children if isinstance(child, Node)):
            texts = [clean_term(" ".join(term.text().split())) for term in group.below("term")]
            terms.setdefault(code, []).extend(Term(text, _term_status(group)) for text in texts if text)
    return Entry(place, terms, {})


def _term_status(node: Node) -> Status | None:
    """TBX names a field in the `type` of a note or, in its DCT style, as an element."""
    if STATUS_FIELDS.fullmatch(bare(node.attributes.get("type", node.name))):
        return status_of(node.text())
    return next(
        filter(None, (_term_status(child) for child in node.children if isinstance(child, Node))), None
    )
