"""TER matching: keeping the candidate triples whose errors are most like those of the real ones."""

from itertools import pairwise

import numpy as np

from apecore.kernels import kernel
from apecore.metrics.ter import ter_score

_BANDS = (0, 10, 20, 30, 40, 60)


def match(real: np.ndarray, candidates: np.ndarray, size: int, subset: int, seed: int) -> np.ndarray:
    """The rows of `candidates` to keep, in the order picked. Both hold the rows of `ter_statistics`.

    Each real triple in turn takes the nearest of `subset` random candidates, which then leaves the pool.
    """
    rng = np.random.default_rng(seed)
    # The last round may use only some of the real triples, so their order must not be the file's.
    targets = _points(real[rng.permutation(len(real))])
    # Any stretch of a shuffled pool is a random subset, and is read many times as fast as scattered rows.
    rows = rng.permutation(len(candidates))
    left = len(rows) - np.arange(min(size, len(rows)))
    starts = rng.integers(np.maximum(left - subset, 0) + 1)
    return _pick(targets, _points(candidates[rows]), rows, starts, min(subset, len(rows)))


def error_profile(statistics: np.ndarray) -> dict[str, float]:
    """Corpus TER, the mean of each statistic, and the distribution of segment TER."""
    kinds = ("insertions", "deletions", "substitutions", "shifts", "words")
    shares = 100 * np.bincount(
        np.digitize(ter_score(statistics), _BANDS, right=True), minlength=len(_BANDS) + 1
    )
    bands = ["0", *(f"{low} to {high}" for low, high in pairwise(_BANDS)), f"over {_BANDS[-1]}"]
    return {
        "corpus TER": float(ter_score(statistics.sum(axis=0))),
        **{
            f"{kind} a segment": float(mean)
            for kind, mean in zip(kinds, statistics.mean(axis=0), strict=True)
        },
        **{
            f"% of segments with TER {band}": float(share) / len(statistics)
            for band, share in zip(bands, shares, strict=True)
        },
    }


def _points(statistics: np.ndarray) -> np.ndarray:
    """A row each of insertions, deletions, substitutions, shifts, length, and TER."""
    return np.array([*statistics.T, ter_score(statistics)], np.float32)


@kernel
def _pick(real: np.ndarray, pool: np.ndarray, rows: np.ndarray, starts: np.ndarray, size: int) -> np.ndarray:
    picks, distances = np.empty_like(starts), np.empty(size, np.float32)
    left = len(rows)
    for pick, start in enumerate(starts):
        count = min(size, left)
        distances[:] = 0
        for axis in range(len(pool)):
            target, values = real[axis, pick % real.shape[1]], pool[axis, start : start + count]
            for at in range(count):
                distances[at] += (values[at] - target) * (values[at] - target)
        nearest = start + distances[:count].view(np.int32).argmin()  # Same order as floats, with no NaN test.
        picks[pick] = rows[nearest]
        left -= 1
        rows[nearest] = rows[left]
        for axis in range(len(pool)):
            pool[axis, nearest] = pool[axis, left]
    return picks
