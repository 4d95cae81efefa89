"""Learning a `Calibration` from what a corrector's edits do to the TER of the tuning set.

A few hundred segments are too few to trust the best threshold on them. So the chances that an edit helps
and harms are each fitted by a logistic curve over the rank of its confidence, and the threshold is where
the fitted gain stops outweighing HARM_WEIGHT times the fitted harm.
"""

from collections.abc import Sequence

import numpy as np
from msgspec.structs import replace

from apecore.editing.calibration import Calibration
from apecore.metrics.ter import edit_counts, ter_statistics
from apecore.storage.corpus import Corpus, Words
from apecore.text.edits import WordEdit, apply_edits, group_edits

POINTS = 50
# Edits that barely pay in TER are mostly deletions, which lower BLEU and cost a reader's trust.
HARM_WEIGHT = 1.5
MAX_DOUBTFUL = 1 / 3
# A threshold above every confidence.
NEVER = 2.0


def calibrate(proposals: Sequence[list[WordEdit]], tune: Corpus, weighs_risk: bool = False) -> Calibration:
    """A corrector that `weighs_risk` keeps all its edits, if few are doubtful and those tend to help."""
    confidences, gains = label(proposals, tune)
    calibration = fit(confidences, gains)
    doubtful = gains[confidences < calibration.threshold]
    if weighs_risk and len(doubtful) < MAX_DOUBTFUL * len(gains) and np.sign(doubtful).sum() > 0:
        return replace(calibration, threshold=0.0)
    return calibration


def label(proposals: Sequence[list[WordEdit]], tune: Corpus) -> tuple[np.ndarray, np.ndarray]:
    """The confidence of each group of edits, and the TER edits that it saves once the surer groups are made.

    So the gains of the groups above any threshold add up to just what that threshold would gain.
    """
    confidences, ends, versions = [], [], []
    references: list[Words] = []
    for edits, mt, pe in zip(proposals, tune.mt, tune.pe, strict=True):
        made = set()
        versions.append(mt)
        for group in sorted(group_edits(edits), key=lambda group: -group[0].confidence):
            made.add(group[0].group)
            confidences.append(group[0].confidence)
            ends.append(len(versions))
            versions.append(apply_edits(mt, (edit for edit in edits if edit.group in made)))
        references += [pe] * (len(versions) - len(references))
    errors, after = edit_counts(ter_statistics(versions, references)), np.array(ends, int)
    return np.array(confidences), errors[after - 1] - errors[after]


def fit(confidences: np.ndarray, gains: np.ndarray) -> Calibration:
    if not len(gains):
        return Calibration((0.0,), (0.0,), NEVER)
    raw, level, counts = np.unique(confidences, return_inverse=True, return_counts=True)
    ranks = (counts.cumsum() - counts / 2) / len(gains)
    helps = rising_curve(ranks, level, gains > 0)
    harms = 1 - rising_curve(ranks, level, gains >= 0)
    usual_gain, usual_harm = (np.append(sizes[sizes > 0], 1).mean() for sizes in (gains, -gains))
    pays = helps * usual_gain > HARM_WEIGHT * harms * usual_harm
    threshold = 0.0 if pays[0] else float(raw[pays.argmax()]) if pays.any() else NEVER
    points = np.unique(np.quantile(level, np.linspace(0, 1, POINTS), method="nearest")).astype(int)
    return Calibration(tuple(raw[points].tolist()), tuple(helps[points].round(4).tolist()), threshold)


def rising_curve(ranks: np.ndarray, level: np.ndarray, outcomes: np.ndarray) -> np.ndarray:
    """The chance of the outcome at each rank, by logistic regression. It is flat if it would fall."""
    features = np.column_stack([np.ones(len(ranks)), 4 * (ranks - 0.5)])
    seen, weights = features[level], np.zeros(2)
    for _ in range(25):  # Newton's method, with a standard normal prior on the weights.
        chance = 1 / (1 + np.exp(-seen @ weights))
        curvature = (seen.T * chance * (1 - chance)) @ seen + np.eye(2)
        weights += np.linalg.solve(curvature, seen.T @ (outcomes - chance) - weights)
    if weights[1] <= 0:
        return np.full(len(ranks), (outcomes.sum() + 1) / (len(outcomes) + 2))
    return 1 / (1 + np.exp(-features @ weights))
