"""What the search assumes of a saved model. It checks no index, so a fault would crash or hang it."""

from collections.abc import Iterator

import numpy as np

from apecore.hashing import EMPTY, find, pair_keys
from apecore.lm.kneser_ney import MARKERS
from apecore.lm.scoring import NGRAM, NO_CONTEXT, LanguageModel
from moses_wrappers.embedded.decoding.options import OPTION, Options
from moses_wrappers.embedded.decoding.search import Beam

# Each array's type and number of dimensions.
LAYOUT = {
    "trie": (np.int64, 1),
    "firsts": (np.int32, 1),
    "options": (OPTION, 1),
    "e": (np.int32, 2),
    "keys": (np.int64, 1),
    "ngrams": (NGRAM, 1),
}
MAX_SCORE = 1e9  # No sum of these comes near the search's WORST.
MAX_SPAN = 31  # The bits of a hypothesis's coverage.
MAX_BEAM_SIZE = 1000
MAX_ORDER = 16


def first_fault(words: int, table: Options, lm: LanguageModel, beam: Beam) -> str | None:
    return next((fault for holds, fault in _conditions(words, table, lm, beam) if not holds), None)


def _conditions(words: int, table: Options, lm: LanguageModel, beam: Beam) -> Iterator[tuple[object, str]]:
    """Each is worked out only if those before it hold."""
    for name, array in (table._asdict() | lm._asdict()).items():
        fits = (array.dtype, array.ndim) == LAYOUT[name] and array.flags.c_contiguous and array.size
        yield fits, f"{name}.npy has the wrong type or shape"
    yield (
        words >= len(MARKERS)
        and 1 <= beam.size <= MAX_BEAM_SIZE
        and 0 <= beam.distortion_limit <= MAX_SPAN
        and beam.width > 0
        and abs(beam.lm_weight) + abs(beam.distortion_weight) < MAX_SCORE,
        "decoder.json has a value out of range",
    )
    # A probe ends only at its key or at an empty slot. Tables are made at least half empty.
    for name, keys in (("trie", table.trie), ("keys", lm.keys)):
        yield 4 * np.count_nonzero(keys == EMPTY) >= len(keys), f"{name}.npy has too few empty slots"
    yield from _table_conditions(words, table)
    yield from _lm_conditions(lm)


def _table_conditions(words: int, table: Options) -> Iterator[tuple[object, str]]:
    trie, firsts, options, e = table
    yield (
        len(firsts) == len(trie) + 1
        and firsts[0] == 0
        and firsts[-1] == len(options) == len(e)
        and (firsts[1:] >= firsts[:-1]).all(),
        "the offsets in firsts.npy do not fit the other arrays",
    )
    yield e.shape[1] <= MAX_SPAN and e.min() >= -1 and e.max() < words, "e.npy has a phrase out of range"
    yield _are_scores(options, "score", "hope", "estimate"), "options.npy has a score out of range"
    # Otherwise no path would cover a segment.
    slots = _single_words(trie, words)
    yield slots.min() >= 0 and (firsts[slots + 1] > firsts[slots]).all(), "trie.npy lacks a word"


def _lm_conditions(lm: LanguageModel) -> Iterator[tuple[object, str]]:
    keys, ngrams = lm
    yield len(keys) == len(ngrams), "keys.npy and ngrams.npy differ in length"
    yield _are_scores(ngrams, "score", "backoff"), "ngrams.npy has a score out of range"
    markers = _single_words(keys, len(MARKERS))
    yield markers.min() >= 0, "keys.npy lacks a marker"
    # Backing off from any state must end at the empty context.
    states, shorter = np.append(ngrams["state"][keys != EMPTY], markers), ngrams["shorter"].copy()
    for _ in range(MAX_ORDER):
        states = states[states != NO_CONTEXT]
        yield ((states >= 0) & (states < len(keys))).all(), "ngrams.npy has a state out of range"
        states = shorter[states]
    yield not len(states), "ngrams.npy backs off in a circle"


def _single_words(keys: np.ndarray, words: int) -> np.ndarray:
    return find(keys, pair_keys(np.full(words, NO_CONTEXT), np.arange(words)))


def _are_scores(array: np.ndarray, *fields: str) -> bool:
    return all(np.abs(array[field]).max() < MAX_SCORE for field in fields)
