"""Drawing edit paths from a network, with random numbers that come from each segment's own text."""

import numpy as np
import torch
import xxhash
from torch import Tensor
from torch.nn import functional

from apecore.storage.corpus import Words
from apecore.text.operations import INS
from neural.decoding.frontier import Frontier, most_steps
from neural.networks.layers import MASKED, take
from neural.networks.rows import Rows

WORDS_IN_BLOCK = 64


def random_draws(mt: list[Words], width: int, seed: int) -> Tensor:
    """`[B, Q, 3, steps]` numbers from 0 to 1. Each choice's are spread evenly, so that few samples go far."""
    draws = np.zeros((len(mt), width, 3, most_steps(max(map(len, mt)))), np.float32)
    for index, words in enumerate(mt):
        rng = np.random.default_rng(
            xxhash.xxh3_64_intdigest(" ".join(words).encode(errors="surrogatepass"), seed)
        )
        steps = most_steps(len(words))
        strata = rng.permuted(np.broadcast_to(np.arange(width)[:, None, None], (width, 3, steps)), axis=0)
        draws[index, ..., :steps] = (strata + rng.uniform(0.001, 0.999, (3, steps))) / width
    return torch.from_numpy(draws)


def sample(frontier: Frontier, draws: Tensor, keep_bias: float) -> None:
    on_arrival, after_insertion, for_word = draws.unbind(2)
    outputs = len(frontier.output_words)
    for step in frontier.steps():
        pointer, last_kind, _, _ = frontier.position
        # Samples that reach a word at different steps still share one even spread of numbers.
        draw = torch.where(
            last_kind == INS, after_insertion[..., step], on_arrival.gather(2, pointer[..., None])[..., 0]
        )
        kind, _ = _choose(frontier.kind_log_probs(keep_bias).exp(), draw)
        rows = Rows.where((kind == INS) & ~frontier.finished)
        choice = rows.spread(_choose_word(frontier.word_logits(rows), rows.pick(for_word[..., step])))
        if frontier.same_choice.shape[1]:
            copied = take(frontier.same_choice[..., None], (choice - outputs).clamp(min=0))[..., 0]
            choice = torch.where(choice < outputs, choice, copied)
        frontier.advance(torch.where(kind == INS, INS + choice, kind))


def _choose(weights: Tensor, draw: Tensor) -> tuple[Tensor, Tensor]:
    """The choice that `draw` falls on, and how far into that choice it falls, from 0 to just under 1."""
    cumulative = weights.cumsum(-1)
    point = draw[..., None] * cumulative[..., -1:]
    choice = torch.searchsorted(cumulative, point)
    left = (cumulative.gather(-1, choice) - point) / weights.gather(-1, choice)
    return choice[..., 0], (1 - left[..., 0]).clamp(1e-6, 1 - 1e-6)


def _choose_word(logits: Tensor, draw: Tensor) -> Tensor:
    """First a block of words, then one in it, since a running sum over thousands is slow."""
    padded = functional.pad(logits, (0, -logits.shape[1] % WORDS_IN_BLOCK), value=MASKED)
    blocks = padded.softmax(-1).unflatten(1, (-1, WORDS_IN_BLOCK))
    block, draw = _choose(blocks.sum(-1), draw)
    return block * WORDS_IN_BLOCK + _choose(take(blocks, block[:, None])[:, 0], draw)[0]
