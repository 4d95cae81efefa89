"""HMM word alignment (Vogel et al. 1996, with Och & Ney's empty word), for two sides in one language.

Each target word comes from one source word or from none. Words that are alike start out likelier, and a word
that the source also has, beside the same neighbour, is not weighed against any other: that is most words.
"""

from functools import partial
from typing import NamedTuple

import numpy as np

from apecore.ngrams import Text, new_vocabulary
from apecore.progress import track
from apecore.ter_kernel import kernel
from moses_wrappers.embedded.hashing import insert, new_table, probe
from moses_wrappers.embedded.links import WIDTH
from moses_wrappers.embedded.parallel import in_parallel

PASSES = 4
SEGMENTS_AT_ONCE = 2000
UNALIGNED = 0.1  # The probability that a word comes from none.
SAME_WORD, SAME_STEM, ANY_WORD = 0.5, 0.1, 0.4  # The prior of a word's translations, worth one occurrence.
LEAST_COUNTED = 0.02  # Less probable links are not counted, which keeps the lexicon sparse.


class Model(NamedTuple):
    pairs: np.ndarray  # A hash set of (source word, target word). The empty word comes after the vocabulary.
    counts: np.ndarray  # By slot of `pairs`.
    totals: np.ndarray  # By source word.
    frequency: np.ndarray  # By target word.
    stems: np.ndarray
    jumps: np.ndarray  # By WIDTH + the distance from one link to the next.


class Expectation(NamedTuple):
    pairs: np.ndarray
    counts: np.ndarray
    jumps: np.ndarray


def align(source: Text, target: Text, words: list[str], threads: int) -> np.ndarray:
    """For each target word, the position in its segment of the source word that it comes from, or -1."""
    stem_numbers = new_vocabulary()
    model = Model(
        pairs=new_table(0),
        counts=np.zeros(1),
        totals=np.zeros(len(words) + 1),
        frequency=np.bincount(target.words, minlength=len(words)) / len(target.words),
        stems=np.array([stem_numbers[word[:4].lower()] for word in words], np.int32),
        jumps=1 / (1 + np.abs(np.arange(-WIDTH, WIDTH + 1) - 1.0)) ** 2,
    )
    best = np.empty(len(target.words), np.int32)
    for passes in track(range(1, PASSES + 1), "Aligning words", PASSES, "passes"):
        firsts = range(0, len(source.offsets) - 1, SEGMENTS_AT_ONCE)
        parts = list(in_parallel(partial(_expect, model, source, target, best), firsts, threads))
        if passes < PASSES:
            model = _maximise(model, parts)
    return best


def _expect(model: Model, source: Text, target: Text, best: np.ndarray, first: int) -> Expectation:
    source, target = (
        Text(t.words, t.offsets[first : first + SEGMENTS_AT_ONCE + 1]) for t in (source, target)
    )
    room = int((target.offsets[-1] - target.offsets[0]) / LEAST_COUNTED)
    found = Expectation(np.empty(room, np.int64), np.empty(room, np.float32), np.zeros_like(model.jumps))
    size = _expect_segments(model, source, target, np.empty((4, WIDTH + 1, WIDTH + 1)), found, best)
    pairs, which = np.unique(found.pairs[:size], return_inverse=True)
    return Expectation(pairs, np.bincount(which, found.counts[:size]), found.jumps)


def _maximise(model: Model, parts: list[Expectation]) -> Model:
    pairs, counts = np.concatenate([p.pairs for p in parts]), np.concatenate([p.counts for p in parts])
    table = new_table(len(pairs))
    return model._replace(
        pairs=table,
        counts=np.bincount(insert(table, pairs), counts, len(table)),
        totals=np.bincount(pairs >> 32, counts, len(model.totals)),
        jumps=sum(part.jumps for part in parts) + model.jumps / model.jumps.sum() + 0.1,
    )


@kernel
def _expect_segments(
    model: Model, source: Text, target: Text, work: np.ndarray, found: Expectation, best: np.ndarray
) -> int:
    """Forward-backward. Column `i` of the matrices is source word `i - 1`; column 0 is the start, or no word."""
    emit, alpha, posterior, leave, beta, earlier = (
        work[0],
        work[1],
        work[2],
        work[3, 0],
        work[3, 1],
        work[3, 2],
    )
    size = 0
    for segment in range(len(source.offsets) - 1):
        f = source.words[source.offsets[segment] : source.offsets[segment + 1]]
        e = target.words[target.offsets[segment] : target.offsets[segment + 1]]
        states = len(f) + 1
        _emissions(model, f, e, emit)
        for k in range(states):
            total = 0.0
            for i in range(1, states):
                total += model.jumps[WIDTH + i - k]
            leave[k], alpha[0, k], beta[k] = (1 - UNALIGNED) / total, k == 0, model.jumps[WIDTH + states - k]
        for j in range(len(e)):
            total = 0.0
            for i in range(states):
                alpha[j + 1, i] = alpha[j, i] * emit[j, 0]
                for k in range(states if i and emit[j, i] else 0):
                    alpha[j + 1, i] += alpha[j, k] * leave[k] * model.jumps[WIDTH + i - k] * emit[j, i]
                total += alpha[j + 1, i]
            for i in range(states):
                alpha[j + 1, i] /= total
                emit[j, i] /= total
        total = 0.0
        for i in range(states):
            total += alpha[len(e), i] * beta[i]
        for j in range(len(e) - 1, -1, -1):
            for i in range(states):
                posterior[j, i] = 0
            for k in range(states):
                earlier[k] = emit[j, 0] * beta[k]
                posterior[j, 0] += alpha[j, k] * earlier[k] / total
                for i in range(1, states if alpha[j, k] else 0):
                    onward = leave[k] * model.jumps[WIDTH + i - k] * emit[j, i] * beta[i]
                    earlier[k] += onward
                    posterior[j, i] += alpha[j, k] / total * onward
                    found.jumps[WIDTH + i - k] += alpha[j, k] / total * onward
            likeliest = 0
            for i in range(states):
                beta[i] = earlier[i]
                if posterior[j, i] > posterior[j, likeliest]:
                    likeliest = i
                if posterior[j, i] > LEAST_COUNTED:
                    found.pairs[size] = (f[i - 1] if i else len(model.stems)) << 32 | e[j]
                    found.counts[size] = posterior[j, i]
                    size += 1
            best[target.offsets[segment] + j] = likeliest - 1
    return size


@kernel
def _emissions(model: Model, f: np.ndarray, e: np.ndarray, emit: np.ndarray) -> None:
    for j in range(len(e)):
        anchored = False
        for i in range(len(f)):
            before = i == j if i == 0 or j == 0 else f[i - 1] == e[j - 1]
            last_f, last_e = i + 1 == len(f), j + 1 == len(e)
            after = last_f == last_e if last_f or last_e else f[i + 1] == e[j + 1]
            anchor = f[i] == e[j] and (before or after)
            emit[j, i + 1] = anchor
            anchored |= anchor
        emit[j, 0] = 0
        for i in range(0 if anchored else len(f) + 1):
            word = f[i - 1] if i else len(model.stems)
            prior = ANY_WORD * model.frequency[e[j]]
            if i and model.stems[word] == model.stems[e[j]]:
                prior += SAME_WORD if word == e[j] else SAME_STEM
            count = model.counts[probe(model.pairs, word << 32 | e[j])]
            emit[j, i] = (count + prior) / (model.totals[word] + 1) * (1 if i else UNALIGNED)
