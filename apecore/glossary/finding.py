"""Finding any of many terms in a text, in a time that does not grow with their number."""

from collections.abc import Iterable, Iterator
from functools import lru_cache
from typing import NamedTuple

from apecore.formats.glossary import GlossaryTerm, is_case_sensitive
from apecore.glossary.forms import MAX_ENDING, Forms, root
from apecore.glossary.passage import TOKEN, Passage, Phrase, Span, phrase_of


class Mention(NamedTuple):
    term: GlossaryTerm
    span: Span
    is_inflected: bool


class Finder:
    def __init__(self, terms: Iterable[tuple[str, GlossaryTerm]], forms: Forms) -> None:
        """Each term comes with the text to look for."""
        self._forms = forms
        self._terms: dict[Phrase, list[GlossaryTerm]] = {}
        for text, term in terms:
            self._terms.setdefault(phrase_of(text), []).append(term)
        self._starts = {phrase[:size] for phrase in self._terms for size in range(1, len(phrase))}
        self._roots: dict[str, list[str]] = {}
        for word in dict.fromkeys(word for phrase in self._terms for word in phrase):
            self._roots.setdefault(root(word), []).append(word)
        self._bases = lru_cache(1 << 16)(self._find_bases)

    def find(self, passage: Passage) -> list[Mention]:
        """From the left, the longest first, so that "file system" is not also "file"."""
        mentions, end = [], 0
        bases = list(map(self._bases, passage.keys)) if self._terms else []
        for start, first in enumerate(bases):
            if first and start >= end and (mention := next(self._mentions(passage, bases, start), None)):
                mentions.append(mention)
                end = mention.span[1]
        return mentions

    def _mentions(self, passage: Passage, bases: list[list[str]], start: int) -> Iterator[Mention]:
        whole: list[Phrase] = []
        open_: list[Phrase] = [()]
        for index in range(start, len(bases)):
            longer = [(*phrase, base) for phrase in open_ for base in bases[index]]
            whole[:0] = [phrase for phrase in longer if phrase in self._terms]
            if not (open_ := [phrase for phrase in longer if phrase in self._starts]):
                break
        for phrase in whole:
            span = start, start + len(phrase)
            if passage.is_prose(span):
                for term in sorted(self._terms[phrase], key=is_case_sensitive, reverse=True):
                    if not term.source or _is_written_as(passage[span], term):
                        yield Mention(term, span, phrase != passage.keys[slice(*span)])

    def _find_bases(self, word: str) -> list[str]:
        """The terms' words of which this is a form, the closest first."""
        sizes = range(len(word), max(len(word) - MAX_ENDING - 1, 0), -1)
        found = (base for size in sizes for base in self._roots.get(word[:size], ()))
        return sorted((base for base in found if self._forms.is_form(word, base)), key=word.__ne__)


def _is_written_as(text: str, term: GlossaryTerm) -> bool:
    """Hyphens make a term part of something else, as in "out-of-date"."""
    is_joined = text.count("-") > term.source.count("-")
    return not is_joined and (not is_case_sensitive(term) or same_case(text, term.source))


def same_case(text: str, term: str) -> bool:
    pairs = zip(TOKEN.findall(text.replace("&", "")), TOKEN.findall(term.replace("&", "")), strict=False)
    return all(
        a == b or a.lower() != b.lower() for one, other in pairs for a, b in zip(one, other, strict=False)
    )
