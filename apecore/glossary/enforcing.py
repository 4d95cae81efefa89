"""A glossary at work: a guard on every stage's edits, and then its own corrections."""

from collections.abc import Iterator, Sequence
from functools import lru_cache
from typing import Protocol

from msgspec.structs import replace

from apecore.editing.corrector import Segment
from apecore.editing.editor import Result
from apecore.editing.guards import Check, Draft
from apecore.editing.judge.lexicon import Lexicon
from apecore.formats.glossary import GlossaryTerm
from apecore.glossary.agreement import agreeing
from apecore.glossary.checking import Demands, Reading
from apecore.glossary.finding import Finder, Mention
from apecore.glossary.forms import Forms
from apecore.glossary.passage import Passage, Span, overlap, phrase_of
from apecore.glossary.redrafting import Permit, Place, restored, rewritten, untouched
from apecore.glossary.rivals import Rivals
from apecore.glossary.usage import Usage
from apecore.glossary.writing import written_over
from apecore.storage.corpus import Triple
from apecore.text.tokens import Tokenizers

STAGE = "glossary"
TERM_LOST, TERM_FORBIDDEN = "glossary term lost", "forbidden term"
MAX_POST_EDITS = 10_000  # The latest that are looked at.
# Each trial of a fix reads the segment anew, so a long one gets fewer.
MAX_TRIALS, MAX_TOKENS_READ = 200, 50_000
MAX_MENTIONS = 20  # Of one term, that are looked at in one round.


class History(Protocol):
    def version(self) -> int: ...

    def latest(self, limit: int) -> tuple[list[Triple], list[Triple]]:
        """Of the latest post-edits, those that were taught and those from training."""


class Glossary:
    def __init__(
        self,
        terms: Sequence[GlossaryTerm],
        text: Tokenizers,
        lexicon: Lexicon,
        history: History,
        allows: Permit,
    ) -> None:
        self._lexicon, self._history, self._allows = lexicon, history, allows
        self._source_language, self._forms = text.source.language, Forms(text.target.language)
        self._terms = Finder(
            ((each.source, each) for each in terms if each.source), Forms(self._source_language)
        )
        self._banned = Finder(
            ((word, each) for each in terms if not each.source for word in each.forbidden), self._forms
        )
        self._bans_any = not all(each.source for each in terms)
        self._read = lru_cache(4096)(self._read_source)
        self._known: tuple[int, Usage] | None = None

    def _read_source(self, src: str) -> tuple[Passage, list[Mention]]:
        source = Passage(src, self._source_language)
        return source, self._terms.find(source)

    def _demands(self, segment: Segment) -> Demands | None:
        source, found = self._read(segment.src or "")
        mentions: dict[GlossaryTerm, list[Mention]] = {}
        for each in found:
            mentions.setdefault(each.term, []).append(each)
        return Demands(source, mentions, self._banned, self._forms) if found or self._bans_any else None

    def guard(self, segment: Segment) -> Check:
        """A forbidden term that has a translation to take its place is left for `enforce` to replace."""
        if not (demands := self._demands(segment)):
            return lambda draft: None
        mt = Reading(segment.mt, demands)
        held = {term: min(len(mt.translations[term]), len(each)) for term, each in demands.mentions.items()}

        def check(draft: Draft) -> str | None:
            new = Reading(draft.text, demands)
            if any(len(new.translations[term]) < count for term, count in held.items() if count):
                return TERM_LOST
            before, after = (sum(not term.translations for term, _ in each.forbidden) for each in (mt, new))
            return TERM_FORBIDDEN if after > before else None

        return check

    def enforce(self, segments: Sequence[Segment], results: list[Result]) -> list[Result]:
        version, enforced = None, []
        for segment, result in zip(segments, results, strict=True):
            if segment.words and (demands := self._demands(segment)):
                reading = Reading(result.text, demands)
                if reading.forbidden or any(map(reading.open_mentions, demands.mentions)):
                    version = self._history.version() if version is None else version
                    result = _Repair(segment, demands, self._usage(version), self._allows).best(
                        result, reading
                    )
            enforced.append(result)
        return enforced

    def _usage(self, version: int) -> Usage:
        known = self._known
        if not known or known[0] != version:
            usage = Usage(self._lexicon, *self._history.latest(MAX_POST_EDITS), self._read, self._forms)
            self._known = known = version, usage
        return known[1]


