"""How much a line is like the post-edits, by contrast with the crawl."""

from itertools import compress
from pathlib import Path

import numpy as np

from apecore.crawl.trigrams import POST_EDITS, TrigramRanker
from apecore.crawl.words import SLOTS, RoughWords, rough_words
from apecore.storage.lines import read_lines

DOMAIN_WEIGHT = 0.9  # Interpolation with the crawl, for the words that the post-edits lack.
PRIOR_WORDS = 10  # Average words added to each line, so that one lucky word cannot carry a short one.
FEEDBACK_SHARE, FEEDBACK_WEIGHT = 0.1, 0.3
TRIGRAM_WEIGHT, TRIGRAM_CAP = 0.25, 2.0  # In standard deviations of the crawl.


class ContrastRanker:
    """Favours words that are more frequent in the post-edits than in the crawl, and then fluent lines.

    The trigram score alone favours any short sentence made of common words.
    """

    def __init__(self, domain: Path, sample: list[str]) -> None:
        self._trigrams = TrigramRanker(domain)
        crawl = rough_words(sample)
        in_crawl = _frequencies(crawl.slots) + 1 / len(crawl.slots)
        in_domain = _frequencies(rough_words(list(read_lines(domain / POST_EDITS))).slots)
        self._weigh_words(in_domain / in_crawl, crawl)

        # Pseudo-relevance feedback: the sample's best lines add words of the domain that the post-edits
        # lack. They weigh less if only a few of them look more like the domain than like the crawl.
        contrast = self._contrast(crawl)
        feedback = contrast > max(0, np.quantile(contrast, 1 - FEEDBACK_SHARE))
        if feedback.any():
            weight = FEEDBACK_WEIGHT * min(1, feedback.mean() / FEEDBACK_SHARE)
            in_domain += weight * (_frequencies(crawl.slots[np.repeat(feedback, crawl.lengths)]) - in_domain)
            self._weigh_words(in_domain / in_crawl, crawl)

        fluency = self._trigrams(sample)
        self._contrast_deviation = self._contrast(crawl).std() or 1
        self._fluency_mean, self._fluency_deviation = fluency.mean(), fluency.std() or 1

    def __call__(self, lines: list[str], to_beat: float = -np.inf) -> np.ndarray:
        scores = self._contrast(rough_words(lines)) / self._contrast_deviation
        # Thanks to the cap, most lines are out of the running before the slower trigrams see them.
        running = scores + TRIGRAM_WEIGHT * TRIGRAM_CAP > to_beat
        fluency = self._trigrams(list(compress(lines, running.tolist()))) - self._fluency_mean
        scores[running] += TRIGRAM_WEIGHT * np.minimum(fluency / self._fluency_deviation, TRIGRAM_CAP)
        return np.where(running, scores, -np.inf)

    def _weigh_words(self, ratios: np.ndarray, crawl: RoughWords) -> None:
        self._weights = np.log(DOMAIN_WEIGHT * ratios + 1 - DOMAIN_WEIGHT).astype(np.float32)
        self._average = self._weights[crawl.slots].mean()

    def _contrast(self, words: RoughWords) -> np.ndarray:
        totals = np.add.reduceat(self._weights.take(words.slots), words.lengths.cumsum() - words.lengths)
        return (totals + PRIOR_WORDS * self._average) / (words.lengths + PRIOR_WORDS)


def _frequencies(slots: np.ndarray) -> np.ndarray:
    return np.bincount(slots, minlength=SLOTS) / len(slots)
