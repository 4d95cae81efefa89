"""The error that tuning and the sweep minimise."""

from collections.abc import Sequence

import numpy as np

from apecore.metrics.ngram_metrics import bleu_score, bleu_statistics
from apecore.metrics.ter import ter_score, ter_statistics
from apecore.storage.corpus import Words

TER_COLUMNS = 5
TER_SHARE = {"ter": 1.0, "bleu": 0.0, "both": 0.5}


def error_statistics(outputs: Sequence[Words], references: Sequence[Words]) -> np.ndarray:
    return np.hstack((ter_statistics(outputs, references), bleu_statistics(outputs, references)))


def error(totals: np.ndarray, metric: str) -> np.ndarray:
    """TER, 100 - BLEU, or their mean, of each row of summed statistics."""
    share = TER_SHARE[metric]
    return share * ter_score(totals[..., :TER_COLUMNS]) + (1 - share) * (
        100 - bleu_score(totals[..., TER_COLUMNS:])
    )


def scores(outputs: Sequence[Words], references: Sequence[Words], metric: str) -> dict[str, float]:
    totals = error_statistics(outputs, references).sum(axis=0)
    values = {
        "ter": error(totals, "ter"),
        "bleu": 100 - error(totals, "bleu"),
        "error": error(totals, metric),
    }
    return {name: round(float(value), 3) for name, value in values.items()}
