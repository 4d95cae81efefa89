"""The judge's rules, put together as a guard."""

from collections.abc import Set
from functools import cached_property, lru_cache

from apecore.editing.corrector import Segment
from apecore.editing.guards import Check, Draft
from apecore.editing.judge.content import unexplained, untranslated
from apecore.editing.judge.familiarity import novelty
from apecore.editing.judge.lexicon import Lexicon
from apecore.editing.judge.negation import Negations
from apecore.editing.judge.negators import negators
from apecore.editing.judge.pairs import breaks_pair, breaks_single_quotes, leaves_quotes, marks_in
from apecore.editing.judge.verbatim import changes_verbatim, looks_verbatim
from apecore.editing.judge.wording import Wording, folded
from apecore.languages import base_language
from apecore.storage.corpus import Words
from apecore.text.edits import differences

NEGATION_LOST, NEGATION_ADDED, PAIR_BROKEN = "negation lost", "negation added", "pair broken"
VERBATIM, UNTRANSLATED, UNEXPLAINED = "identifier changed", "source word lost", "word not in the source"


class Judge:
    """Compares an edited segment with its MT and its source. Without a source, it has only the MT.

    The edits of the stage `taught` come from post-edits that the lexicon has not seen, so the words that
    they bring count as translations. Its other rules hold for them too.
    """

    def __init__(
        self, lexicon: Lexicon, source_lang: str | None, target_lang: str, taught: str | None = None
    ) -> None:
        self.lexicon, self._taught = lexicon, taught
        self.of_source, self.of_mt = (
            negators(code and base_language(code)) for code in (source_lang, target_lang)
        )
        self.matters = lru_cache(1 << 16)(self._matters)

    def __call__(self, segment: Segment) -> Check:
        def check(draft: Draft) -> str | None:
            taught = [
                f"{edit.old} {edit.new}"
                for edit in draft.edits
                if edit.stage == self._taught and edit.new.strip()
            ]
            vouched = {folded(word) for text in taught for word in segment.tokenizers.target.words(text)}
            faults = self.faults(segment, draft.words, vouched)
            return (
                faults[0] if faults else PAIR_BROKEN if breaks_single_quotes(segment.mt, draft.text) else None
            )

        return check

    def faults(self, segment: Segment, words: Words, vouched: Set[str] = frozenset()) -> list[str]:
        """Those of the segment edited into `words`, the gravest first."""
        if self not in segment.memo:
            segment.memo[self] = _Hearing(self, segment)
        return segment.memo[self].faults(words, vouched)

    def _matters(self, word: str) -> bool:
        """False for punctuation and for the words of grammar, which are all that most edits change."""
        plain, lexicon = folded(word), self.lexicon
        if plain in lexicon.free:
            origin = lexicon.likeliest_source(plain)
            return bool(self.of_mt.count(word) or looks_verbatim(word)) or bool(
                origin and origin not in lexicon.optional
            )
        return any(map(str.isalpha, word))


class _Hearing:
    """What the judge works out about one segment, as it comes to need it."""

    def __init__(self, judge: Judge, segment: Segment) -> None:
        self._judge, self._lexicon, self._cleared = judge, judge.lexicon, segment.words
        self._words, self._src, self._tokenize = segment.words, segment.src, segment.tokenizers.source.words
        self._heard: dict[tuple[str, ...], list[str]] = {}

    def faults(self, words: Words, vouched: Set[str]) -> list[str]:
        """Those of a draft are asked for again by the guard, and as alternatives are tried."""
        if words == self._cleared:
            return []
        if vouched:
            return self._faults(words, vouched)
        if (found := self._heard.get(key := tuple(words))) is None:
            found = self._heard[key] = self._faults(words, vouched)
        if not found:
            self._cleared = words
        return found

    def _faults(self, words: Words, vouched: Set[str]) -> list[str]:
        old, removed, added = self._words, list[str](), list[str]()
        for start, end, new_start, new_end in differences(old, words):
            removed += old[start:end]
            added += words[new_start:new_end]
        changed = removed + added
        found = [PAIR_BROKEN] if any(map(marks_in, changed)) and breaks_pair(old, words) else []
        if any(map(self._judge.matters, changed)):
            lexicon, mt, new = self._lexicon, self._mt, Wording.of(words)
            if change := self._negations.wrong_change(new):
                found.insert(0, NEGATION_LOST if change < 0 else NEGATION_ADDED)
            if "-" in new.text and leaves_quotes(self._source.words, new.words, list(map(folded, added))):
                found.append(PAIR_BROKEN)
            gone, come = mt.distinct - new.distinct - vouched, new.distinct - mt.distinct
            if vouched:
                removed = [word for word in removed if folded(word) not in vouched]
            if changes_verbatim(lexicon, removed, self._src or mt.text, new.text):
                found.append(VERBATIM)
            if lexicon.sources:
                found += [UNTRANSLATED] * len(
                    untranslated(lexicon, self._source, mt, new, gone, come, self._strict)
                )
                found += [UNEXPLAINED] * len(
                    unexplained(lexicon, self._source, mt, gone, come - vouched, self._strict)
                )
        return found

    @cached_property
    def _mt(self) -> Wording:
        return Wording.of(self._words)

    @cached_property
    def _strict(self) -> bool:
        """A rare translation was right in the texts that taught it, and seldom is in others."""
        return novelty(self._lexicon, self._mt.words) > self._lexicon.typical_novelty

    @cached_property
    def _source(self) -> Wording:
        """In the language of the lexicon. Where the source is not given, it is guessed from the MT."""
        if not self._lexicon.from_source:
            return self._mt
        if self._src:
            return Wording.of(self._tokenize(self._src))
        return Wording.of(
            list(map(self._lexicon.likeliest_sources.get, self._mt.words, self._mt.words, strict=True))
        )

    @cached_property
    def _negations(self) -> Negations:
        of_source, of_mt = self._judge.of_source, self._judge.of_mt
        listed = of_source.count(self._src) if self._src and of_source.listed else None
        prefixes = of_source if self._lexicon.from_source else of_mt
        return Negations(self._lexicon, self._source, self._mt, listed, prefixes, of_mt)
