"""Finding the words that stand in a text where a term's translation should."""

import re
from collections.abc import Iterator, Set

from apecore.glossary.finding import Mention
from apecore.glossary.forms import COMPOUNDING, Forms, occurrences, root
from apecore.glossary.partners import MAX_RANK
from apecore.glossary.passage import Passage, Span, is_slight, is_unspaced, overlap, phrase_of
from apecore.glossary.usage import MAX_EXTRA_WORDS, Usage

MAX_BRIDGE = 2  # Slight words inside a phrase, as in "copia de seguridad".
MIN_STRENGTH = 0.6  # Of that of the word in the segment that goes best with the term.
MIN_PART = 3  # Letters, of a compound.
MAX_TOKENS = 1000  # Of a segment that is aligned.
_BREAK = re.compile(r"[.:;!?()\"«»“”„‘‚「」。：！？（）¿¡…]").fullmatch


class Rivals:
    def __init__(self, source: Passage, mention: Mention, usage: Usage, forms: Forms) -> None:
        self._source, self._mention, self._usage, self._forms = source, mention, usage, forms
        self._own = {word for span, word in source.words if overlap(span, mention.span)}
        self._term = self._own | set(phrase_of(mention.term.source))
        self._others = {word for _, word in source.words} - self._term
        self._translation = phrase_of(mention.term.translations[0])
        self._usual = [each for own in sorted(self._term) for each in usage.trained.usual(own)[:MAX_RANK]]

    def find(self, text: Passage) -> Iterator[Span]:
        """The surest first."""
        place = self._source.middle(self._mention.span)
        aligned = [self._replaced_before, self._aligned] * (len(text.keys) <= MAX_TOKENS)
        for search in (self._copied, *aligned, self._alone):
            spans = (_with_initial(text, span) for span in search(text) if text.is_prose(span))
            yield from sorted(spans, key=lambda span: abs(text.middle(span) - place))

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
        """A form that was never seen counts as its base."""
        bases = [word, *(each for each in self._usual if self._forms.is_form(word, each))]
        answers = (
            each.claims(base, self._term, self._others)
            for base in bases
            for each in (self._usage.trained, self._usage.taught)
        )
        return next((answer for answer in answers if answer is not None), None)

    def heads(self, text: Passage) -> Iterator[tuple[Span, int]]:
        """Compounds that end in the engine's word, and its length. Elsewhere in one, it may need a joint."""
        if text.language not in COMPOUNDING or len(self._translation) > 1 or len(self._own) > 1:
            return
        known = [each.replaced for each in self._usage.precedents(self._mention.term)]
        known += map(phrase_of, self._mention.term.forbidden)
        words = [each[0] for each in known if len(each) == 1] + [
            each for each in self._usual if self._claims(each)
        ]
        for span, word in text.words:
            for start in range(MIN_PART, len(word) - MIN_PART):
                if any(self._forms.is_form(word[start:], each) for each in words) and text.is_prose(span):
                    yield span, len(word) - start
                    break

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
        bridge, claimed = MAX_BRIDGE + 1, self._claimed(text)
        for span, word in text.words:
            claims = claimed.get(word, set())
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

    def _claimed(self, text: Passage) -> dict[str, Set[str]]:
        """Without those that the post-edits show to be only frequent company of the engine's word."""
        words = {word for _, word in text.words if word[0].isalpha() and self._may_be_term(word)}
        claimed = {word: claims for word in words if (claims := self._claims(word))}
        strengths = {word: self._usage.taught.strength(word, claimed.get(word, self._own)) for word in words}
        least = MIN_STRENGTH * max(strengths.values(), default=0)
        return {
            word: claims
            for word, claims in claimed.items()
            if strengths[word] >= least or self._usage.trained.claims(word, self._term, self._others)
        }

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
        return any(word in self._usage.trained.usual(own)[:among] for own in self._own)

    def _is_needed(self, text: Passage, span: Span) -> bool:
        """Whether it is also the only translation of another word of the source, or a compound."""
        inside = {word for own, word in text.words if overlap(own, span) and not is_slight(word)}
        outside = {word for own, word in text.words if not overlap(own, span)}
        parts = self._usual if len(self._own) == 1 else []
        for other in self._others:
            usual = [] if is_slight(other) else self._usage.trained.usual(other)
            if inside.intersection(usual[:1]) and outside.isdisjoint([other, *usual]):
                return True
            parts = [*parts, *map(root, usual[:1])]
        return any(self._is_compound(word, parts) for word in inside)

    def _is_compound(self, word: str, parts: list[str]) -> bool:
        if self._forms.language not in COMPOUNDING or word in self._usual[:1]:
            return False
        return any(MIN_PART < len(part) < len(word) - MIN_PART and part in word for part in parts)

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


def _with_initial(text: Passage, span: Span) -> Span:
    """The "e" of "e-mail" goes with it."""
    start, end = span
    is_joined = start and text[start - 1, start + 1][1] in "-‐‑" and text.keys[start - 1].isalpha()
    return (start - 1, end) if is_joined else span
