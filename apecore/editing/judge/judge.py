"""The judge's rules, put together as a guard."""

from collections.abc import Callable, Iterator, Set

from apecore.editing.corrector import Segment
from apecore.editing.guards import Check, Draft
from apecore.editing.judge.content import unexplained, untranslated
from apecore.editing.judge.lexicon import Lexicon
from apecore.editing.judge.negation import Negations
from apecore.editing.judge.negators import negators
from apecore.editing.judge.pairs import breaks_pair, marks
from apecore.editing.judge.verbatim import changes_verbatim
from apecore.editing.judge.wording import Wording, folded
from apecore.languages import base_language
from apecore.storage.corpus import Words

NEGATION_LOST, NEGATION_ADDED, PAIR_BROKEN = "negation lost", "negation added", "pair broken"
VERBATIM, UNTRANSLATED, UNEXPLAINED = "identifier changed", "source word lost", "word not in the source"

# Of an edited text, its words and any that are vouched for: its faults, the gravest first.
Faults = Callable[..., Iterator[str]]


class Judge:
    """Compares an edited segment with its MT and its source. Without a source, it has only the MT.

    The edits of the stage `taught` come from post-edits that the lexicon has not seen, so the words that
    they bring count as translations. Its other rules hold for them too.
    """

    def __init__(
        self, lexicon: Lexicon, source_lang: str | None, target_lang: str, taught: str | None = None
    ) -> None:
        self.lexicon, self._taught = lexicon, taught
        self._of_source, self._of_mt = (
            negators(code and base_language(code)) for code in (source_lang, target_lang)
        )

    def __call__(self, segment: Segment) -> Check:
        faults, words = self.faults(segment, segment.mt), segment.tokenizers.target.words

        def check(draft: Draft) -> str | None:
            taught = [edit for edit in draft.edits if edit.stage == self._taught and edit.new.strip()]
            vouched = {folded(word) for edit in taught for word in words(f"{edit.old} {edit.new}")}
            return next(faults(draft.text, draft.words, vouched), None)

        return check

    def faults(self, segment: Segment, old: str) -> Faults:
        """`old` is the segment's MT, spaced as the texts to be judged will be."""
        lexicon, mt, old_words = self.lexicon, Wording.of(old, segment.words), set(segment.words)
        source, old_marks = self._source(segment, mt), marks(mt.text)
        if segment.src and self._of_source.listed:
            listed = self._of_source.count(Wording.of(segment.src, []).text)
        else:
            listed = self._of_mt.count(mt.text)
        of_source = self._of_source if lexicon.from_source else self._of_mt
        negations = Negations(lexicon, source, mt, listed, of_source, self._of_mt)

        def faults(text: str, words: Words, vouched: Set[str] = frozenset()) -> Iterator[str]:
            new = Wording.of(text, words)
            if change := negations.wrong_change(new):
                yield NEGATION_LOST if change < 0 else NEGATION_ADDED
            if breaks_pair(old_marks, marks(new.text)):
                yield PAIR_BROKEN
            gone, come = mt.distinct - new.distinct - vouched, new.distinct - mt.distinct
            removed = [word for word in old_words.difference(words) if folded(word) not in vouched]
            if changes_verbatim(lexicon, removed, segment.src or old, text):
                yield VERBATIM
            if lexicon.sources:
                yield from (UNTRANSLATED for _ in untranslated(lexicon, source, mt, new, gone, come))
                yield from (UNEXPLAINED for _ in unexplained(lexicon, source, mt, come - vouched))

        return faults

    def _source(self, segment: Segment, mt: Wording) -> Wording:
        """In the language of the lexicon. Where the source is not given, it is guessed from the MT."""
        if not self.lexicon.from_source:
            return mt
        if segment.src:
            return Wording.of("", segment.source_words)
        return Wording.of("", [self.lexicon.likeliest_source(word) or word for word in mt.words])
