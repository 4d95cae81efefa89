"""The decoder's language model: reading it from an ARPA file, and scoring phrases."""

from pathlib import Path

import numpy as np

from apecore.kernels import kernel
from apecore.lm.ngrams import padded
from apecore.lm.scoring import NO_CONTEXT, LanguageModel, add_ngrams, advance, empty_model
from moses_wrappers.embedded.fields import read_blocks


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
            model = empty_model(sum(sizes))
        first = 1 + len(sizes)
        for order, size in enumerate(sizes, 1):
            rows = slice(max(first + 1 - line, 0), max(first + 1 + size - line, 0))
            first += 1 + size
            numbers = padded(fields, starts[rows], lengths[rows], order + 2)
            words = block.convert(numbers[:, 1:-1], vocabulary.__getitem__, np.int32)
            scores = block.convert(numbers[:, [0, -1]], float, np.float32) * np.log(10)
            scores[numbers[:, -1] < 0, 1] = 0
            add_ngrams(model, words, scores, is_longest=order == len(sizes))
        line += len(starts)
    return model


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
