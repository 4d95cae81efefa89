"""Attention that knows how each word stands to the one being edited."""

import torch
from torch import Tensor, nn

from neural.layers import MASKED, present
from neural.rows import Rows
from neural.vocabulary import IDENTITY, STEM

RELATIONS = 10


def relations(words: Tensor, place: Tensor, word: Tensor, balance: Tensor) -> Tensor:
    """`[B, Q, RELATIONS, T]`: how `words` stand to each query's `place`, `word` and `balance`.

    A few thousand triples are too few for a network to work these out from its states.
    """
    offset = torch.arange(words.shape[1], device=words.device) - place[..., None].float()
    distance = offset.abs()
    same = word[..., IDENTITY, None] == words[:, None, :, IDENTITY]
    same_stem = word[..., STEM, None] == words[:, None, :, STEM]
    follows = nn.functional.pad(same[..., :-1], (1, 0))
    facts = torch.stack([offset < 0, same, same_stem, follows, balance < 0, balance > 0], 2)
    nearness = [(1 - distance).relu(), (1 - (offset - 1).abs()).relu(), -distance.log1p(), -distance / 8]
    return torch.cat([facts.float(), torch.stack(nearness, 2)], 2)


class Attention(nn.Module):
    """Dot products, plus a weight from the query on each relation. Keys double as values."""

    def __init__(self, size: int, heads: int) -> None:
        super().__init__()
        self.heads, self.size = heads, size
        self.key = nn.Linear(size, size)
        self.query = nn.Linear(size, size + heads * RELATIONS)

    def keys(self, states: Tensor) -> Tensor:
        """`[B, heads, T, D / heads]`, projected once for all steps."""
        return self.key(states).unflatten(-1, (self.heads, -1)).transpose(1, 2).contiguous()

    def scores(self, queries: Tensor, rows: Rows, keys: Tensor, related: Tensor, words: Tensor) -> Tensor:
        """`[B, heads, Q, T]`, for the `[rows, D]` queries."""
        projected = rows.spread(self.query(queries)).unflatten(-1, (self.heads, -1))
        content, interest = projected.split([self.size // self.heads, RELATIONS], -1)
        scores = content.transpose(1, 2) @ keys.mT * keys.shape[-1] ** -0.5 + (interest @ related).transpose(
            1, 2
        )
        return scores.masked_fill(~present(words)[:, None, None], MASKED)

    def forward(self, queries: Tensor, rows: Rows, keys: Tensor, related: Tensor, words: Tensor) -> Tensor:
        """`[rows, D]`: what the queries read."""
        weights = self.scores(queries, rows, keys, related, words).softmax(-1)
        return rows.pick((weights @ keys).transpose(1, 2)).flatten(1)
