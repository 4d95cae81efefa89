"""The encoder and the attention decoder of Bérard et al. (2017), sections 1.2 and 2.2."""

from typing import NamedTuple

import torch
from torch import Tensor, nn
from torch.nn import functional

from neural.networks.layers import LSTM, MASKED, BiLSTM, Dropout, Maxout, State, present, take, word_ids
from neural.networks.rows import Rows
from neural.networks.vocabulary import UNKNOWN_ID, WORD


class Embedding(nn.Module):
    def __init__(self, words: int, size: int, dropout: float, word_dropout: float) -> None:
        super().__init__()
        self.table = nn.Embedding(words, size)
        nn.init.normal_(self.table.weight, std=0.2)
        self.dropout, self.word_dropout = Dropout(dropout), word_dropout

    def forward(self, words: Tensor) -> Tensor:
        return self.dropout(self.table(word_ids(words, self.word_dropout * self.training)))


class Encoder(nn.Module):
    def __init__(self, size: int, dropout: float) -> None:
        super().__init__()
        self.lstm = BiLSTM(size, size)
        self.bridge = nn.Linear(size, 2 * size)
        self.dropout = Dropout(dropout)

    def forward(self, embedded: Tensor, mask: Tensor) -> tuple[Tensor, Tensor]:
        """The `[B, T, 2 * size]` states, and the decoder's first state, from the last rightward one."""
        states = self.dropout(self.lstm(embedded, mask))
        last = take(states, mask.sum(1, keepdim=True) - 1)[:, 0, : embedded.shape[-1]]
        return states, self.bridge(last).tanh()


class Attended(NamedTuple):
    states: Tensor  # [B, T, 2 * size]
    keys: Tensor  # [B, T, size], projected once for all steps.
    mask: Tensor


class AttentionDecoder(nn.Module):
    """Global attention, equations 1 to 3. Its context feeds both the output and the next state."""

    def __init__(self, size: int, dropout: float) -> None:
        super().__init__()
        self.lstm = LSTM(3 * size, size)
        self.key, self.query = nn.Linear(2 * size, size), nn.Linear(size, size, bias=False)
        self.energy = nn.Linear(size, 1, bias=False)
        self.maxout = Maxout(4 * size, size)
        self.dropout = Dropout(dropout)

    def prepare(self, states: Tensor, mask: Tensor) -> Attended:
        return Attended(states, self.key(states), mask)

    def start(self, first: Tensor) -> State:
        """The hidden state, the cell and the context."""
        return *first.chunk(2, -1), torch.zeros_like(first)

    def step(self, attended: Attended, embedded: Tensor, rows: Rows, state: State) -> tuple[State, Tensor]:
        """The next state of `rows`, and the `[B, Q, T]` attention weights."""
        hidden, cell = self.lstm.step(torch.cat([embedded, state[2]], -1), state)
        energy = self.energy((attended.keys[:, None] + rows.spread(self.query(hidden))[:, :, None]).tanh())
        weights = energy[..., 0].masked_fill(~attended.mask[:, None], MASKED).softmax(-1)
        return (hidden, cell, rows.pick(weights @ attended.states)), weights

    def teacher_force(self, attended: Attended, first: Tensor, embedded: Tensor) -> tuple[Tensor, ...]:
        """The hidden states, contexts and weights of all steps, each `[B, steps, ...]`."""
        state, rows, steps = self.start(first), Rows(torch.Size([len(first), 1])), []
        for inputs in embedded.unbind(1):
            state, weights = self.step(attended, inputs, rows, state)
            steps.append((state[0], state[2], weights[:, 0]))
        return tuple(torch.stack(parts, 1) for parts in zip(*steps, strict=True))

    def features(self, hidden: Tensor, context: Tensor, embedded: Tensor) -> Tensor:
        return self.dropout(self.maxout(torch.cat([self.dropout(hidden), context, embedded], -1)))


class Seq2Seq(nn.Module):
    """The SRC→MT model of the chained network. It predicts the first `outputs` words of `embedding`."""

    def __init__(self, embedding: Embedding, outputs: int, size: int, dropout: float) -> None:
        super().__init__()
        self.embedding = embedding
        self.encoder, self.decoder = Encoder(size, dropout), AttentionDecoder(size, dropout)
        self.output = nn.Linear(size, outputs)

    def encode(self, source: Tensor) -> tuple[Attended, Tensor]:
        states, first = self.encoder(self.embedding(source), present(source))
        return self.decoder.prepare(states, present(source)), first

    def teacher_force(self, source: Tensor, target: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        """The features, contexts and attention weights that lead to each word of `target`."""
        embedded = functional.pad(self.embedding(target[:, :-1]), (0, 0, 1, 0))
        hidden, contexts, weights = self.decoder.teacher_force(*self.encode(source), embedded)
        return self.decoder.features(hidden, contexts, embedded), contexts, weights

    def word_loss(self, features: Tensor, target: Tensor) -> Tensor:
        rows = Rows.covering(present(target))
        wanted = target[..., WORD].long().masked_fill(~present(target), -1)
        wanted = wanted.masked_fill(wanted >= self.output.out_features, UNKNOWN_ID)
        return functional.cross_entropy(self.output(rows.pick(features)), rows.pick(wanted), ignore_index=-1)
