"""Drawing edit paths from a network, with random numbers that come from each segment's own text."""

import numpy as np
import torch
import xxhash
from torch import Tensor

from apecore.corpus import Words
from apecore.operations import INS
from neural.frontier import Frontier, most_steps
from neural.layers import take
from neural.rows import Rows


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
        kind = _choose(frontier.kind_log_probs(keep_bias), draw)
        rows = Rows.where((kind == INS) & ~frontier.finished)
        choice = rows.spread(_choose(frontier.word_logits(rows), rows.pick(for_word[..., step])))
        if frontier.same_choice.shape[1]:
            copied = take(frontier.same_choice[..., None], (choice - outputs).clamp(min=0))[..., 0]
            choice = torch.where(choice < outputs, choice, copied)
        frontier.advance(torch.where(kind == INS, INS + choice, kind))


def _choose(logits: Tensor, draw: Tensor) -> Tensor:
    cumulative = logits.softmax(-1).cumsum(-1)
    return torch.searchsorted(cumulative, draw[..., None] * cumulative[..., -1:])[..., 0]