class _Repair:
    def __init__(self, segment: Segment, demands: Demands, usage: Usage, allows: Permit) -> None:
        self._segment, self._demands, self._usage, self._allows = segment, demands, usage, allows

    def best(self, result: Result, reading: Reading) -> Result:
        """Where other edits stand in a term's way, those at its place are given up, or else all of them."""
        best, mt = self._repaired(result, reading), self._segment.mt
        if not (best.violations and result.edits):
            return best
        own = self._repaired(untouched(mt, result), original := Reading(mt, self._demands))
        if len(own.violations) >= len(best.violations):
            return best
        lacking = {each.term for each in best.violations}
        places: list[Place] = [(edit.start, edit.end) for edit in own.edits]
        for term, spans in original.translations.items():
            places += map(original.text.characters, spans if term.source in lacking else ())
        brought = [reading.text.characters(span) for _, span in reading.forbidden]
        spared = restored(mt, result, places, brought)
        if self._allows(self._segment, mt, spared.text) or self._allows(
            self._segment, result.text, spared.text
        ):
            spared = self._repaired(spared, Reading(spared.text, self._demands))
            if len(spared.violations) <= len(own.violations):
                return spared
        return own

    def _repaired(self, result: Result, reading: Reading) -> Result:
        segment, fixes, faults = self._segment, self._fixes(reading), _faults(reading)
        for _ in range(min(MAX_TRIALS, MAX_TOKENS_READ // (len(reading.text.keys) + 1))):
            if not (fix := next(fixes, None)):
                break
            trial = rewritten(segment.mt, result, *fix, STAGE)
            after = Reading(trial.text, self._demands)
            if (left := _faults(after)) < faults and self._allows(segment, result.text, trial.text):
                result, reading, fixes, faults = trial, after, self._fixes(after), left
        return replace(result, violations=reading.violations)

    def _fixes(self, reading: Reading) -> Iterator[tuple[Place, str]]:
        source = self._demands.source
        for term, span in reading.forbidden:
            if term.translations:
                near = reading.open_mentions(term) or self._demands.mentions[term] if term.source else []
                yield from self._fix(reading, term, next(iter(near), None), span)
        taken = [span for spans in reading.translations.values() for span in spans]
        for term in self._demands.mentions:
            for mention in reading.open_mentions(term)[:MAX_MENTIONS]:
                rivals = Rivals(source, mention, self._usage, self._demands.forms)
                for span in rivals.find(reading.text):
                    if not any(overlap(span, each) for each in taken):
                        yield from self._fix(reading, term, mention, span)
                for span, size in rivals.heads(reading.text) if not term.is_verbatim else ():
                    end, word = reading.text.characters(span)[1], reading.text[span]
                    form = self._usage.form(term, source.keys[slice(*mention.span)], reading.text, span)
                    if not word.isupper() and form[1:].islower():
                        yield (end - size, end), form.lower()

    def _fix(
        self, reading: Reading, term: GlossaryTerm, mention: Mention | None, span: Span
    ) -> Iterator[tuple[Place, str]]:
        source, text = self._demands.source, reading.text
        keys = source.keys[slice(*mention.span)] if mention else phrase_of(term.source)
        for form in dict.fromkeys([self._usage.form(term, keys, text, span), term.translations[0]]):
            if new := written_over(text, span, form, term, source[mention.span] if mention else ""):
                start, end = text.characters(span)
                size, articles = agreeing(text.text[:start], new.split()[0], text.language)
                yield (start - size, end), articles + new


def _faults(reading: Reading) -> int:
    return len(reading.forbidden) + sum(len(reading.open_mentions(term)) for term in reading.translations)
