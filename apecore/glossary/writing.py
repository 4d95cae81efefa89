"""Writing a term over other words, with their capitals and their mnemonic."""

import re

from apecore.formats.glossary import GlossaryTerm
from apecore.glossary.passage import Passage, Span

CAPITAL_NOUNS = ("de", "lb")
_STARTS_SENTENCE = re.compile(r"(?:^|[.!?:\n>])[\W_]*$").search


def written_over(text: Passage, span: Span, form: str, term: GlossaryTerm, source: str) -> str | None:
    """None if it cannot stand there. `source` is the term as the segment's source writes it."""
    old, start = text[span], text.characters(span)[0]
    if "\n" in old or "\t" in old:
        return None
    is_first = bool(_STARTS_SENTENCE(text.text[max(start - 12, 0) : start].rjust(min(start, 13), "x")))
    if form.isupper() and term.source.isupper() and not (source.isupper() or term.is_verbatim):
        form = form.title() if text.language in CAPITAL_NOUNS else form.lower()  # It was typed in capitals.
    if term.is_verbatim:
        new = source if form.islower() else form
    elif (
        old.isupper()
        and len(old) > 1
        and ((source.isupper() and not term.source.isupper()) or text.text.isupper())
    ):
        new = form.upper()
    elif text.language in CAPITAL_NOUNS:
        if (
            old[0].islower()
            and form.istitle()
            and old.lower() not in (source.lower(), form.lower(), *term.forbidden)
        ):
            return None  # A verb or an adjective, where the term is a noun.
        new = _capitalised(form) if is_first and old[0].isupper() else form
    elif old[0].isupper() and (is_first or source[:1].isupper()):
        new = _capitalised(form)
    elif old[0].islower() and term.source[:1].isupper() and source.islower() and form[1:].islower():
        new = form.lower()  # The glossary starts each of its cells with a capital.
    else:
        new = form
    return "&" * ("&" in old and "&" not in new and " &" not in old) + new


def _capitalised(form: str) -> str:
    """But not "iPhone"."""
    return form[0].upper() + form[1:] if form.split()[0].islower() else form
