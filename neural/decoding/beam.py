"""Beam search over edit operations. A beam of one is greedy decoding."""

import torch
from torch import Tensor

from apecore.text.operations import EOS, INS, KEEP
from neural.decoding.frontier import Frontier
from neural.networks.layers import MASKED, take
from neural.networks.rows import Rows


def beam_search(frontier: Frontier, keep_bias: float) -> Tensor:
    """Leaves the best path first. Returns `[B, T]`: the log-probability of its edits at each MT word."""
    segments, width = frontier.finished.shape
    scores = torch.full((segments, width), MASKED, device=frontier.finished.device)
    scores[:, 0] = 0
    edit_scores = scores.new_zeros(segments, width, frontier.memory["mt"].shape[1])
    kinds = torch.arange(INS + 1, device=scores.device)
    for _ in frontier.steps():
        log_probs = torch.where(
            frontier.finished[..., None], MASKED * (kinds != EOS), frontier.kind_log_probs(keep_bias)
        )
        totals = scores[..., None] + log_probs
        # No word can lift an insertion above its kind, so most steps need no softmax over words.
        hopeful = totals[..., INS] > totals[..., :INS].flatten(1).topk(width).values[:, -1:]
        rows = Rows.where(hopeful)
        word_scores, words = (rows.spread(part) for part in _best_words(frontier, rows, width))
        insertions = (totals[..., INS:] + word_scores).masked_fill(~hopeful[..., None], 2 * MASKED)

        symbols = torch.cat([kinds[:INS].expand(segments, width, -1), INS + words], -1)
        best, index = torch.cat([totals[..., :INS], insertions], -1).flatten(1).topk(width)
        parents, symbol = index // symbols.shape[-1], symbols.flatten(1).gather(1, index)
        frontier.reorder(parents)
        gained = (best - scores.gather(1, parents)) * ((symbol != KEEP) & (symbol != EOS))
        edit_scores = take(edit_scores, parents).scatter_add(
            2, frontier.position.pointer[..., None], gained[..., None]
        )
        frontier.finished |= best < MASKED / 2  # A beam wider than the possible paths holds impossible ones.
        frontier.advance(symbol)
        scores = best
    return edit_scores[:, 0]


def _best_words(frontier: Frontier, rows: Rows, width: int) -> tuple[Tensor, Tensor]:
    probabilities = frontier.word_logits(rows).softmax(-1)
    outputs = len(frontier.output_words)
    copied = probabilities[:, outputs:].clone()
    probabilities[:, outputs:] = 0
    probabilities.scatter_add_(1, rows.share(frontier.same_choice), copied)
    best, words = probabilities.topk(min(width, probabilities.shape[1]))
    return best.log(), words
