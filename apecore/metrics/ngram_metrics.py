"""BLEU and chrF, equal to sacreBLEU's, as statistics for each segment and a score for their totals."""

from collections.abc import Sequence

import numpy as np

from apecore.hashing import EMPTY, probe
from apecore.kernels import kernel
from apecore.lm.ngrams import Text
from apecore.metrics.ter import both_sides
from apecore.storage.corpus import Words

BLEU_ORDER = 4
CHRF_ORDER = 6
CHRF_BETA = 2


@kernel
def count_matches(symbols: np.ndarray, offsets: np.ndarray, scratch: np.ndarray, out: np.ndarray) -> None:
    """Count clipped matches of each order. The hypotheses come first in `symbols`, then the references."""
    counts, hyp_slots, ref_slots = scratch[1], scratch[2], scratch[3]
    for pair in range(len(out)):
        hyp = symbols[offsets[pair] : offsets[pair + 1]]
        ref = symbols[offsets[len(out) + pair] : offsets[len(out) + pair + 1]]
        keys = scratch[0, : 7 * len(ref) + 1]  # So sparse that probes seldom collide.
        for order in range(out.shape[1]):
            keys[:], counts[: len(keys)] = EMPTY, 0
            # An n-gram's key is the slot of its first n - 1 symbols, and its last symbol.
            for i in range(len(ref) - order):
                key = (ref_slots[i] if order else 0) << 32 | ref[i + order]
                ref_slots[i] = slot = probe(keys, key)
                keys[slot] = key
                counts[slot] += 1
            for i in range(len(hyp) - order):
                # An n-gram that the reference lacks gets an empty slot, so its extensions miss too.
                hyp_slots[i] = slot = probe(keys, (hyp_slots[i] if order else 0) << 32 | hyp[i + order])
                out[pair, order] += counts[slot] > 0
                counts[slot] -= 1


def ngram_counts(symbols: np.ndarray, offsets: np.ndarray, orders: int) -> tuple[np.ndarray, ...]:
    """The n-grams of each order that match, that are in the hypothesis, and that are in the reference."""
    lengths = np.diff(offsets)
    in_hyp, in_ref = np.split(np.maximum(lengths[:, None] - np.arange(orders), 0).astype(np.int32), 2)
    matches = np.zeros_like(in_hyp)
    count_matches(symbols, offsets, np.empty((4, 8 * lengths.max(initial=2)), np.int64), matches)
    return matches, in_hyp, in_ref


def bleu_statistics(hyps: Sequence[Words], refs: Sequence[Words]) -> np.ndarray:
    """Rows of ten: the two lengths, then the matches and the hypothesis's n-grams of each order."""
    matches, in_hyp, in_ref = ngram_counts(*Text.encode(both_sides(hyps, refs)), BLEU_ORDER)
    return np.hstack([in_hyp[:, :1], in_ref[:, :1], matches, in_hyp])


def bleu_score(totals: np.ndarray, sentence: bool = False) -> np.ndarray:
    """BLEU of each row. With `sentence`, orders longer than the hypothesis are left out."""
    hyp_length, ref_length = totals[..., 0], totals[..., 1]
    matches, ngrams = np.split(totals[..., 2:], 2, axis=-1)
    present = ngrams > 0
    smoothed = np.where(matches > 0, matches, 0.5 ** np.cumsum(matches == 0, axis=-1))
    precision = (np.log(smoothed / np.maximum(ngrams, 1)) * present).sum(-1) / np.maximum(present.sum(-1), 1)
    brevity = np.minimum(0, 1 - ref_length / np.maximum(hyp_length, 1))
    return 100 * np.exp(precision + brevity) * (matches.any(-1) & (sentence | present.all(-1)))


def chrf_statistics(hyps: Sequence[str], refs: Sequence[str]) -> np.ndarray:
    """Rows of eighteen: the matches, the hypothesis's n-grams and the reference's, of each order."""
    texts = ["".join(text.split()) for text in both_sides(hyps, refs)]
    characters = np.frombuffer(bytearray("".join(texts), "utf-32-le", "surrogatepass"), np.int32)
    matches, in_hyp, in_ref = ngram_counts(characters, np.cumsum([0, *map(len, texts)]), CHRF_ORDER)
    return np.hstack([matches, in_hyp * (in_ref > 0), in_ref])


def chrf_score(totals: np.ndarray) -> np.ndarray:
    matches, in_hyp, in_ref = np.split(totals, 3, axis=-1)
    orders = np.maximum((in_hyp > 0).sum(-1), 1)
    precision, recall = ((matches / np.maximum(ngrams, 1)).sum(-1) / orders for ngrams in (in_hyp, in_ref))
    return (
        100 * (1 + CHRF_BETA**2) * precision * recall / np.maximum(CHRF_BETA**2 * precision + recall, 1e-300)
    )
