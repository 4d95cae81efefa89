"""What a glossary asks of one segment, and whether a text has it."""

from bisect import bisect
from collections import defaultdict
from collections.abc import Iterator
from functools import cached_property
from typing import NamedTuple

from rapidfuzz.fuzz import ratio

from apecore.editing.editor import Violation
from apecore.formats.glossary import GlossaryTerm, is_case_sensitive
from apecore.glossary.finding import Finder, Mention, same_case
from apecore.glossary.forms import Forms, occurrences
from apecore.glossary.passage import Passage, Span, is_unspaced, phrase_of


class Demands(NamedTuple):
    source: Passage
    mentions: dict[GlossaryTerm, list[Mention]]
    banned: Finder  # The terms that are forbidden in any segment.
    forms: Forms  # Of the target language.


class Reading:
    """A text, held against a segment's demands."""

    def __init__(self, text: str, demands: Demands) -> None:
        self.text, self._demands, self._forms = Passage(text, demands.forms.language), demands, demands.forms

    @cached_property
    def forbidden(self) -> list[tuple[GlossaryTerm, Span]]:
        found = [(each.term, each.span) for each in self._demands.banned.find(self.text)]
        for term in self._demands.mentions:
            for phrase in map(phrase_of, term.forbidden):
                spans = filter(self.text.is_prose, occurrences(self.text, phrase, self._forms.is_form))
                found += [(term, span) for span in spans]
        required: dict[int, list[tuple[Span, str]]] = defaultdict(list)  # By each of its tokens.
        for term in dict.fromkeys([*(term for term, _ in found), *self._demands.mentions]) if found else ():
            for translation in term.translations:
                for span in occurrences(self.text, phrase_of(translation), self._forms.is_form):
                    for index in range(*span):
                        required[index].append((span, translation))
        return [
            (term, span)
            for term, span in found
            if not any(self._excuses(*each, term, span) for each in required[span[0]])
        ]

    def _excuses(self, place: Span, translation: str, term: GlossaryTerm, span: Span) -> bool:
        """A forbidden word may be part of a required phrase, or differ from it only in its case or ending."""
        if place != span:
            return span[1] <= place[1]
        written = self.text[span]
        return _likeness(written, translation) >= max(_likeness(written, each) for each in term.forbidden)

    @cached_property
    def translations(self) -> dict[GlossaryTerm, list[Span]]:
        return {term: list(dict.fromkeys(self._translations(term))) for term in self._demands.mentions}

    def _translations(self, term: GlossaryTerm) -> Iterator[Span]:
        source, forbidden = self._demands.source, {at for _, span in self.forbidden for at in range(*span)}
        copies = {source[each.span].lower() for each in self._demands.mentions[term]}
        for translation in term.translations:
            phrase = phrase_of(translation)
            for span in occurrences(self.text, phrase, self._forms.is_akin):
                written = self.text[span].replace("&", "")
                if term.is_verbatim:
                    is_right = not is_case_sensitive(term) or same_case(written, translation)
                    is_right &= written.lower() in copies or self.text.keys[span[0]].startswith(phrase[0])
                elif (
                    written.lower() in copies or self.text.keys[slice(*span)] == phrase
                ):  # "cluster" is not "clúster".
                    is_right = _letters(written).startswith(_letters(translation))
                else:
                    is_right = True
                is_prose = is_unspaced(phrase[0]) or self.text.is_prose(span)
                if is_right and is_prose and forbidden.isdisjoint(range(*span)):
                    yield span

    def wanted(self, term: GlossaryTerm) -> list[Mention]:
        """Its mentions, but for a keyword in capitals that the text has as it is."""
        source = self._demands.source
        return [
            each
            for each in self._demands.mentions[term]
            if not (
                (written := source[each.span]).isupper()
                and not (term.source.isupper() or source.text.isupper())
                and written in self.text.text
            )
        ] * bool(term.translations)

    def open_mentions(self, term: GlossaryTerm) -> list[Mention]:
        """Those that are left when each translation is given to the mention nearest to it."""
        mentions, source = self.wanted(term), self._demands.source
        for span in self.translations[term][: len(mentions)]:
            place = self.text.middle(span)
            after = bisect(mentions, place, key=lambda each: source.middle(each.span))
            near = [index for index in (after - 1, after) if 0 <= index < len(mentions)]
            del mentions[min((abs(source.middle(mentions[index].span) - place), index) for index in near)[1]]
        return mentions

    @cached_property
    def violations(self) -> tuple[Violation, ...]:
        """A term that the source repeats needs one translation: the others may be pronouns."""
        found = [
            Violation(term.source, next(iter(term.translations), None), self.text[span])
            for term, span in self.forbidden
        ]
        named = {each.term for each in found}
        for term, spans in self.translations.items():
            if not spans and term.source not in named and self.wanted(term):
                found.append(Violation(term.source, term.translations[0]))
        return tuple(dict.fromkeys(found))


def _letters(text: str) -> str:
    return "".join(filter(str.isalnum, text.lower()))


def _likeness(written: str, term: str) -> tuple[float, float]:
    return ratio(written.lower(), term.lower()), ratio(written, term)
