"""TER, BLEU and chrF of raw text, tokenised as sacreBLEU does it and with its signatures."""

from collections.abc import Callable, Iterable, Sequence
from typing import NamedTuple

import numpy as np
import sacrebleu

from apecore.languages import base_language
from apecore.metrics import METRIC_LABELS
from apecore.metrics.ngram_metrics import bleu_score, bleu_statistics, chrf_score, chrf_statistics
from apecore.metrics.ter import ter_score, ter_statistics
from apecore.storage.corpus import Words

# BLEU's tokenisation for the languages that are written without spaces.
BLEU_TOKENIZERS = {"zh": "zh", "ja": "char"}

# By metric, one row of counts for each segment. The score of any set of segments follows from their sum.
Statistics = dict[str, np.ndarray]


class Metric(NamedTuple):
    statistics: Callable[[Sequence[str], Sequence[str]], np.ndarray]
    score: Callable[[np.ndarray], np.ndarray]
    signature: str
    higher_is_better: bool = True


class Scorer:
    def __init__(
        self, language: str | None = None, tokenized: bool = False, metrics: Iterable[str] = METRIC_LABELS
    ) -> None:
        tokenize = "none" if tokenized else BLEU_TOKENIZERS.get(base_language(language or ""), "13a")
        unspaced = tokenize in BLEU_TOKENIZERS.values()
        ter = sacrebleu.TER(case_sensitive=True, normalized=unspaced, asian_support=unspaced)
        bleu = sacrebleu.BLEU(tokenize=tokenize)

        def ter_counts(hyps: Sequence[str], refs: Sequence[str]) -> np.ndarray:
            if unspaced:
                # sacreBLEU tokenises a reference twice, and the second time can split it further.
                hyps = [ter.tokenizer(text.rstrip()) for text in hyps]
                refs = [ter.tokenizer(ter.tokenizer(text.rstrip())) for text in refs]
            return ter_statistics(list(map(str.split, hyps)), list(map(str.split, refs)))

        def bleu_words(text: str) -> Words:
            if tokenize == "13a" and "\n" not in text:
                # The same tokens, but words repeat, and so come from the tokeniser's cache.
                return " ".join(map(bleu.tokenizer, text.split())).split()
            return bleu.tokenizer(text.rstrip()).split()

        def bleu_counts(hyps: Sequence[str], refs: Sequence[str]) -> np.ndarray:
            return bleu_statistics(list(map(bleu_words, hyps)), list(map(bleu_words, refs)))

        known = {
            "ter": Metric(ter_counts, ter_score, signature(ter), higher_is_better=False),
            "bleu": Metric(bleu_counts, bleu_score, signature(bleu)),
            "chrf": Metric(chrf_statistics, chrf_score, signature(sacrebleu.CHRF())),
        }
        self.metrics = {name: known[name] for name in metrics}
        self.signatures = {name: metric.signature for name, metric in self.metrics.items()}

    def statistics(self, hyps: Sequence[str], refs: Sequence[str]) -> Statistics:
        return {name: metric.statistics(hyps, refs) for name, metric in self.metrics.items()}

    def scores(self, statistics: Statistics) -> dict[str, float]:
        """Corpus scores, to two decimals."""
        return {
            name: round(float(self.metrics[name].score(rows.sum(axis=0))), 2)
            for name, rows in statistics.items()
        }


def signature(metric: sacrebleu.metrics.base.Metric) -> str:
    metric.num_refs = 1
    return metric.get_signature().format()
