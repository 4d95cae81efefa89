"""Sampling as a tree: the samples of a segment share one row of the decoder until they differ."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from neural.networks.batch import Batch
from neural.translator.inference import Decoder
from neural.translator.int8 import linear
from neural.translator.network import TranslatorNetwork
from neural.translator.prompts import Prompt

MIN_PROBABILITY = 0.02  # Epsilon sampling (Hewitt et al., 2022): a less likely piece is never drawn.
MAX_CHOICES = 12


class Branch(NamedTuple):
    """The samples from `first` to `first + count` of one segment, which so far have the same pieces."""

    segment: int
    first: int
    count: int  # type: ignore[assignment]
    pieces: tuple[int, ...]


def sample_tree(
    network: TranslatorNetwork, batch: Batch, prompt: Prompt, draws: Sequence[np.ndarray]
) -> list[Branch]:
    """The samples that ended in time. Each segment's `[steps, width]` `draws` are numbers from 0 to 1."""
    decoder = Decoder(network, batch, sum(len(prompt.start) + each.size for each in draws))
    pieces, weight, bias = network.output_layer(batch["copyable"])
    logits, tensor = linear(weight), pieces.new_tensor
    branches, ended = [Branch(segment, 0, draws[0].shape[1], ()) for segment in range(len(draws))], []
    for piece in prompt.start:
        states = decoder.step(tensor(range(len(draws))), tensor([piece] * len(draws)))
    while True:
        biases = bias[tensor([branch.segment for branch in branches])]
        columns = logits(states).add_(biases).topk(min(MAX_CHOICES, len(pieces))).indices
        # Integers are good enough to find the likeliest pieces, but not to weigh them.
        chances = ((weight[columns] * states[:, None]).sum(2) + biases.gather(1, columns)).softmax(1)
        offsets = np.array([draws[branch.segment][len(branch.pieces), branch.first] for branch in branches])
        edges = _share_out(chances.cpu().numpy(), np.array([branch.count for branch in branches]), offsets)
        choices, parents, children = pieces[columns].tolist(), [], []
        for row, choice in np.argwhere(np.diff(edges)).tolist():
            (segment, first, _, past), (low, high) = branches[row], edges[row, choice : choice + 2].tolist()
            if choices[row][choice] == prompt.end:
                ended.append(Branch(segment, first + low, high - low, past))
            elif len(past) + 1 < len(draws[segment]):
                parents.append(row)
                children.append(Branch(segment, first + low, high - low, (*past, choices[row][choice])))
        if not (branches := children):
            return sorted(ended)
        states = decoder.step(tensor(parents), tensor([branch.pieces[-1] for branch in branches]))


def _share_out(chances: np.ndarray, counts: np.ndarray, offsets: np.ndarray) -> np.ndarray:
    """Systematic sampling: choice n of a row gets its samples from `edges[row, n]` to `edges[row, n + 1]`."""
    kept = np.where(chances >= np.minimum(MIN_PROBABILITY, chances.max(1, keepdims=True)), chances, 0).astype(
        float
    )
    cumulative = np.pad(kept.cumsum(1), ((0, 0), (1, 0)))
    return (cumulative / cumulative[:, -1:] * counts[:, None] + offsets[:, None]).astype(int)
