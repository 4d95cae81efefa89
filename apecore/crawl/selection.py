"""Selecting the lines of a cleaned crawl that are most like the post-edits."""

from collections.abc import Callable, Iterable
from pathlib import Path

import numpy as np
from xxhash import xxh3_64_intdigest

from apecore.crawl.best import Best, Ranker, best_lines
from apecore.crawl.language import language_test
from apecore.crawl.ranking import ContrastRanker
from apecore.crawl.settings import Ranking
from apecore.crawl.trigrams import TrigramRanker

SAMPLE_LINES = 25_000


def select_lines(
    crawl: Callable[[str], Iterable[list[str]]], domain: Path, language: str, ranking: Ranking, count: int
) -> Best:
    """`crawl(purpose)` reads the distinct lines afresh; `domain` is the folder that `learn_domain` wrote."""
    is_in_language = language_test(language)
    ranker: Ranker
    if ranking == "kenlm":
        ranker = TrigramRanker(domain)
    else:
        sample = best_lines(crawl("Sampling"), _hash_scores, is_in_language, SAMPLE_LINES)
        if not sample.lines:
            return sample
        ranker = ContrastRanker(domain, sample.lines)
    return best_lines(crawl("Ranking"), ranker, is_in_language, count)


def _hash_scores(lines: list[str], to_beat: float) -> np.ndarray:
    """A random score that depends on the line alone, so that the order of the crawl does not matter."""
    return np.array([xxh3_64_intdigest(line.encode()) for line in lines], np.uint64).astype(float)
