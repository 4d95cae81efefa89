"""Attention that knows how each word stands to the one being edited."""

from typing import NamedTuple

import torch
from torch import Tensor, nn

from neural.networks.layers import MASKED, present
from neural.networks.rows import Rows
from neural.networks.vocabulary import IDENTITY, STEM

RELATIONS = 10


class View(NamedTuple):
    """How the T words of a sentence look from each row of a grid."""

    rows: Rows
    relations: Tensor  # [rows, RELATIONS, T]
    padding: Tensor  # [rows, 1, T]

    @classmethod
    def of(cls, words: Tensor, rows: Rows, place: Tensor, word: Tensor, balance: Tensor) -> View:
        """From a `[B, Q]` grid of places, with the word and the balance at each.

        A few thousand triples are too few for a network to work these relations out from its states.
        """
        offset = torch.arange(words.shape[1], device=words.device) - rows.pick(place)[:, None].float()
        distance, word, balance = offset.abs(), rows.pick(word), rows.pick(balance)
        same, same_stem = (word[:, part, None] == rows.share(words[..., part]) for part in (IDENTITY, STEM))
        follows = nn.functional.pad(same[:, :-1], (1, 0))
        facts = torch.stack([offset < 0, same, same_stem, follows, balance < 0, balance > 0], 1)
        nearness = [(1 - distance).relu(), (1 - (offset - 1).abs()).relu(), -distance.log1p(), -distance / 8]
        relations = torch.cat([facts.float(), torch.stack(nearness, 1)], 1)
        return cls(rows, relations, rows.share(~present(words))[:, None])

    def beside(self, other: View) -> View:
        relations, padding = (torch.cat(pair, -1) for pair in zip(self[1:], other[1:], strict=True))
        return View(self.rows, relations, padding)


class Attention(nn.Module):
    """Dot products, plus a weight from the query on each relation. Keys double as values."""

    def __init__(self, size: int, heads: int) -> None:
        super().__init__()
        self.heads, self.head_size = heads, size // heads
        self.key = nn.Linear(size, size)
        self.query = nn.Linear(size, size + heads * RELATIONS)

    def keys(self, states: Tensor) -> Tensor:
        """`[B, heads, T, D / heads]`, projected once for all steps."""
        return self.key(states).unflatten(-1, (self.heads, -1)).transpose(1, 2).contiguous()

    def scores(self, queries: Tensor, keys: Tensor, view: View) -> Tensor:
        """`[rows, heads, T]`, for `[rows, D]` queries."""
        content, interest = (
            self.query(queries).unflatten(-1, (self.heads, -1)).split([self.head_size, RELATIONS], -1)
        )
        scores = view.rows.times(content, keys.mT) * self.head_size**-0.5 + interest @ view.relations
        return scores.masked_fill(view.padding, MASKED)

    def forward(self, queries: Tensor, keys: Tensor, view: View) -> Tensor:
        """`[rows, D]`: what the queries read."""
        return view.rows.times(self.scores(queries, keys, view).softmax(-1), keys).flatten(1)
