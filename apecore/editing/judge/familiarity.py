"""Caution on text unlike that of training, for which a corrector's confidence was not calibrated."""

from itertools import pairwise, repeat
from operator import contains

from apecore.editing.judge.lexicon import Lexicon, word_set
from apecore.editing.judge.wording import folded
from apecore.storage.corpus import Words
from apecore.text.edits import WordEdit

EDGE = "∎"  # Before a segment's first word, and after its last.
# The confidence that an edit needs rises from the first to the second, as a segment gets more novel.
MIN_NEEDED, MAX_NEEDED = 0.4, 0.9


def bigrams(words: Words) -> list[tuple[str, str]]:
    return list(pairwise([EDGE, *words, EDGE]))


def novelty(lexicon: Lexicon, words: Words) -> float:
    """The share of the bigrams of these folded words that the training MT never had."""
    known = map(word_set, map(lexicon.followers.get, [EDGE, *words], repeat("")))
    return (len(words) + 1 - sum(map(contains, known, [*words, EDGE], strict=True))) / (len(words) + 2)


def trusted(lexicon: Lexicon, words: Words, edits: list[WordEdit]) -> list[WordEdit]:
    """On a novel segment, only the edits that are very sure, or that mend a word which is always wrong."""
    if all(edit.confidence >= MAX_NEEDED for edit in edits):
        return edits
    plain = list(map(folded, words))
    excess = novelty(lexicon, plain) - lexicon.usual_novelty
    if excess <= 0:
        return edits
    needed = min(MAX_NEEDED, MIN_NEEDED + 1.5 * excess / (1 - lexicon.usual_novelty))
    mending = {
        edit.group
        for edit in edits
        if edit.words and not lexicon.mistakes.isdisjoint(plain[edit.start : edit.end])
    }
    return [edit for edit in edits if edit.confidence >= needed or edit.group in mending]
