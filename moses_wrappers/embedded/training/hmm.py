"""HMM word alignment (Vogel et al. 1996, with Och & Ney's empty word), for two sides in one language.

The two directions are trained together, on the links that they agree on (Liang et al. 2006). The prior
favours linking a word to itself. A word that the other side also has, next to the same neighbour, is an
anchor: no other link is considered for it. Most words are anchors, which makes training fast.
"""

from functools import partial
from typing import NamedTuple

import numpy as np

from apecore.hashing import insert, new_table, probe
from apecore.kernels import kernel
from apecore.lm.ngrams import Text, new_vocabulary
from apecore.progress import track
from moses_wrappers.embedded.parallel import in_parallel
from moses_wrappers.embedded.training.links import WIDTH

ITERATIONS = 4
SEGMENTS_AT_ONCE = 2000
UNALIGNED = 0.1  # The probability that a word comes from none.
STEM = 5  # Words are cut to this many letters and lower-cased, which helps on a small corpus.
MIN_POSTERIOR = 0.01  # Less probable links are not counted, which keeps the lexicon sparse.
Origins = tuple[np.ndarray, np.ndarray]


class Model(NamedTuple):
    """Where an array has two rows, the first is for making e from f, and the second for the reverse."""

    pairs: np.ndarray  # A hash set of (f word, e word).
    counts: np.ndarray  # By slot of `pairs`.
    linked: np.ndarray  # By given word: the sum of its counts.
    from_none: np.ndarray  # By word made.
    frequency: np.ndarray  # By word made.
    jumps: np.ndarray  # By WIDTH + the distance from one link to the next.


class Expectation(NamedTuple):
    pairs: np.ndarray
    counts: np.ndarray
    jumps: np.ndarray


def align(f: Text, e: Text, words: list[str], threads: int) -> Origins:
    """For each e word, then each f word, the position in the other segment that it comes from, or -1."""
    stems = new_vocabulary()
    stem_of = np.array([stems[(word[:STEM] if word.isalpha() else word).lower()] for word in words], np.int32)
    f, e = (Text(stem_of[text.words], text.offsets) for text in (f, e))
    seen = np.array([np.bincount(text.words, minlength=len(stems)) for text in (e, f)])
    frequency = seen / seen.sum(axis=1, keepdims=True)
    jumps = np.tile(1 / (1 + np.abs(np.arange(-WIDTH, WIDTH + 1) - 1.0)), (2, 1))
    model = Model(new_table(0), np.zeros(1), np.zeros(seen.shape), frequency / 2, frequency, jumps)
    origins = np.empty_like(e.words), np.empty_like(f.words)
    for iteration in track(range(1, ITERATIONS + 1), "Aligning words", ITERATIONS, "iterations"):
        firsts = range(0, len(f.offsets) - 1, SEGMENTS_AT_ONCE)
        parts = list(in_parallel(partial(_expect, model, f, e, origins), firsts, threads))
        if iteration < ITERATIONS:
            model = _maximise(model, parts, seen)
    return origins


def _expect(model: Model, f: Text, e: Text, origins: Origins, first: int) -> Expectation:
    f, e = (Text(text.words, text.offsets[first : first + SEGMENTS_AT_ONCE + 1]) for text in (f, e))
    room = f.lengths @ e.lengths
    found = Expectation(np.empty(room, np.int64), np.empty(room), np.zeros_like(model.jumps))
    size = _expect_segments(model, f, e, found, origins)
    pairs, which = np.unique(found.pairs[:size], return_inverse=True)
    return Expectation(pairs, np.bincount(which, found.counts[:size]), found.jumps)


def _maximise(model: Model, parts: list[Expectation], seen: np.ndarray) -> Model:
    pairs, counts = np.concatenate([p.pairs for p in parts]), np.concatenate([p.counts for p in parts])
    linked = np.array(
        [np.bincount(side, counts, seen.shape[1]) for side in (pairs >> 32, pairs & 0xFFFFFFFF)]
    )
    alone = np.maximum(seen - linked[::-1], 0) + model.frequency
    table = new_table(len(pairs))
    return model._replace(
        pairs=table,
        counts=np.bincount(insert(table, pairs), counts, len(table)).astype(float),
        linked=linked.astype(float),
        from_none=alone / alone.sum(axis=1, keepdims=True),
        jumps=np.sum([part.jumps for part in parts], axis=0) + 0.1,
    )


