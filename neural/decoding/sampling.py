"""Ancestral sampling of edit paths, with stratified random numbers that come from each segment's own text."""

import numpy as np
import torch
import xxhash
from torch import Tensor
from torch.nn import functional

from apecore.storage.corpus import Words
from apecore.text.operations import INS
from neural.decoding.frontier import Frontier, max_steps
from neural.networks.layers import MASKED, take
from neural.networks.rows import Rows

WORDS_IN_BLOCK = 64


def segment_generator(mt: Words, seed: int) -> np.random.Generator:
    return np.random.default_rng(xxhash.xxh3_64_intdigest(" ".join(mt).encode(errors="surrogatepass"), seed))


def random_draws(mt: list[Words], width: int, seed: int) -> Tensor:
    """`[B, Q, 3, steps]` numbers from 0 to 1. Each choice's are spread evenly, so that few samples go far."""
    draws = np.zeros((len(mt), width, 3, max_steps(max(map(len, mt)))), np.float32)
    for index, words in enumerate(mt):
        rng = segment_generator(words, seed)
        steps = max_steps(len(words))
        strata = rng.permuted(np.broadcast_to(np.arange(width)[:, None, None], (width, 3, steps)), axis=0)
        draws[index, ..., :steps] = (strata + rng.uniform(0.001, 0.999, (3, steps))) / width
    return torch.from_numpy(draws)


def sample(frontier: Frontier, draws: Tensor) -> None:
    """Run `frontier` to its end, choosing by the `random_draws`. The paths are left in its `history`."""
    on_arrival, after_insertion, for_word = draws.unbind(2)
    outputs = len(frontier.output_words)
    for step in frontier.steps():
        pointer, last_kind, _, _ = frontier.position
        # Samples that reach a word at different steps still share one even spread of numbers.
        draw = torch.where(
            last_kind == INS, after_insertion[..., step], on_arrival.gather(2, pointer[..., None])[..., 0]
        )
        kind = _choose(frontier.kind_log_probs().exp().cumsum(-1), draw[..., None])[..., 0]
        rows = Rows.where((kind == INS) & ~frontier.finished)
        choice = rows.spread(_choose_word(frontier.word_logits(rows), rows.pick(for_word[..., step, None])))
        if frontier.same_choice.shape[1]:
            copied = take(frontier.same_choice[..., None], (choice - outputs).clamp(min=0))[..., 0]
            choice = torch.where(choice < outputs, choice, copied)
        frontier.advance(torch.where(kind == INS, INS + choice, kind))


def _choose(cumulative: Tensor, draw: Tensor) -> Tensor:
    """Inverse transform sampling: the `[..., 1]` choice that each `[..., 1]` draw falls on."""
    return torch.searchsorted(cumulative, draw * cumulative[..., -1:])


def _choose_word(logits: Tensor, draw: Tensor) -> Tensor:
    """First a block of words, then one in it, since a running sum over thousands is slow."""
    padded = functional.pad(logits, (0, -logits.shape[1] % WORDS_IN_BLOCK), value=MASKED)
    blocks = padded.softmax(-1).unflatten(1, (-1, WORDS_IN_BLOCK))
    masses = blocks.sum(-1)
    cumulative = masses.cumsum(-1)
    block = _choose(cumulative, draw)
    # How far into its block the draw falls is the draw for the word.
    left = (cumulative.gather(1, block) - draw * cumulative[:, -1:]) / masses.gather(1, block)
    word = _choose(take(blocks, block)[:, 0].cumsum(-1), (1 - left).clamp(1e-6, 1 - 1e-6))
    return (block * WORDS_IN_BLOCK + word)[:, 0]
