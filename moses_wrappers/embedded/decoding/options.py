"""From a phrase table to the options that the search tries for each phrase, best first."""

from pathlib import Path
from typing import NamedTuple

import numpy as np

from apecore.hashing import find, insert, new_table, pair_keys
from apecore.lm.ngrams import Text
from apecore.lm.scoring import NO_CONTEXT, LanguageModel
from moses_wrappers.config import LANGUAGE_MODEL, PHRASE_PENALTY, TABLE_SCORES, WORD_PENALTY, Config
from moses_wrappers.embedded.decoding.language_model import score_phrases
from moses_wrappers.embedded.decoding.table import read_table_parts

UNKNOWN_WORD_COST = 100  # As in Moses, for copying a word that has no entry of its own.
OPTION = np.dtype(
    [
        ("score", "f4"),  # All but the language model and distortion.
        ("hope", "f4"),  # With the language model, if the first word were certain.
        ("estimate", "f4"),  # With the language model, and no context.
        ("copies", "i4"),
    ]
)


class Entries(NamedTuple):
    """The lines of a phrase table, before any weights."""

    phrase: np.ndarray  # The slot of the f side in a trie.
    e: np.ndarray
    scores: np.ndarray
    lm_scores: np.ndarray
    copies: np.ndarray
    unknown: np.ndarray

    def take(self, rows: np.ndarray) -> Entries:
        return Entries(*(column[rows] for column in self))


class Options(NamedTuple):
    trie: np.ndarray  # A phrase has the slot of (the slot of all but its last word, that word).
    firsts: np.ndarray  # The options of slot `s` are those from `firsts[s]` to `firsts[s + 1]`.
    options: np.ndarray
    e: np.ndarray


def read_entries(path: Path, vocabulary: dict[str, int], lm: LanguageModel) -> tuple[np.ndarray, Entries]:
    """The trie and the entries, with one that copies each word of the vocabulary that has none."""
    f, e, scores, _ = map(list, zip(*read_table_parts(path, vocabulary), strict=True))
    known = np.concatenate([part[(part[:, 1:] < 0).all(axis=1), 0] for part in f])
    lacking = np.setdiff1d(np.arange(len(vocabulary), dtype=np.int32), known)[:, None]
    width = max(part.shape[1] for part in (*f, *e))
    f_words, e_words = (_stack([*side, lacking], width) for side in (f, e))
    all_scores = np.concatenate([*scores, np.zeros((len(lacking), scores[0].shape[1]), np.float32)])
    del f, e, scores
    trie, slots = _build_trie(f_words)
    lm_scores = score_phrases(lm, e_words)
    unknown = np.arange(len(slots)) >= len(slots) - len(lacking)
    return trie, Entries(slots, e_words, all_scores, lm_scores, (f_words == e_words).all(axis=1), unknown)


def _stack(parts: list[np.ndarray], width: int) -> np.ndarray:
    return np.concatenate([np.pad(p, ((0, 0), (0, width - p.shape[1])), constant_values=-1) for p in parts])


def _build_trie(phrases: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    # The trie needs room only for prefixes that differ from the line before: few, in a sorted table.
    differs = np.logical_or.accumulate(phrases[1:] != phrases[:-1], axis=1)
    trie = new_table(phrases.shape[1] + np.count_nonzero(differs & (phrases[1:] >= 0)))
    slots = np.full(len(phrases), NO_CONTEXT, np.int32)
    for column in phrases.T:
        rows = column >= 0
        slots[rows] = insert(trie, pair_keys(slots[rows], column[rows]))
    return trie, slots


def rank(trie: np.ndarray, entries: Entries, config: Config) -> tuple[Options, np.ndarray]:
    """The options under these weights, and the entry that each came from."""
    weights = np.array(config.weights, np.float32)
    options = np.empty(len(entries.phrase), OPTION)
    options["score"] = (
        np.einsum("ij,j->i", entries.scores, weights[TABLE_SCORES])
        + weights[PHRASE_PENALTY]
        - weights[WORD_PENALTY] * (entries.e >= 0).sum(axis=1)
        - UNKNOWN_WORD_COST * entries.unknown
    )
    options["hope"] = options["score"] + weights[LANGUAGE_MODEL] * entries.lm_scores[:, 1]
    options["estimate"] = options["score"] + weights[LANGUAGE_MODEL] * entries.lm_scores.sum(axis=1)
    options["copies"] = entries.copies
    rows = _by_phrase(entries.phrase, options["estimate"])
    if config.table_limit:
        limit, phrases = config.table_limit, entries.phrase[rows]
        within = np.concatenate((np.ones(min(limit, len(rows)), bool), phrases[limit:] != phrases[:-limit]))
        rows = rows[within]
    rows = rows[_by_phrase(entries.phrase[rows], options["hope"][rows])]
    firsts = np.concatenate(([0], np.bincount(entries.phrase[rows], minlength=len(trie)).cumsum()))
    return Options(trie, firsts.astype(np.int32), options[rows], entries.e[rows]), rows


def _by_phrase(phrases: np.ndarray, scores: np.ndarray) -> np.ndarray:
    """The order by phrase, then by falling score."""
    return np.argsort(pair_keys(phrases, ((scores.max() - scores) * 1e5).astype(np.int64)), kind="stable")


def entries_for(trie: np.ndarray, entries: Entries, text: Text) -> Entries:
    """Only those whose phrase is in the text."""
    used, room = np.zeros(len(trie), bool), text.room()
    starts, slots = np.arange(len(room)), np.full(len(room), NO_CONTEXT)
    for length in range(1, entries.e.shape[1] + 1):
        slots = find(trie, pair_keys(slots, text.words[starts + length - 1]))
        used[slots[slots >= 0]] = True
        goes_on = (slots >= 0) & (room[starts] > length)
        starts, slots = starts[goes_on], slots[goes_on]
    return entries.take(used[entries.phrase])