@kernel
def _expect_segments(model: Model, f_text: Text, e_text: Text, found: Expectation, origins: Origins) -> int:
    """Fill in `found` and `origins`, and return the number of pairs found."""
    size, work = 0, np.empty((2, 4, WIDTH + 1, WIDTH + 1))
    for segment in range(len(f_text.offsets) - 1):
        f = f_text.words[f_text.offsets[segment] : f_text.offsets[segment + 1]]
        e = e_text.words[e_text.offsets[segment] : e_text.offsets[segment + 1]]
        for way in range(2):
            given, made = (e, f) if way else (f, e)
            _emissions(model, way, given, made, work[way, 0])
            _forward_backward(model.jumps[way], len(given) + 1, len(made), work[way], found.jumps[way])
            posterior, start = work[way, 2], (f_text if way else e_text).offsets[segment]
            for j in range(len(made)):
                likeliest = 0
                for i in range(1, len(given) + 1):
                    if posterior[j, i] > posterior[j, likeliest]:
                        likeliest = i
                origins[way][start + j] = likeliest - 1
        for j in range(len(e)):
            for i in range(len(f)):
                agreed = work[0, 2, j, i + 1] * work[1, 2, i, j + 1]
                if agreed > MIN_POSTERIOR:
                    found.pairs[size], found.counts[size] = f[i] << 32 | e[j], agreed
                    size += 1
    return size


@kernel
def _emissions(model: Model, way: int, given: np.ndarray, made: np.ndarray, emit: np.ndarray) -> None:
    """`emit[j, i + 1]` is the probability of word j from word i, and `emit[j, 0]` from none."""
    for j in range(len(made)):
        word, anchored = made[j], False
        for i in range(len(given)):
            anchor = given[i] == word
            if anchor:
                before = i == j if i == 0 or j == 0 else given[i - 1] == made[j - 1]
                i_ends, j_ends = i + 1 == len(given), j + 1 == len(made)
                anchor = before or (i_ends == j_ends if i_ends or j_ends else given[i + 1] == made[j + 1])
            emit[j, i + 1] = anchor
            anchored |= anchor
        emit[j, 0] = 0 if anchored else UNALIGNED * model.from_none[way, word]
        for i in range(0 if anchored else len(given)):
            prior = (model.frequency[way, word] + (given[i] == word)) / 2  # Worth one occurrence.
            count = model.counts[probe(model.pairs, word << 32 | given[i] if way else given[i] << 32 | word)]
            emit[j, i + 1] = (count + prior) / (model.linked[way, given[i]] + 1)


@kernel
def _forward_backward(
    jumps: np.ndarray, states: int, steps: int, work: np.ndarray, jumps_taken: np.ndarray
) -> None:
    """From the emissions in `work[0]` to the posteriors in `work[2]`. A word from none keeps the state."""
    emit, alpha, posterior = work[0], work[1], work[2]
    leave, beta, earlier = work[3, 0], work[3, 1], work[3, 2]
    for k in range(states):
        total = 0.0
        for i in range(1, states):
            total += jumps[WIDTH + i - k]
        leave[k], alpha[0, k], beta[k] = (1 - UNALIGNED) / total, k == 0, jumps[WIDTH + states - k]
    for j in range(steps):
        total = 0.0
        for i in range(states):
            arriving = 0.0
            for k in range(states if i and emit[j, i] else 0):
                arriving += alpha[j, k] * leave[k] * jumps[WIDTH + i - k]
            alpha[j + 1, i] = alpha[j, i] * emit[j, 0] + arriving * emit[j, i]
            total += alpha[j + 1, i]
        for i in range(states):
            alpha[j + 1, i] /= total
            emit[j, i] /= total
            posterior[j, i] = 0
    total = 0.0
    for i in range(states):
        total += alpha[steps, i] * beta[i]
    for j in range(steps - 1, -1, -1):
        for k in range(states):
            reached, onward = alpha[j, k] / total, emit[j, 0] * beta[k]
            posterior[j, 0] += reached * onward
            for i in range(1, states if reached else 0):
                step = leave[k] * jumps[WIDTH + i - k] * emit[j, i] * beta[i]
                onward += step
                posterior[j, i] += reached * step
                jumps_taken[WIDTH + i - k] += reached * step
            earlier[k] = onward
        for i in range(states):
            beta[i] = earlier[i]
