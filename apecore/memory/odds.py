"""The chances that a translator will make a rule's fix, leave the text alone, or do something else.

A small network reads them from the rule's record. Its weights, which `benchmarks/fit_memory.py` fits on
Mozilla's post-edits, know no word of any language. A running record then corrects them for one team.
"""

from collections import deque
from functools import cache
from pathlib import Path
from typing import NamedTuple

import numpy as np

from apecore.kernels import kernel
from apecore.memory.evidence import NEW_TERM, NEW_TERM_IN_PART, TIMES_FIXED, TRAITS
from apecore.memory.sightings import FIXED, LEFT_ALONE, OTHER
from apecore.storage.files import read_json

WEIGHTS = Path(__file__).with_name("weights.json")
HARM_WEIGHT, MARGIN = 2.0, 0.05
RECORD_LESSONS, RECORD_L2_WEIGHT, MIN_LOG_ODDS = 500, 5.0, -2.5
# Translators mind a fixed term coming back more than most mistakes. So until a team's record says otherwise,
# a new one starts as if it had held 5 times in 6, or a little less if it is part of a longer change.
TERMS, TERM_PRIOR = [NEW_TERM, NEW_TERM_IN_PART], ((5, 4.5), 6)


class Network(NamedTuple):
    hidden: np.ndarray
    hidden_bias: np.ndarray
    output: np.ndarray
    output_bias: np.ndarray

    def chances(self, features: np.ndarray) -> np.ndarray:
        return _forward(features, *self)


@cache
def read_network(path: Path = WEIGHTS) -> Network:
    return Network(**{name: np.array(values, np.float32) for name, values in read_json(path).items()})


@kernel
def _forward(
    features: np.ndarray,
    hidden: np.ndarray,
    hidden_bias: np.ndarray,
    output: np.ndarray,
    output_bias: np.ndarray,
) -> np.ndarray:
    """Row by row, since a matrix product rounds differently in batches of other sizes."""
    chances, units = np.empty((len(features), 3)), np.empty_like(hidden_bias)
    for row in range(len(features)):
        for unit in range(len(units)):
            units[unit] = hidden_bias[unit]
        for feature in range(len(hidden)):
            value = features[row, feature]
            if value != 0:
                for unit in range(len(units)):
                    units[unit] += value * hidden[feature, unit]
        total = 0.0
        for outcome in range(3):
            logit = output_bias[outcome]
            for unit in range(len(units)):
                logit += max(units[unit], np.float32(0)) * output[unit, outcome]
            chances[row, outcome] = np.exp(min(max(logit, -30), 30))
            total += chances[row, outcome]
        for outcome in range(3):
            chances[row, outcome] /= total
    return chances


class RunningRecord:
    """What the network foresaw for the latest post-edits, from earlier ones alone, against what they did."""

    def __init__(self) -> None:
        self._lessons: deque[np.ndarray] = deque(maxlen=RECORD_LESSONS)
        self._fit: tuple[np.ndarray, np.ndarray] | None = None

    def add(self, features: np.ndarray, chances: np.ndarray, outcomes: np.ndarray) -> None:
        # Terms have a record of their own, from those that were fixed just once, or that the network doubts.
        new = (features[:, TIMES_FIXED] < 1) | (_merits(chances[:, FIXED], chances[:, LEFT_ALONE]) <= 0)
        rows = np.column_stack(
            [outcomes == FIXED, features[:, TERMS] * new[:, None], _inputs(features, chances)]
        )
        self._lessons.append(rows[outcomes != OTHER])
        self._fit = None

    def merits(
        self, features: np.ndarray, chances: np.ndarray, taught: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray]:
        """The corrected chance of each fix, and by how much it outweighs that of harm. Above 0, it pays."""
        weights, of_terms = self._fit = self._fit or self._fitted()
        inputs, either = _inputs(features, chances), 1 - chances[:, OTHER]
        share = _logistic(2 * inputs[:, 0] + (inputs * weights).sum(axis=1))
        floor = taught * (features[:, TERMS] * of_terms).sum(axis=1)
        share, either = np.maximum(share, floor), np.maximum(either, floor)
        return either * share, _merits(either * share, either * (1 - share))

    def _fitted(self) -> tuple[np.ndarray, np.ndarray]:
        weights = np.zeros(2 + len(TRAITS))
        rows = np.concatenate([np.empty((0, 3 + len(weights))), *self._lessons])
        of_terms = (rows[:, 0] @ rows[:, 1:3] + TERM_PRIOR[0]) / (rows[:, 1:3].sum(axis=0) + TERM_PRIOR[1])
        rows = rows[2 * rows[:, 3] > MIN_LOG_ODDS]
        fixed, inputs = rows[:, 0], rows[:, 3:]
        for _ in range(4):  # Logistic regression by Newton's method.
            chance = _logistic(2 * inputs[:, 0] + inputs @ weights)
            curvature = (inputs.T * chance * (1 - chance)) @ inputs + RECORD_L2_WEIGHT * np.eye(len(weights))
            weights += np.linalg.solve(curvature, inputs.T @ (fixed - chance) - RECORD_L2_WEIGHT * weights)
        return weights, of_terms


def _merits(fixed: np.ndarray, left_alone: np.ndarray) -> np.ndarray:
    return fixed - HARM_WEIGHT * left_alone - MARGIN


def _inputs(features: np.ndarray, chances: np.ndarray) -> np.ndarray:
    log_odds = np.clip(np.log(chances[:, FIXED] / chances[:, LEFT_ALONE]), -6, 6)
    return np.column_stack([log_odds / 2, np.ones(len(chances)), features[:, TRAITS]])


def _logistic(values: np.ndarray) -> np.ndarray:
    return 1 / (1 + np.exp(-values))
