"""Translation edit rate, equal to sacreBLEU's case-sensitive one, with the edits counted by kind.

Statistics have five columns: the insertions, deletions, substitutions and shifts that turn the hypothesis
into the reference, and the length of the reference.
"""

from collections.abc import Sequence

import numpy as np

from apecore.lm.ngrams import Text
from apecore.metrics.ter_kernel import LENGTH, Scratch, score_pairs
from apecore.storage.corpus import Words


def both_sides[Segment](hyps: Sequence[Segment], refs: Sequence[Segment]) -> list[Segment]:
    if len(hyps) != len(refs):
        raise ValueError(f"{len(hyps)} hypotheses for {len(refs)} references")
    return [*hyps, *refs]


def ter_of_pairs(
    ids: np.ndarray, offsets: np.ndarray, hyp_index: np.ndarray, ref_index: np.ndarray
) -> np.ndarray:
    """The statistics of each pair of encoded segments. Ids may be any 32-bit integers. Releases the GIL."""
    if len(hyp_index) != len(ref_index):
        raise ValueError(f"{len(hyp_index)} hypotheses for {len(ref_index)} references")
    offsets, hyps, refs = (np.ascontiguousarray(array, np.int64) for array in (offsets, hyp_index, ref_index))
    size = max(int((offsets[side + 1] - offsets[side]).max(initial=0)) for side in (hyps, refs))
    return score_pairs(np.ascontiguousarray(ids, np.int32), offsets, hyps, refs, Scratch.for_length(size))


def ter_statistics(hyps: Sequence[Words], refs: Sequence[Words]) -> np.ndarray:
    return ter_of_pairs(*Text.encode(both_sides(hyps, refs)), *np.arange(2 * len(hyps)).reshape(2, -1))


def edit_counts(statistics: np.ndarray) -> np.ndarray:
    """The edits of all kinds in each row."""
    return statistics[..., :LENGTH].sum(axis=-1)


def improved_and_deteriorated(before: np.ndarray, after: np.ndarray) -> tuple[int, int]:
    """How many segments have a lower TER, and how many a higher one, from two sets of TER statistics."""
    gains = edit_counts(before) - edit_counts(after)
    return int((gains > 0).sum()), int((gains < 0).sum())


def ter_score(totals: np.ndarray) -> np.ndarray:
    """TER, in percent, of each row. Against an empty reference, anything but nothing scores 100."""
    edits, length = edit_counts(totals), totals[..., LENGTH]
    return 100 * np.where(length > 0, edits / np.maximum(length, 1), edits > 0)


def corpus_ter(hyps: Sequence[Words], refs: Sequence[Words]) -> float:
    return float(ter_score(ter_statistics(hyps, refs).sum(axis=0)))
