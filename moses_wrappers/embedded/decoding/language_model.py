"""An ARPA language model as arrays, for the decoder."""

from pathlib import Path
from typing import NamedTuple

import numpy as np

from apecore.hashing import EMPTY, insert, new_table, pair_keys, probe
from apecore.kernels import kernel, search_kernel
from apecore.lm.kneser_ney import UNKNOWN
from apecore.lm.ngrams import padded
from moses_wrappers.embedded.fields import read_blocks

# Each n-gram has the slot of (the slot of its first n - 1 words, its last word). A state is such a slot.
NGRAM = np.dtype([("score", "f4"), ("backoff", "f4"), ("shorter", "i4"), ("state", "i4")])
NO_CONTEXT = (1 << 31) - 1


class LanguageModel(NamedTuple):
    keys: np.ndarray
    ngrams: np.ndarray  # Scores are natural logarithms.


def read_arpa(path: Path, vocabulary: dict[str, int]) -> LanguageModel:
    """`vocabulary` must begin with `kneser_ney.MARKERS`. New words are added to it."""
    sizes: list[int] = []
    line = 0
    for block in read_blocks(path):
        fields, filled = block.lines.words, block.lines.lengths > 0
        starts, lengths = block.lines.offsets[:-1][filled], block.lines.lengths[filled]
        if not sizes:
            header = block.spellings[fields[: block.find("\\1-grams:")[0]]]
            sizes = [int(field.split("=")[1]) for field in header if "=" in field]
            model = LanguageModel(keys := new_table(sum(sizes)), np.zeros(len(keys), NGRAM))
        first = 1 + len(sizes)
        for order, size in enumerate(sizes, 1):
            rows = slice(max(first + 1 - line, 0), max(first + 1 + size - line, 0))
            first += 1 + size
            numbers = padded(fields, starts[rows], lengths[rows], order + 2)
            words = block.convert(numbers[:, 1:-1], vocabulary.__getitem__, np.int32)
            scores = block.convert(numbers[:, [0, -1]], float, np.float32) * np.log(10)
            scores[numbers[:, -1] < 0, 1] = 0
            _add(model, words, scores, is_longest=order == len(sizes))
        line += len(starts)
    return model


def _add(model: LanguageModel, words: np.ndarray, scores: np.ndarray, is_longest: bool) -> None:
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


@kernel
def score_phrases(model: LanguageModel, phrases: np.ndarray) -> np.ndarray:
    """With no context, the scores of each padded phrase's first word, and of the rest."""
    out = np.zeros((len(phrases), 2), np.float32)
    for row in range(len(phrases)):
        state = NO_CONTEXT
        for column in range(phrases.shape[1]):
            if phrases[row, column] >= 0:
                score, state = advance(model, state, np.int64(phrases[row, column]))
                out[row, min(column, 1)] += score
    return out
