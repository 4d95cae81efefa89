"""Giving selected lines an MT side, and telling which sides may be trained on."""

from collections.abc import Callable, Iterable, Sequence
from itertools import compress
from random import Random
from typing import NamedTuple

import numpy as np

from apecore.crawl.duplicates import text_keys
from apecore.data.noise import Noise
from apecore.metrics.ter import corpus_ter
from apecore.progress import track
from apecore.storage.corpus import Corpus, Words
from apecore.synthetic.style import Style

MakeMt = Callable[[list[Words]], list[Words]]
RATE_SAMPLE, RATE_ROUNDS = 2000, 3


class Candidates(NamedTuple):
    lines: list[str]  # As they were read.
    mt: list[Words]
    pe: list[Words]


def undo_edits(real: Corpus, seed: int) -> MakeMt:
    """Makes MT by undoing the edits of `real`, at the rate that gives it the real TER.

    Crawled text has fewer of the words that were edited, so no fixed rate would do.
    """
    noise = Noise.learn(real.mt, real.pe)
    real_ter = corpus_ter(real.mt, real.pe)

    def corrupt(post_edits: Iterable[Words], rate: float) -> list[Words]:
        rng = Random(seed)
        return [noise.corrupt(words, rng, rate) for words in post_edits]

    def make_mt(post_edits: list[Words]) -> list[Words]:
        sample, rate = post_edits[:: len(post_edits) // RATE_SAMPLE + 1], 1.0
        for _ in range(RATE_ROUNDS):
            rate *= (real_ter + 1) / (corpus_ter(corrupt(sample, rate), sample) + 1)
        return corrupt(track(post_edits, "Undoing edits", len(post_edits), "segments"), rate)

    return make_mt


def make_candidates(
    lines: Sequence[str], style: Style, make_mt: MakeMt, max_words: int, held_out: np.ndarray
) -> Candidates:
    pe = list(map(style.words, lines))
    fit = [len(words) <= max_words and "<unk>" not in line for line, words in zip(lines, pe, strict=True)]
    lines, pe = list(compress(lines, fit)), list(compress(pe, fit))
    mt = make_mt(pe)
    fit = are_usable(mt, held_out)
    return Candidates(list(compress(lines, fit)), list(compress(mt, fit)), list(compress(pe, fit)))


def are_usable(segments: Sequence[Words], held_out: np.ndarray) -> list[bool]:
    """Whether each generated segment has words, none of them unknown, and is not in dev or test."""
    texts = list(map(" ".join, segments))
    leaks = np.isin(text_keys(texts), held_out).tolist()
    return [bool(text) and "<unk>" not in text and not leak for text, leak in zip(texts, leaks, strict=True)]
