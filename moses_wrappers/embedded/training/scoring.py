"""Writing a phrase table: Moses's four scores, then scores made for post-editing."""

from pathlib import Path

import numpy as np
from xopen import xopen

from apecore.hashing import pair_keys
from apecore.lm.columns import join_rows, row_blocks, spell, strings
from moses_wrappers.blocking import Blocker, unmatched
from moses_wrappers.embedded.parallel import in_parallel
from moses_wrappers.embedded.training.extraction import Pairs, Phrases

# The scores of a pair, as logarithms, and the weight that each has before tuning.
SCORES = {
    "p(f|e)": 0.05,
    "lex(f|e)": 0.03,
    "p(e|f)": 0.05,
    "lex(e|f)": 0.05,
    "is an edit": -0.1,
    "words kept": 0.05,
    "leave-one-out p(e|f)": 0.1,
    "support of the edit": 0.02,
    "edit seen once": -0.05,
    "rarity": -0.1,
}


def write_table(
    path: Path, phrases: Phrases, pairs: Pairs, f_size: int, words: list[str], blocker: Blocker, threads: int
) -> dict[str, int]:
    f_counts, e_counts = (
        np.bincount(side, pairs.counts, len(phrases.lengths)) for side in (pairs.f, pairs.e)
    )
    occurrences, support = phrases.occurrences(f_size), _edit_support(phrases, pairs)
    spellings = strings([*(word + " " for word in words), ""])

    def lines(rows: slice) -> tuple[bytes, int]:
        block = Pairs(*(column[rows] for column in pairs))
        f, e = phrases.words(block.f), phrases.words(block.e)
        counts, edit = np.maximum(block.counts, 0.5), block.f != block.e
        # Leave one occurrence out, and smooth with the lexical weight in its place.
        smoothed = np.maximum(block.counts - 1, 0) + np.exp(block.e_given_f.astype(float))
        scores = (
            np.log(counts / np.maximum(e_counts[block.e], 1)),
            block.f_given_e,
            np.log(counts / np.maximum(f_counts[block.f], 1)),
            block.e_given_f,
            edit,
            (f >= 0).sum(axis=1) - unmatched(f, e).sum(axis=1),
            np.log(smoothed / (occurrences[block.f])),
            edit * np.log(np.maximum(support[rows], 1)),
            support[rows] == 1,
            1 / counts,
        )
        bar = np.full(len(f), "||| ", object)
        columns = [
            spellings[f],
            bar,
            spellings[e],
            bar,
            *(spell(np.exp(score.astype(float).round(2)), "%.3g ") for score in scores),
            spell(e_counts[block.e], "||| ||| %d "),
            spell(f_counts[block.f], "%d "),
            spell(block.counts, "%d\n"),
        ]
        allowed = ~blocker.blocks(f, e, block.counts)
        return join_rows([column[allowed] for column in columns]), int(allowed.sum())

    written = 0
    with xopen(path, "wb", threads=0) as file:
        for data, count in in_parallel(lines, row_blocks(len(pairs.f)), threads):
            file.write(data)
            written += count
    return {"phrase pairs": written, "blocked": len(pairs.f) - written}


def _edit_support(phrases: Phrases, pairs: Pairs) -> np.ndarray:
    """For each pair, the count of the commonest that makes its change, whatever words are kept around it."""
    edits = np.flatnonzero(pairs.f != pairs.e)
    changes = np.empty(len(edits), np.int64)
    for rows in row_blocks(len(edits)):
        changes[rows] = _change(phrases, np.array([pairs.f[edits[rows]], pairs.e[edits[rows]]]))
    distinct, which = np.unique(changes, return_inverse=True)
    commonest = np.zeros(len(distinct), np.int32)
    np.maximum.at(commonest, which, pairs.counts[edits])
    support = np.zeros(len(pairs.f), np.int32)
    support[edits] = commonest[which]
    return support


def _change(phrases: Phrases, sides: np.ndarray) -> np.ndarray:
    """A key for what is left of each pair, a column of `sides`, without the words common to both ends."""
    starts, lengths = phrases.example[sides], phrases.lengths[sides].astype(np.int32)
    for from_left in (True, False):
        for _ in range(phrases.max_length):
            f, e = phrases.text.words.take(starts if from_left else starts + lengths - 1, mode="clip")
            same = (f == e) & lengths.all(axis=0)
            starts, lengths = starts + (same & from_left), lengths - same
    cores = np.zeros_like(sides)  # 0 is for a side with nothing left.
    cores[lengths > 0] = phrases.at[lengths[lengths > 0] - 1, starts[lengths > 0]] + 1
    return pair_keys(*cores)
