"""Finding the words that stand in a text where a term's translation should."""

import re
from collections.abc import Iterator, Set

from apecore.glossary.finding import Mention
from apecore.glossary.forms import Forms, occurrences
from apecore.glossary.passage import Passage, Span, is_slight, is_unspaced, overlap, phrase_of
from apecore.glossary.usage import MAX_EXTRA_WORDS, Usage

MAX_BRIDGE = 2  # Slight words inside a phrase, as in "copia de seguridad".
MAX_TOKENS = 1000  # Of a segment that is aligned.
_BREAK = re.compile(r"[.:;!?()\"«»“”„‘‚「」。：！？（）¿¡…]").fullmatch


class Rivals:
    def __init__(self, source: Passage, mention: Mention, usage: Usage, forms: Forms) -> None:
        self._source, self._mention, self._usage, self._forms = source, mention, usage, forms
        self._own = {word for span, word in source.words if overlap(span, mention.span)}
        self._term = self._own | set(phrase_of(mention.term.source))
        self._others = {word for _, word in source.words} - self._term
        self._translation = phrase_of(mention.term.translations[0])

    def find(self, text: Passage) -> Iterator[Span]:
        """The surest first."""
        place = self._source.middle(self._mention.span)
        aligned = [self._replaced_before, self._aligned] * (len(text.keys) <= MAX_TOKENS)
        for search in (self._copied, *aligned, self._alone):
            yield from sorted(
                filter(text.is_prose, search(text)), key=lambda span: abs(text.middle(span) - place)
            )

    def _copied(self, text: Passage) -> Iterator[Span]:
        """The engine left the term as it was, or misspelt its translation."""
        for phrase in (self._translation, self._source.keys[slice(*self._mention.span)]):
            yield from occurrences(text, phrase, str.__eq__)

    def _replaced_before(self, text: Passage) -> Iterator[Span]:
        phrases = dict.fromkeys(each.replaced for each in self._usage.precedents(self._mention.term))
        for phrase in sorted(phrases, key=len, reverse=True):
            for span in occurrences(text, phrase, self._forms.is_form):
                words = [word for own, word in text.words if overlap(own, span) and not is_slight(word)]
                if all(self._claims(word) != set() for word in words) and not self._is_needed(text, span):
                    yield span

    def _claims(self, word: str) -> Set[str] | None:
        answers = (each.claims(word, self._term, self._others) for each in self._usage.aligners)
        return next((answer for answer in answers if answer is not None), None)

    def _aligned(self, text: Passage) -> Iterator[Span]:
        needed = {word for word in self._own if not is_slight(word)}
        for run in self._runs(text):
            span, claimed = (run[0][0][0], run[-1][0][1]), set().union(*(claims for *_, claims in run))
            is_whole = claimed and (len(needed) < 2 or len(claimed) >= len(needed))
            is_short = len(run) <= len(self._own) + MAX_EXTRA_WORDS
            if is_whole and is_short and not self._is_needed(text, span):
                yield span

    def _runs(self, text: Passage) -> list[list[tuple[Span, str, Set[str]]]]:
        """Neighbouring words that stand for the term, or are part of its translation already."""
        runs: list[list[tuple[Span, str, Set[str]]]] = []
        bridge = MAX_BRIDGE + 1
        for span, word in text.words:
            claims = (word[0].isalpha() and self._may_be_term(word) and self._claims(word)) or set()
            is_part = len(self._translation) > 1 and not is_slight(word) and self._is_in_translation(word)
            if not (claims or is_part):
                is_link = word.isalpha() and (is_slight(word) or (len(word) == 1 and is_unspaced(word)))
                bridge += 1 if is_link else MAX_BRIDGE + 1
                continue
            if bridge > MAX_BRIDGE or any(self._is_second(word, each) for _, each, _ in runs[-1]):
                runs.append([])
            runs[-1].append((span, word, claims))
            bridge = 0
        return runs

    def _is_second(self, word: str, earlier: str) -> bool:
        """Another mention of the term, and not the rest of the same."""
        is_repeated = (
            sum(1 for _ in occurrences(self._source, phrase_of(self._mention.term.source), str.__eq__)) > 1
        )
        return word == earlier or (is_repeated and len(self._own) == 1 and self._is_likeliest(word, 1))

    def _is_in_translation(self, word: str) -> bool:
        return any(self._forms.is_form(word, base) for base in self._translation)

    def _may_be_term(self, word: str) -> bool:
        return not is_slight(word) or self._is_likeliest(word, 1)

    def _is_likeliest(self, word: str, among: int) -> bool:
        return any(word in self._usage.aligners[0].usual(own)[:among] for own in self._own)

    def _is_needed(self, text: Passage, span: Span) -> bool:
        """Whether it is also the only translation of another word of the source, as a compound is."""
        inside = {word for own, word in text.words if overlap(own, span) and not is_slight(word)}
        outside = {word for own, word in text.words if not overlap(own, span)}
        for other in self._others - outside:
            usual = self._usage.aligners[0].usual(other)
            stands = inside.intersection(usual[:1]) or any(self._holds(word, usual[:2]) for word in inside)
            if stands and not is_slight(other) and outside.isdisjoint(usual):
                return True
        return False

    def _holds(self, compound: str, words: list[str]) -> bool:
        return any(len(word) > 3 and len(compound) > len(word) + 3 and word in compound for word in words)

    def _alone(self, text: Passage) -> Iterator[Span]:
        """Where the term is all that stands between two punctuation marks, so is its translation."""
        (source_marks, source_parts), (marks, parts) = _clauses(self._source), _clauses(text)
        if source_marks == marks and self._mention.span in source_parts:
            start, end = parts[source_parts.index(self._mention.span)]
            words = [word for own, word in text.words if overlap(own, (start, end))]
            if 0 < len(words) <= len(self._own) + MAX_EXTRA_WORDS and all(map(str.isalpha, words)):
                yield start, end


def _clauses(text: Passage) -> tuple[int, list[Span]]:
    breaks = [index for index, key in enumerate(text.keys) if _BREAK(key)]
    return len(breaks), list(
        zip([0, *(index + 1 for index in breaks)], [*breaks, len(text.keys)], strict=True)
    )
