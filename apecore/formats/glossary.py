"""A termbase as a glossary: for each source term, the translations that it must and must not have."""

import re
import unicodedata
from collections.abc import Iterator
from pathlib import Path

import msgspec

from apecore.errors import UserError
from apecore.formats.suffixes import suffix
from apecore.formats.tables.headings import bare
from apecore.formats.termbase import NOTE, SOURCE, STATUS_FIELDS, TARGET, Entry, read_termbase, status_of
from apecore.formats.terms import TERMBASES, side_code, terms_in
from apecore.progress import log

# Columns that tools export beside the terms, and that say nothing of how to use them.
METADATA = re.compile(
    r"author|user|owner|date|time|creat|modif|updat|chang|subject|project|client|customer|product|reference"
    r"|url|link|gender|number|remark|explan|meaning|tags?$|flags?$|key$|^by$|^nr$"
)
FORBIDDEN_COLUMN = re.compile("forbid|deprecated|prohibited|banned|avoid|donotuse")
KEEP_COLUMN = re.compile("donottranslate|dnt|untranslatable")
_OR, _AND = re.compile(r"[;|\n](?<=[\w) ].)(?=\s*\w)", re.DOTALL), re.compile("[;|,\n]")
TICKS = ("x", "y", "yes", "true", "1", "n", "no", "false", "0", "-")
MAX_ACRONYM = 3  # A longer term in capitals may only have been typed so.
MAX_TERM = 300  # In characters.
GLOSSARY = "glossary.json"  # As it is saved with a model.


class GlossaryTerm(msgspec.Struct, frozen=True, gc=False, omit_defaults=True):
    """The first translation is the one to write. Without a `source`, `forbidden` holds in any segment."""

    source: str
    translations: tuple[str, ...] = ()
    forbidden: tuple[str, ...] = ()

    @property
    def is_verbatim(self) -> bool:
        return self.translations == (self.source,)


def read_glossary(
    path: Path | str, source_lang: str | None, target_lang: str, encoding: str | None = None
) -> list[GlossaryTerm]:
    path = Path(path)
    if suffix(path) not in TERMBASES:
        raise UserError(f"{path} is no glossary. Give a file named {', '.join(TERMBASES)}.")
    entries = read_termbase(path, [code for code in (source_lang, target_lang) if code], encoding)
    source, target = _languages(entries, path, source_lang, target_lang)
    _check_columns(entries, path)
    terms, unused, is_table = _Terms(), 0, suffix(path) != ".tbx"
    for entry in entries:
        found = list(_statements(entry, source, target, is_table))
        unused += not found
        for term, is_required in found:
            terms.add(term, is_required, entry.place)
    if not (merged := terms.merged()):
        raise UserError(
            f"{path} has no term with a translation into {target_lang}. "
            "A plain list of terms that must stay as they are is for --protected-terms."
        )
    if unused:
        log.info("%s: %s of %s entries lack a term or its translation.", path, unused, len(entries))
    return merged


def _languages(
    entries: list[Entry], path: Path, source_lang: str | None, target_lang: str
) -> tuple[str, str]:
    codes = list(dict.fromkeys(code for entry in entries for code in entry.terms))
    target = side_code(codes, target_lang, TARGET)
    others = [code for code in codes if code != target]
    source = side_code(others, source_lang, SOURCE)
    if not source_lang and source not in others and len(others) == 1:
        source = others[0]
    for code, language in ((target, target_lang), (source, source_lang)):
        if code not in codes and others not in ([], [source]):
            wanted = language or "the source language, which the model does not name"
            raise UserError(f"{path} has terms in {', '.join(codes)}, but none in {wanted}.")
    return source, target


def _check_columns(entries: list[Entry], path: Path) -> None:
    for name in dict.fromkeys(name for entry in entries for name, note in entry.notes.items() if note):
        known = (METADATA, FORBIDDEN_COLUMN, KEEP_COLUMN, STATUS_FIELDS)
        if not (NOTE.search(name) or status_of(name) or any(each.search(bare(name)) for each in known)):
            what = f"the unknown column {name!r}" if name else "a column with no heading"
            raise UserError(f"{path} has {what}. Head it with a language, or Status, Forbidden or Notes.")


