"""The trigram model of the post-edits, queried by KenLM if that is installed, and else by our own scorer."""

import html
from collections.abc import Callable, Sequence
from importlib.util import find_spec
from pathlib import Path

import numpy as np

from apecore.crawl.characters import code_points
from apecore.crawl.words import RoughWords, rough_words
from apecore.hashing import EMPTY, insert, mix, new_table, probe
from apecore.kernels import kernel
from apecore.lm.kneser_ney import DECIMALS, END, START, UNKNOWN, write_arpa
from apecore.lm.scoring import NO_CONTEXT, LanguageModel, advance, estimate_model
from apecore.storage.lines import read_lines, write_lines

POST_EDITS, TRIGRAMS = "post-edits.txt", "trigrams.arpa"
MAX_POST_EDITS = 200_000
ORDER = 3
SPACE = ord(" ")

Scorer = Callable[[RoughWords], np.ndarray]  # The log10 probability of each line.


def learn_domain(post_edits: Sequence[str], out: Path) -> None:
    spread = post_edits[:: len(post_edits) // MAX_POST_EDITS + 1]
    lines = rough_words([html.unescape(text).replace("\n", " ") for text in spread]).lines()
    write_lines(out / POST_EDITS, lines)
    write_arpa(map(str.split, lines), ORDER, out / TRIGRAMS)


class TrigramRanker:
    """The paper's ranking: log-probability over length."""

    def __init__(self, domain: Path) -> None:
        self._score = _kenlm_scorer(domain) if find_spec("kenlm") else _own_scorer(domain)

    def __call__(self, lines: list[str], to_beat: float = -np.inf) -> np.ndarray:
        words = rough_words(lines)
        # The model has no more decimals than these. The rest is noise, in which the two scorers differ.
        return self._score(words).round(DECIMALS) / (words.lengths + 1)


def _kenlm_scorer(domain: Path) -> Scorer:
    import kenlm

    config = kenlm.Config()
    config.show_progress = False
    config.arpa_complain = kenlm.ARPALoadComplain.NONE
    model = kenlm.Model(str(domain / TRIGRAMS), config)
    return lambda words: np.fromiter(map(model.score, words.lines()), float)


def _own_scorer(domain: Path) -> Scorer:
    model, vocabulary = estimate_model(map(str.split, read_lines(domain / POST_EDITS)), ORDER)
    known = new_table(len(vocabulary))
    numbers = np.full(len(known), UNKNOWN, np.int32)
    spaced = code_points(" ".join([*vocabulary, ""]))
    numbers[insert(known, _digests(spaced, len(vocabulary)))] = np.arange(len(vocabulary))

    def score(words: RoughWords) -> np.ndarray:
        digests = _digests(words.spaced, len(words.slots))
        return _score_lines(model, known, numbers, digests, words.lengths) / np.log(10)

    return score


@kernel
def _digests(spaced: np.ndarray, count: int) -> np.ndarray:
    """A 63-bit hash of each word that a space or a line feed ends."""
    digests = np.empty(count, np.int64)
    word, digest = 0, EMPTY
    for code in spaced:
        if code > SPACE:
            digest = mix(max(digest, 0), code)
        elif digest != EMPTY:
            digests[word] = digest
            word, digest = word + 1, EMPTY
    return digests


@kernel
def _score_lines(
    model: LanguageModel, known: np.ndarray, numbers: np.ndarray, digests: np.ndarray, lengths: np.ndarray
) -> np.ndarray:
    totals, position = np.empty(len(lengths)), 0
    _, start = advance(model, np.int64(NO_CONTEXT), np.int64(START))
    for line in range(len(lengths)):
        total, state = 0.0, start
        for _ in range(lengths[line]):
            score, state = advance(model, state, np.int64(numbers[probe(known, digests[position])]))
            total, position = total + score, position + 1
        totals[line] = total + advance(model, state, np.int64(END))[0]
    return totals
