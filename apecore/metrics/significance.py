"""Bootstrap intervals and paired significance (Koehn, 2004)."""

from typing import NamedTuple

import numpy as np

from apecore.metrics.scorer import Metric

RESAMPLES = 1000
# A larger corpus is resampled in blocks of segments, which estimates the same spread in bounded time.
MAX_BLOCKS = 5000


class Estimate(NamedTuple):
    """A metric on each resample. Corpora of one size are resampled alike, so their estimates are paired."""

    metric: Metric
    scores: np.ndarray

    def interval(self) -> tuple[float, float]:
        """The central 95%."""
        low, high = np.percentile(self.scores, [2.5, 97.5])
        return round(float(low), 2), round(float(high), 2)

    def p_better_than(self, baseline: Estimate) -> float:
        """One-sided: the share of resamples on which this system does not beat the baseline."""
        wins = (
            self.scores > baseline.scores if self.metric.higher_is_better else self.scores < baseline.scores
        )
        return round((RESAMPLES + 1 - int(wins.sum())) / (RESAMPLES + 1), 4)

    def p_different_from(self, baseline: Estimate) -> float:
        return min(1.0, 2 * self.p_better_than(baseline), 2 * baseline.p_better_than(self))


def bootstrap(metric: Metric, statistics: np.ndarray) -> Estimate:
    count = min(len(statistics), MAX_BLOCKS)
    blocks = np.add.reduceat(statistics, np.arange(count) * len(statistics) // count, dtype=float)
    rng = np.random.default_rng(1)
    totals = [
        np.bincount(rng.integers(count, size=count), minlength=count) @ blocks for _ in range(RESAMPLES)
    ]
    return Estimate(metric, metric.score(np.array(totals)))
