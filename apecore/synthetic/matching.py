"""TER matching: keeping the candidate triples whose errors are most like those of the real ones."""

from itertools import pairwise

import numpy as np
from numba import njit

from apecore.ter import ter_score

_BANDS = (0, 10, 20, 30, 40, 60)
_WIDTH = 8  # Columns of a point, padded so that a distance is one vector operation.


def match(real: np.ndarray, candidates: np.ndarray, size: int, subset: int, seed: int) -> np.ndarray:
    """The rows of `candidates` to keep, in the order picked. Both hold the rows of `ter_statistics`.

    Each real triple in turn takes the nearest of `subset` random candidates, which then leaves the pool.
    """
    rng = np.random.default_rng(seed)
    picks = np.empty(min(size, len(candidates)), np.int64)
    # Shuffled, because the last round may use only some of them.
    targets = _points(real[rng.permutation(len(real))])
    state = rng.integers(1 << 63, dtype=np.uint64)
    _pick(targets, _points(candidates), np.arange(len(candidates)), subset, state, picks)
    return picks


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
    """Insertions, deletions, substitutions, shifts, length, and TER."""
    points = np.zeros((len(statistics), _WIDTH), np.float32)
    points[:, :5] = statistics
    points[:, 5] = ter_score(statistics)
    return points


@njit(cache=True, fastmath=True)
def _pick(
    targets: np.ndarray, pool: np.ndarray, rows: np.ndarray, subset: int, state: np.uint64, picks: np.ndarray
) -> None:
    left = len(pool)
    for pick in range(len(picks)):
        target = pick % len(targets)
        nearest, least = np.uint64(0), np.float32(1e30)
        for draw in range(min(subset, left)):
            # Knuth's linear congruential generator: NumPy's would cost more than the distance does.
            state = state * np.uint64(6364136223846793005) + np.uint64(1442695040888963407)
            random = (state >> np.uint64(32)) * np.uint64(left) >> np.uint64(32)
            at = random if left > subset else np.uint64(draw)
            distance = np.float32(0)
            for column in range(_WIDTH):
                difference = pool[at, column] - targets[target, column]
                distance += difference * difference
            if distance < least:
                nearest, least = at, distance
                if distance == 0:
                    break
        picks[pick] = rows[nearest]
        left -= 1
        rows[nearest] = rows[left]
        for column in range(_WIDTH):
            pool[nearest, column] = pool[left, column]
