"""Writing a phrase table: Moses's four scores, then scores made for post-editing."""

from pathlib import Path

import numpy as np
from xopen import xopen

from apecore.columns import join_rows, row_blocks, spell, strings
from moses_wrappers.blocking import Blocker, unmatched
from moses_wrappers.embedded.extraction import Pairs, Phrases
from moses_wrappers.embedded.parallel import in_parallel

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
PRIOR_COUNT = 1.0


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
        smoothed = np.maximum(block.counts - 1, 0) + PRIOR_COUNT * np.exp(block.e_given_f.astype(float))
        scores = (
            np.log(counts / np.maximum(e_counts[block.e], 1)),
            block.f_given_e,
            np.log(counts / np.maximum(f_counts[block.f], 1)),
            block.e_given_f,
            edit,
            (f >= 0).sum(axis=1) - unmatched(f, e).sum(axis=1),
            np.log(smoothed / (occurrences[block.f] - 1 + PRIOR_COUNT)),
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
    """For each pair, the count of the commonest that makes the same change, whatever words are kept around it."""
    edits = np.flatnonzero(pairs.f != pairs.e)
    changes = np.empty(len(edits), np.int64)
    for rows in row_blocks(len(edits)):
        sides = pairs.f[edits[rows]], pairs.e[edits[rows]]
        starts, lengths = [phrases.example[s] for s in sides], [phrases.lengths[s].astype(int) for s in sides]
        for from_left in (1, 0):
            for _ in range(phrases.longest):
                f, e = (
                    phrases.text.words.take(start if from_left else start + length - 1, mode="clip")
                    for start, length in zip(starts, lengths, strict=True)
                )
                same = (f == e) & (np.minimum(*lengths) > 0)
                starts, lengths = [start + same * from_left for start in starts], [n - same for n in lengths]
        f, e = (
            np.where(n > 0, phrases.at[n - 1, start - (n == 0)] + 1, 0)
            for start, n in zip(starts, lengths, strict=True)
        )
        changes[rows] = f.astype(np.int64) << 32 | e
    distinct, which = np.unique(changes, return_inverse=True)
    commonest = np.zeros(len(distinct), np.int32)
    np.maximum.at(commonest, which, pairs.counts[edits])
    support = np.zeros(len(pairs.f), np.int32)
    support[edits] = commonest[which]
    return support