def _statements(entry: Entry, source: str, target: str, is_row: bool) -> Iterator[tuple[GlossaryTerm, bool]]:
    """Each with whether it says which translation to write, and not only that one is allowed."""
    sources, targets = terms_in(entry, source), terms_in(entry, target)
    if any(len(term.text) > MAX_TERM for term in sources + targets):
        raise UserError(f"{entry.place}: a term has more than {MAX_TERM} characters.")
    row_status, forbidden = _remarks(entry)
    statuses = {term.status or row_status for term in sources + targets}
    allowed: dict[str | None, list[str]] = {"preferred": [], None: [], "admitted": []}
    for term in targets:
        texts = _alternatives(term.text) if is_row else [term.text]
        allowed.get(term.status or row_status, forbidden).extend(texts * ("do not translate" not in statuses))
    translations = [text for texts in allowed.values() for text in texts]
    names = [text for term in sources for text in (_alternatives(term.text) if is_row else [term.text])]
    if "do not translate" in statuses:
        given = [term.text for term in targets]
        if is_row and names and given and given[0].casefold() not in (name.casefold() for name in names):
            raise UserError(f"{entry.place}: '{names[0]}' is not to be translated, yet has '{given[0]}'.")
        yield from ((GlossaryTerm(name, (name,), tuple(forbidden)), True) for name in names or given)
    elif forbidden or (translations and names):
        for name in names or [""]:
            is_required = bool(name and (allowed["preferred"] or allowed[None]))
            yield GlossaryTerm(name, tuple(translations), tuple(forbidden)), is_required


def _remarks(entry: Entry) -> tuple[str | None, list[str]]:
    """A status in a column such as Type, and the terms in a column such as Forbidden."""
    status, forbidden = None, []
    for heading, note in entry.notes.items():
        if not note:
            continue
        name, is_tick = bare(heading), note.casefold() in TICKS
        if FORBIDDEN_COLUMN.search(name) and not is_tick:
            forbidden += _alternatives(note, _AND)
        elif STATUS_FIELDS.fullmatch(name) and name != "usage" and not status_of(note):
            raise UserError(
                f"{entry.place}: unknown status '{note}'. "
                "It can be required, admitted, forbidden or do not translate."
            )
        elif KEEP_COLUMN.search(name) and not is_tick:
            raise UserError(f"{entry.place}: the column {heading!r} takes yes or no, not '{note}'.")
        elif name in ("translate", "translatable") and note.casefold() in ("n", "no", "false", "0"):
            status = "do not translate"
        elif len(note.split()) <= 3:
            status = status or status_of(note) if re.search("type|flag|note|comment", name) else status
    return status, forbidden


def _alternatives(cell: str, separator: re.Pattern[str] = _OR) -> list[str]:
    return [text for part in separator.split(cell) if (text := " ".join(part.split()))]


class _Terms:
    """The statements about each source term, put together unless they contradict each other."""

    def __init__(self) -> None:
        self._terms: dict[tuple[str, ...], GlossaryTerm] = {}
        self._required: dict[tuple[str, ...], str] = {}  # The place that first said what to write.
        self._places: dict[tuple[str, ...], str] = {}

    def add(self, term: GlossaryTerm, is_required: bool, place: str) -> None:
        key = (identity(term),) if term.source else ("", *term.forbidden)
        if old := self._terms.get(key):
            first, second = old, term
            if is_required and key not in self._required:
                first, second = term, old
            elif is_required and _folded(term.translations).isdisjoint(_folded(old.translations)):
                raise UserError(
                    f"{place}: '{term.source}' is '{term.translations[0]}' here, but '{old.translations[0]}' "
                    f"at {self._required[key]}. Keep one, or give the other the status admitted."
                )
            term = GlossaryTerm(
                old.source,
                tuple(dict.fromkeys(first.translations + second.translations)),
                tuple(dict.fromkeys(old.forbidden + term.forbidden)),
            )
        if term.forbidden and (both := _folded(term.translations) & _folded(term.forbidden)):
            clash = set(term.translations) & set(term.forbidden)
            # "email" may be forbidden where "Email" is required, but then the two are written together.
            if clash or old:
                earlier = f" See also {self._places[key]}." if old else ""
                raise UserError(f"{place}: '{min(clash or both)}' is both required and forbidden.{earlier}")
        self._terms[key] = term
        self._places.setdefault(key, place)
        if is_required:
            self._required.setdefault(key, place)

    def merged(self) -> list[GlossaryTerm]:
        banned = {text.casefold(): key for key in self._terms if not key[0] for text in key[1:]}
        for key, term in self._terms.items() if banned else ():
            for text in term.translations:
                if (other := banned.get(text.casefold(), key)) != key:
                    raise UserError(
                        f"{self._places[key]}: '{text}' is required, but forbidden at {self._places[other]}."
                    )
        return list(self._terms.values())


def identity(term: GlossaryTerm) -> str:
    """The source term, in lower case unless its case tells it from another."""
    return unicodedata.normalize("NFKC", term.source if is_case_sensitive(term) else term.source.lower())


def is_case_sensitive(term: GlossaryTerm) -> bool:
    """As in "IT" and "iOS", and in a name that stays, such as "Windows"."""
    source = term.source
    if source.islower() or (source.isupper() and len(source) > MAX_ACRONYM and not term.is_verbatim):
        return False
    return term.is_verbatim or any(word[1:] != word[1:].lower() for word in re.split(r"[\s-]", source))


def _folded(texts: tuple[str, ...]) -> set[str]:
    return {text.casefold() for text in texts}
