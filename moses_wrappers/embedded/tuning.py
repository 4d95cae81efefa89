"""Tuning the weights for the least expected error (Smith & Eisner 2006) over a growing pool of outputs.

The error is smooth in the weights and these are held near their defaults, so unlike MERT this needs no random
restarts, and does not chase the noise of a few hundred segments.
"""

from collections.abc import Sequence
from itertools import pairwise

import numpy as np

from apecore.corpus import Words
from apecore.ngrams import Text, new_vocabulary
from apecore.progress import track
from moses_wrappers.embedded.decoder import Decoder, beam_for
from moses_wrappers.embedded.model import Model
from moses_wrappers.embedded.options import entries_for, rank
from moses_wrappers.files import Config
from moses_wrappers.objective import error, error_statistics
from moses_wrappers.settings import PhraseSettings

ROUNDS, RIVALS, STEPS = 5, 30, 40
SHARPNESS = 10.0
STEP_SIZE = 0.02
RESTRAINT = 1.0


def tune(
    model: Model,
    config: Config,
    inputs: Sequence[Words],
    references: Sequence[Words],
    settings: PhraseSettings,
) -> Config:
    decoder = Decoder(model.words, None, model.lm, None)
    text = decoder.encode(inputs)
    entries = entries_for(model.trie, model.entries, text)
    vocabulary = new_vocabulary(model.words)
    input_words = Text.encode(inputs, vocabulary).words
    targets = [[vocabulary[word] for word in words] for words in references]
    pool: dict[tuple[int, bytes], int] = {}
    prior = weights = np.array(config.weights)
    features, statistics = np.empty((0, len(prior))), error_statistics([], [])
    for _ in track(range(ROUNDS), "Tuning", ROUNDS, "rounds"):
        config = config._replace(weights=weights.tolist())
        decoder.table, rows = rank(model.trie, entries, config)
        decoder.beam = beam_for(config, settings)
        paths, steps, _ = decoder.find_paths(text, RIVALS)
        words, offsets = decoder.outputs(paths, steps)
        words = np.where(words < 0, input_words[np.maximum(~words, 0)], words)
        data, known = words.tobytes(), len(pool)
        keys = list(zip(paths["segment"].tolist(), [data[a:b] for a, b in pairwise((4 * offsets).tolist())]))
        places = [pool.setdefault(key, len(pool)) for key in keys]
        new = list(pool)[known:]
        statistics = np.concatenate(
            (
                statistics,
                error_statistics([memoryview(d).cast("i") for _, d in new], [targets[s] for s, _ in new]),
            )
        )
        features = np.concatenate((features, np.zeros((len(new), len(prior)))))
        scores = np.add.reduceat(
            entries.scores[rows[steps["option"]]], paths["steps"].cumsum() - paths["steps"]
        )
        features[places] = np.column_stack(
            (-np.diff(offsets), paths["steps"], -paths["jumps"], paths["lm"], scores)
        )
        segments = np.array([segment for segment, _ in pool])
        order = np.argsort(segments, kind="stable")
        weights = _descend(
            weights, prior, features[order], statistics[order], np.bincount(segments), settings.metric
        )
    return config._replace(weights=weights.round(5).tolist())


def _descend(weights, prior, features, statistics, sizes, metric):
    """Adam on the error of the expected statistics. The rows of a segment are together."""
    starts = sizes.cumsum() - sizes
    features = np.ascontiguousarray((features - np.repeat(features[starts], sizes, axis=0)).T, np.float32)
    statistics = np.ascontiguousarray(statistics.T, np.float32)
    scale = 1 / (features.std(axis=1) + 0.1)
    nudges = np.vstack((np.zeros(len(statistics)), 1e-3 * np.eye(len(statistics))))
    mean = square = np.zeros_like(weights)
    for step in range(1, STEPS + 1):
        scores = np.einsum("i,ij->j", (SHARPNESS * weights).astype(np.float32), features)
        chance = np.exp(np.maximum(scores - np.repeat(np.maximum.reduceat(scores, starts), sizes), -30))
        chance /= np.repeat(np.add.reduceat(chance, starts), sizes)
        errors = error(np.einsum("ij,j->i", statistics, chance) + nudges, metric)
        cost = np.einsum("i,ij->j", ((errors[1:] - errors[0]) / 1e-3).astype(np.float32), statistics)
        cost -= np.repeat(np.add.reduceat(chance * cost, starts), sizes)
        gradient = SHARPNESS * np.einsum("ij,j->i", features, chance * cost) + RESTRAINT * 500 / len(
            sizes
        ) * (weights - prior)
        mean, square = 0.7 * mean + 0.3 * gradient, 0.95 * square + 0.05 * gradient**2
        rate = STEP_SIZE * (1 - step / (STEPS + 1))
        weights = weights - rate * scale * mean / (np.sqrt(square / (1 - 0.95**step)) + 1e-9)
    return weights
