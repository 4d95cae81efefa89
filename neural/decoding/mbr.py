"""Minimum Bayes risk decoding: the edits that bring the MT closest, in expected TER, to the samples.

The method is that of Kumar and Byrne (2004), with the risk estimated from samples (Eikema and Aziz, 2020).
"""

from collections import Counter
from collections.abc import Iterable

import numpy as np

from apecore.lm.ngrams import Text
from apecore.metrics.ter import edit_counts, ter_of_pairs
from apecore.storage.corpus import Words
from apecore.text.edits import WordEdit, apply_edits, find_edits, group_edits
from neural.networks.vocabulary import UNKNOWN

MAX_CANDIDATES, MAX_CHANGES_TRIED, MAX_ROUNDS = 32, 12, 6


class Samples:
    def __init__(self, samples: Iterable[Words]) -> None:
        counts = Counter(map(tuple, samples)).most_common()
        self.texts = [list(words) for words, _ in counts]
        self.weights = np.array([count for _, count in counts])

    def distances(self, candidates: list[Words]) -> np.ndarray:
        """`[candidates, distinct samples]`: the edits that each candidate still needs."""
        hyps, refs = np.indices((len(candidates), len(self.texts))).reshape(2, -1)
        statistics = ter_of_pairs(*Text.encode(candidates + self.texts), hyps, refs + len(candidates))
        return edit_counts(statistics).reshape(len(candidates), -1)

    def closest(self, candidates: list[Words]) -> Words:
        """Of equals, the first."""
        return self._by_risk([candidates[0], *_writable(candidates[1:])])[0]

    def neighbours(self, words: Words) -> list[Words]:
        """`words` with each of the changes that most samples make to it."""
        support: Counter[tuple[WordEdit, ...]] = Counter()
        for text, weight in zip(self.texts, self.weights.tolist(), strict=True):
            for group in group_edits(find_edits(words, text)):
                support[tuple(WordEdit(*edit[:3], 0) for edit in group)] += weight
        return [apply_edits(words, group) for group, _ in support.most_common(MAX_CHANGES_TRIED)]

    def nbest(self, mt: Words, words: Words) -> list[Words]:
        """`words`, then by rising risk each single change to it: those of the samples, and back to the MT."""
        undone = [apply_edits(words, group) for group in group_edits(find_edits(words, mt))]
        others = _writable(self.neighbours(words) + undone)
        return [words, *self._by_risk(others)] if others else [words]

    def _by_risk(self, candidates: list[Words]) -> list[Words]:
        risks = self.distances(candidates) @ self.weights
        return [candidates[index] for index in risks.argsort(kind="stable")]


def _writable(candidates: list[Words]) -> list[Words]:
    return [words for words in candidates if words and UNKNOWN not in words]


def mbr_edits(mt: Words, samples: Samples) -> list[WordEdit]:
    """Climb from the best of the MT and the commonest samples. Confidence is how often an edit helps."""
    total = samples.weights.sum()
    if samples.texts[0] == mt and 2 * samples.weights[0] >= total:
        return []  # Nothing is closer to the samples than a text that half of them share.
    best = samples.closest([mt, *samples.texts[:MAX_CANDIDATES]])
    for _ in range(MAX_ROUNDS):
        previous, best = best, samples.closest([best, *samples.neighbours(best)])
        if best is previous:
            break
    edits = find_edits(mt, best)
    if not edits:
        return []
    groups = list(dict.fromkeys(edit.group for edit in edits))
    without = [apply_edits(mt, [edit for edit in edits if edit.group != group]) for group in groups]
    distances = samples.distances([best, *without])
    votes = np.sign(distances[1:] - distances[0]) @ samples.weights / total
    confidence = dict(zip(groups, ((1 + votes) / 2).tolist(), strict=True))
    return [edit._replace(confidence=confidence[edit.group]) for edit in edits]
