"""An n-gram language model as arrays, which compiled loops can query."""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from apecore.hashing import EMPTY, insert, new_table, pair_keys, probe
from apecore.kernels import search_kernel
from apecore.lm.kneser_ney import UNKNOWN, estimate, logarithms
from apecore.storage.corpus import Words

# Each n-gram has the slot of (the slot of its first n - 1 words, its last word). A state is such a slot.
NGRAM = np.dtype([("score", "f4"), ("backoff", "f4"), ("shorter", "i4"), ("state", "i4")])
NO_CONTEXT = (1 << 31) - 1


class LanguageModel(NamedTuple):
    keys: np.ndarray
    ngrams: np.ndarray  # Scores are natural logarithms.


def empty_model(capacity: int) -> LanguageModel:
    return LanguageModel(keys := new_table(capacity), np.zeros(len(keys), NGRAM))


def estimate_model(sentences: Iterable[Words], order: int) -> tuple[LanguageModel, list[str]]:
    """The model that `write_arpa` would write, and its words in the order of their numbers."""
    text, words, levels = estimate(sentences, order)
    model = empty_model(sum(len(level.example) for level in levels))
    for n, (example, *values) in enumerate(levels, 1):
        scores = logarithms(np.column_stack(values)) * np.log(10)
        add_ngrams(model, text.words[example[:, None] + np.arange(n)], scores, is_longest=n == order)
    return model, words


def add_ngrams(model: LanguageModel, words: np.ndarray, scores: np.ndarray, is_longest: bool) -> None:
    """Each row of `words` is an n-gram, and that of `scores` its score and back-off."""

    def slots_of(columns: np.ndarray) -> np.ndarray:
        slots = np.full(len(words), NO_CONTEXT)
        for column in columns:
            slots = insert(model.keys, pair_keys(slots, column))
        return slots

    slots, shorter = slots_of(words.T), slots_of(words.T[1:])
    model.ngrams[slots] = np.rec.fromarrays([*scores.T, shorter, shorter if is_longest else slots], NGRAM)


@search_kernel
def advance(model: LanguageModel, state: int, word: int) -> tuple[float, int]:
    """The score of `word` in a state, and the state after it."""
    score = 0.0
    while True:
        slot = probe(model.keys, state << 32 | word)
        if model.keys[slot] != EMPTY:
            return score + model.ngrams[slot].score, np.int64(model.ngrams[slot].state)  # type: ignore[return-value]
        if state == NO_CONTEXT:
            word = UNKNOWN
        else:
            score += model.ngrams[state].backoff
            state = model.ngrams[state].shorter
