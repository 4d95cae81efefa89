"""Lists of protected terms: plain lines, tables and TBX."""

import re
from collections.abc import Iterator
from pathlib import Path

from apecore.errors import UserError
from apecore.formats.plain import PlainText
from apecore.formats.suffixes import is_plain, suffix
from apecore.formats.termbase import NOTE, SOURCE, TARGET, Entry, Term, clean_term, read_termbase
from apecore.formats.unit import Request
from apecore.languages import base_language, closest_language, same_code, same_language
from apecore.storage.lines import read_lines

TERMBASES = (".csv", ".tsv", ".xlsx", ".tbx")
# Tabs between words, or quoted cells.
CELLS = re.compile(r"""\t|^(["']).*\1\s*[,;]\s*(?:$|["'])|^".*"[,;]\S|\S[,;]".*"$""")


def read_terms(
    path: Path | str | None,
    source_lang: str | None = None,
    target_lang: str | None = None,
    encoding: str | None = None,
) -> tuple[str, ...]:
    """The terms, in NFC. Of an entry in several languages, they are those that the target may hold."""
    if not path:
        return ()
    path = Path(path)
    if suffix(path) in TERMBASES:
        entries = read_termbase(path, [code for code in (source_lang, target_lang) if code], encoding)
        terms = list(_usable(entries, path, source_lang, target_lang))
    elif is_plain(path):
        terms = _listed(path, Request(source_lang, target_lang, encoding=encoding))
    else:
        raise UserError(f"{path} is no term list. Give one term a line, or {', '.join(TERMBASES)}.")
    if not terms and suffix(path) in TERMBASES:
        raise UserError(f"{path} has no terms to protect.")
    return tuple(dict.fromkeys(terms))


def _listed(path: Path, request: Request) -> list[str]:
    lines = {
        number: text
        for number, line in enumerate(read_lines(PlainText(path, request)), 1)
        if (text := line.strip())
    }
    # One term may hold a comma, as in "1,5 V", but where all do, they are rows.
    is_table = len(lines) > 1 and all(re.search(r";|,(?! )", line) for line in lines.values())
    for number, line in lines.items():
        if is_table or CELLS.search(line):
            raise UserError(
                f"{path}, line {number}: several cells, where one term was expected. "
                "If the file is a table, name it .csv or .tsv, and head each column with its language."
            )
    return list(filter(None, map(clean_term, lines.values())))


def _usable(
    entries: list[Entry], path: Path, source_lang: str | None, target_lang: str | None
) -> Iterator[str]:
    codes = list(dict.fromkeys(code for entry in entries for code in entry.terms))
    source, target = side_code(codes, source_lang, SOURCE), side_code(codes, target_lang, TARGET)
    # A list in the source language alone names what stays as it is.
    if codes == [source]:
        headings = {name for entry in entries for name, note in entry.notes.items() if note}
        if unknown := sorted(name for name in headings if not NOTE.search(name)):
            raise UserError(
                f"{path}: cannot tell whether the column {unknown[0]!r} holds terms. "
                "Head it with a language code, such as de, or call it Notes."
            )
    elif codes and target not in codes:
        raise UserError(
            f"{path} has terms in {', '.join(codes)}, but none in {target_lang or 'the target language'}."
        )
    for entry in entries:
        translations, originals = terms_in(entry, target), terms_in(entry, source)
        kept = [term for term in originals if not translations or term.status == "do not translate"]
        yield from (term.text for term in translations + kept if term.status != "forbidden")


def side_code(codes: list[str], language: str | None, side: str) -> str:
    """The code that a termbase has for `language`, or else `side`."""
    return codes[place] if language and (place := closest_language(codes, language)) is not None else side


def terms_in(entry: Entry, language: str) -> list[Term]:
    """A termbase may have `de` in one entry and `de-DE` in the next. Two regions never mix."""
    return [
        term
        for code, terms in entry.terms.items()
        if same_code(code, language)
        or (same_language(code, language) and base_language(code) in (code.lower(), language.lower()))
        for term in terms
    ]
