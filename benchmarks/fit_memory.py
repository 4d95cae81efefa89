"""Fit the network of apecore/memory/odds.py: `python -m benchmarks.fit_memory` writes its weights.json.

Only the `mozilla-*` streams (MPL-2.0) are used. Each is gone through twice, learning after each segment and
after each job, and every candidate is labelled with what the translator then did.
"""

import json
from collections.abc import Iterable
from functools import cache
from itertools import groupby
from pathlib import Path

import numpy as np

from apecore.editing.corrector import make_segments
from apecore.memory.evidence import FEATURES, NEED_SOURCE
from apecore.memory.exact import keys
from apecore.memory.lessons import decode_lesson, make_lesson
from apecore.memory.odds import WEIGHTS, Network
from apecore.memory.rules import Rules
from apecore.memory.store import PostEdit
from apecore.memory.vetting import reason_to_refuse
from apecore.text.tokens import Tokenizers
from benchmarks.timing import DATA

STREAMS = sorted((DATA / "streams").glob("mozilla-*.jsonl"))
UNITS, EPOCHS, BATCH_SIZE, LEARNING_RATE, WEIGHT_DECAY, DROPOUT = 64, 14, 256, 0.004, 0.3, 0.1
WITHOUT_SOURCE = BATCH_SIZE // 10


def languages(stream: Path) -> tuple[str, str]:
    _, source, target = stream.stem.removesuffix("-google").split("-", 2)
    return source, target


@cache
def examples(stream: Path) -> tuple[np.ndarray, np.ndarray]:
    rows = [json.loads(line) for line in stream.read_bytes().splitlines()]
    rows = [row for row in rows if not reason_to_refuse(PostEdit(row["src"], row["mt"], row["pe"]))]
    tokenizers = Tokenizers.of(*languages(stream), False)
    for row in rows:
        [segment] = make_segments(tokenizers, [row["mt"]], [row["src"]])
        row["lesson"] = decode_lesson(make_lesson(segment, row["pe"]))
    found = []
    for batches in ([[row] for row in rows], [list(job) for _, job in groupby(rows, lambda row: row["job"])]):
        rules, sources = Rules(_untrained(), [], []), set()
        for batch in batches:
            found += [
                rules.rehearse(row["lesson"]) for row in batch if sources.isdisjoint(keys("src", row["src"]))
            ]
            rules.add([row["lesson"] for row in batch if next(keys("src", row["src"])) not in sources])
            sources.update(key for row in batch for key in keys("src", row["src"]))
    features, outcomes = zip(*found, strict=True)
    return np.concatenate(features), np.concatenate(outcomes)


def _untrained() -> Network:
    return Network(*(np.zeros(shape, np.float32) for shape in ((FEATURES, UNITS), UNITS, (UNITS, 3), 3)))


def fit(streams: Iterable[Path]) -> Network:
    """AdamW on the cross-entropy, with dropout of the standardised features."""
    features, outcomes = map(np.concatenate, zip(*map(examples, streams), strict=True))
    mean, spread, targets = features.mean(0), features.std(0) + 0.1, np.eye(3, dtype=np.float32)[outcomes]
    random, weights = np.random.default_rng(0), list(_untrained())
    weights[0] += random.normal(0, FEATURES**-0.5, weights[0].shape)
    weights[2] += random.normal(0, 0.05, weights[2].shape)
    moments, squares = [0 * each for each in weights], [0 * each for each in weights]
    steps = EPOCHS * len(features) // BATCH_SIZE
    for step in range(1, steps + 1):
        batch = random.integers(len(features), size=BATCH_SIZE)
        inputs = features[batch]
        inputs[:WITHOUT_SOURCE, NEED_SOURCE:] = 0
        inputs = (
            (inputs - mean) / spread * (random.random(inputs.shape, np.float32) > DROPOUT) / (1 - DROPOUT)
        )
        units = np.maximum(inputs @ weights[0] + weights[1], 0)
        odds = np.exp(units @ weights[2] + weights[3])
        error = (odds / odds.sum(1, keepdims=True) - targets[batch]) / BATCH_SIZE
        back = error @ weights[2].T * (units > 0)
        for at, gradient in enumerate([inputs.T @ back, back.sum(0), units.T @ error, error.sum(0)]):
            moments[at], squares[at] = (
                0.9 * moments[at] + 0.1 * gradient,
                0.99 * squares[at] + 0.01 * gradient**2,
            )
            change = (
                moments[at] / (np.sqrt(squares[at] / (1 - 0.99**step)) + 1e-8) + WEIGHT_DECAY * weights[at]
            )
            weights[at] -= LEARNING_RATE * (1 - step / steps) * change
    hidden = weights[0] / spread[:, None]
    return Network(hidden, weights[1] - mean @ hidden, weights[2], weights[3])


if __name__ == "__main__":
    rounded = {
        name: values.astype(float).round(4).tolist() for name, values in fit(STREAMS)._asdict().items()
    }
    WEIGHTS.write_text(json.dumps(rounded, separators=(",", ":")) + "\n")
