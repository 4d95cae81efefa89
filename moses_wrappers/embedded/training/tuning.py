"""Minimum risk training of the weights (Smith & Eisner 2006), over a growing pool of n-best outputs.

The error is smooth in the weights, and these are held near their defaults. So unlike MERT this needs no
random restarts, and does not chase the noise of a few hundred segments.
"""

from collections.abc import Sequence
from itertools import islice, pairwise
from typing import Any

import numpy as np

from apecore.lm.kneser_ney import UNKNOWN
from apecore.lm.ngrams import Text, new_vocabulary
from apecore.progress import track
from apecore.storage.corpus import Words
from moses_wrappers.config import Config
from moses_wrappers.embedded.decoding.decoder import Decoder, beam_for
from moses_wrappers.embedded.decoding.model import Model
from moses_wrappers.embedded.decoding.options import entries_for, rank
from moses_wrappers.embedded.decoding.paths import Found
from moses_wrappers.objective import error, error_statistics
from moses_wrappers.settings import PhraseSettings

ROUNDS, NBEST, STEPS = 5, 30, 40
SHARPNESS = 10.0  # Scales the scores before the softmax over a segment's outputs.
STEP_SIZE = 0.02
L2_WEIGHT = 500  # On the distance from the default weights. It is divided by the number of segments.
EPSILON = 1e-3  # For the metric's gradient, by finite differences.


class Pool:
    """Each distinct output seen so far, with its error statistics and the features of its latest path."""

    def __init__(self, references: list[Any], features: int) -> None:
        self.references = references
        self.rows: dict[tuple[int, Any], int] = {}  # By segment and the numbers of the words.
        self.features, self.statistics = np.empty((0, features)), error_statistics([], [])

    def add(self, segments: np.ndarray, outputs: Text, features: np.ndarray) -> None:
        known, words = len(self.rows), tuple(outputs.words.tolist())
        keys = zip(
            segments.tolist(), (words[a:b] for a, b in pairwise(outputs.offsets.tolist())), strict=True
        )
        rows = [self.rows.setdefault(key, len(self.rows)) for key in keys]
        new = list(islice(self.rows, known, None))
        statistics = error_statistics([output for _, output in new], [self.references[i] for i, _ in new])
        self.statistics = np.concatenate((self.statistics, statistics))
        self.features = np.pad(self.features, ((0, len(new)), (0, 0)))
        self.features[rows] = features


def tune(
    model: Model,
    config: Config,
    inputs: Sequence[Words],
    references: Sequence[Words],
    settings: PhraseSettings,
    rounds: int = ROUNDS,
) -> Config:
    """No input may be empty."""
    vocabulary = new_vocabulary(model.words)
    input_words, offsets = Text.encode(inputs, vocabulary)
    text = Text(np.where(input_words < len(model.words), input_words, UNKNOWN), offsets)
    entries, defaults = entries_for(model.trie, model.entries, text), np.array(config.weights)
    pool = Pool([[vocabulary[word] for word in words] for words in references], len(defaults))
    for _ in track(range(rounds), "Tuning", rounds, "rounds"):
        options, rows = rank(model.trie, entries, config)
        decoder = Decoder(model.words, options, model.lm, beam_for(config, settings))
        found = decoder.find_paths(text, NBEST)
        outputs = decoder.outputs(found.paths, found.steps)
        unknown = outputs.words < 0
        outputs.words[unknown] = input_words[~outputs.words[unknown]]
        pool.add(found.paths["segment"], outputs, path_features(found, outputs, entries.scores[rows]))
        weights = _descend(np.array(config.weights), defaults, pool, settings.metric)
        config = config._replace(weights=weights.round(5).tolist())
    return config


def path_features(found: Found, outputs: Text, option_scores: np.ndarray) -> np.ndarray:
    """A row for each path, with the values that Moses gives them, in the order of the weights."""
    paths, steps = found.paths, found.paths["steps"]
    scores = np.add.reduceat(option_scores[found.steps["option"]], steps.cumsum() - steps)
    return np.column_stack((-outputs.lengths, steps, -paths["jumps"], paths["lm"], scores))


def _descend(weights: np.ndarray, defaults: np.ndarray, pool: Pool, metric: str) -> np.ndarray:
    """Adam on the error of the expected statistics. Unlike BLAS, `einsum` never sums on threads."""
    segments = np.array([segment for segment, _ in pool.rows])
    order, sizes = np.argsort(segments, kind="stable"), np.bincount(segments)
    starts = sizes.cumsum() - sizes

    def within_segments(operation: np.ufunc, values: np.ndarray) -> np.ndarray:
        return np.repeat(operation.reduceat(values, starts), sizes)

    features = pool.features[order] - pool.features[np.repeat(order[starts], sizes)]
    features, statistics = (np.ascontiguousarray(a.T, np.float32) for a in (features, pool.statistics[order]))
    step_sizes = STEP_SIZE / (features.std(axis=1) + 0.1)
    deltas = np.vstack((np.zeros(len(statistics)), EPSILON * np.eye(len(statistics))))
    mean = square = np.zeros_like(weights)
    for step in range(1, STEPS + 1):
        scores = np.einsum("i,ij->j", (SHARPNESS * weights).astype(np.float32), features)
        posterior = np.exp(np.maximum(scores - within_segments(np.maximum, scores), -30))
        posterior /= within_segments(np.add, posterior)
        errors = error(np.einsum("ij,j->i", statistics, posterior) + deltas, metric)
        costs = np.einsum("i,ij->j", ((errors[1:] - errors[0]) / EPSILON).astype(np.float32), statistics)
        costs -= within_segments(np.add, posterior * costs)
        gradient = SHARPNESS * np.einsum("ij,j->i", features, posterior * costs)
        gradient = gradient + L2_WEIGHT / len(sizes) * (weights - defaults)
        mean, square = 0.7 * mean + 0.3 * gradient, 0.95 * square + 0.05 * gradient**2
        direction = mean / (np.sqrt(square / (1 - 0.95**step)) + 1e-9)
        weights = weights - (1 - step / (STEPS + 1)) * step_sizes * direction
    return weights
