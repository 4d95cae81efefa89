"""Sampling as a tree: the samples of a segment share one row of the decoder until they differ."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
import torch
from torch import Tensor
from transformers.cache_utils import Cache, DynamicLayer, EncoderDecoderCache

from neural.networks.batch import Batch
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


class Slots(DynamicLayer):
    """One attention layer's keys and values, in a buffer with room for every row and step."""

    def __init__(self, rows: int, length: int) -> None:
        super().__init__()
        self.room, self.length = (rows, length), 0

    def update(self, key_states: Tensor, value_states: Tensor, *_: Any, **__: Any) -> tuple[Tensor, Tensor]:
        rows, heads, added, size = key_states.shape
        if not self.is_initialized:
            self.buffer = key_states.new_empty(self.room[0], 2, heads, self.room[1], size)
            self.is_initialized = True
        self.length += added
        keys, values = self._show(rows)
        keys[:, :, -added:], values[:, :, -added:] = key_states, value_states
        return keys, values

    def copy(self, moves: list[tuple[int, int]], rows: int) -> None:
        filled = self.buffer[:, :, :, : self.length]
        for source, target in moves:
            filled[target] = filled[source]
        self._show(rows)

    def _show(self, rows: int) -> tuple[Tensor, Tensor]:
        self.keys, self.values = self.buffer[:rows, :, :, : self.length].unbind(1)
        return self.keys, self.values


def sample_tree(
    network: TranslatorNetwork, batch: Batch, prompt: Prompt, draws: Sequence[np.ndarray]
) -> list[Branch]:
    """The samples that ended in time. Each segment's `[steps, width]` `draws` are numbers from 0 to 1."""
    encoded, width, steps = network.encode(batch), draws[0].shape[1], max(map(len, draws))
    pieces, weight, bias = network.output_layer(batch["copyable"])
    layers, room = range(decoder_layers(network.pretrained.config)), len(draws) * width
    own, cross = (
        [Slots(room, size) for _ in layers] for size in (len(prompt.start) + steps, encoded.shape[1])
    )
    cache = EncoderDecoderCache(Cache(layers=[*own]), Cache(layers=[*cross]))

    branches, ended = [Branch(segment, 0, width, ()) for segment in range(len(draws))], []
    while branches:
        segments = pieces.new_tensor([branch.segment for branch in branches])
        previous = pieces.new_tensor([branch.pieces[-1:] or prompt.start for branch in branches])
        states = network.decode(previous, encoded, batch["present"][segments], cache)[:, -1]
        chances, columns = (
            torch.addmm(bias[segments], states, weight.T).softmax(1).topk(min(MAX_CHOICES, len(pieces)))
        )
        offsets = np.array([draws[branch.segment][len(branch.pieces), branch.first] for branch in branches])
        edges = _share_out(chances.cpu().numpy(), np.array([branch.count for branch in branches]), offsets)
        choices, children = pieces[columns].tolist(), []
        for row, choice in np.argwhere(np.diff(edges)).tolist():
            (segment, first, _, past), (low, high) = branches[row], edges[row, choice : choice + 2].tolist()
            if choices[row][choice] == prompt.end:
                ended.append(Branch(segment, first + low, high - low, past))
            elif len(past) + 1 < len(draws[segment]):
                children.append(
                    (row, Branch(segment, first + low, high - low, (*past, choices[row][choice])))
                )
        branches, moves = _seat(children)
        for slots in own + cross:
            slots.copy(moves, len(branches))
        encoded = encoded[:1].expand(len(branches) or 1, -1, -1)  # From now on, only its shape is read.
    return sorted(ended)


def decoder_layers(config: Any) -> int:
    return getattr(config, "num_decoder_layers", None) or config.decoder_layers


def _share_out(chances: np.ndarray, counts: np.ndarray, offsets: np.ndarray) -> np.ndarray:
    """Systematic sampling: choice n of a row gets its samples from `edges[row, n]` to `edges[row, n + 1]`."""
    kept = np.where(chances >= np.minimum(MIN_PROBABILITY, chances[:, :1]), chances, 0).astype(float)
    cumulative = np.pad(kept.cumsum(1), ((0, 0), (1, 0)))
    return (cumulative / cumulative[:, -1:] * counts[:, None] + offsets[:, None]).astype(int)


def _seat(children: list[tuple[int, Branch]]) -> tuple[list[Branch], list[tuple[int, int]]]:
    """The next rows, and the copies that they take. One child keeps its parent's row, so most take none."""
    rows: dict[int, Branch] = {}
    standing = []
    for parent, child in children:
        if parent < len(children) and parent not in rows:
            rows[parent] = child
        else:
            standing.append((parent, child))
    free = [row for row in range(len(children)) if row not in rows]
    moves = [(parent, row) for (parent, _), row in zip(standing, free, strict=True)]
    rows.update(zip(free, (child for _, child in standing), strict=True))
    return [rows[row] for row in range(len(children))], moves
