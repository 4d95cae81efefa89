"""The building blocks of all networks. Shapes: B segments, T words, Q steps or hypotheses, D features."""

import torch
from torch import Tensor, nn
from torch.nn import functional

from neural.networks.vocabulary import IDENTITY, UNKNOWN_ID, WORD

MASKED = -1e4  # Finite, so that a row with nothing to look at gives no NaN.
State = tuple[Tensor, ...]


def present(words: Tensor) -> Tensor:
    """Which rows of `words` are not padding."""
    return words[..., IDENTITY] != 0


def take(states: Tensor, positions: Tensor) -> Tensor:
    """`[B, T, D]` at `[B, Q]` gives `[B, Q, D]`."""
    segments, length, _ = states.shape
    flat = positions + length * torch.arange(segments, device=states.device)[:, None]
    table = states.flatten(0, 1)
    if table.is_cuda and table.is_floating_point():
        return functional.embedding(flat, table)  # Its gradient is repeatable there; index_select's is not.
    return table.index_select(0, flat.flatten()).view(*flat.shape, table.shape[1])


def word_ids(words: Tensor, dropout: float) -> Tensor:
    ids = words[..., WORD]
    return ids.masked_fill(torch.rand(ids.shape, device=ids.device) < dropout, UNKNOWN_ID) if dropout else ids


class Dropout(nn.Dropout):
    def forward(self, states: Tensor) -> Tensor:
        if states.is_cuda or not self.training:
            return super().forward(states)
        # Random numbers are dear on a CPU. Cutting each into eight takes a tenth off a training step.
        noise = torch.empty(-(-states.numel() // 8), dtype=torch.int64).random_(-(2**63), None)
        limit = int(256 * self.p)
        kept = noise.view(torch.uint8)[: states.numel()].view(states.shape).ge_(limit)
        return states * kept.to(states.dtype).mul_(256 / (256 - limit))


class LSTM(nn.LSTM):
    def __init__(self, inputs: int, size: int) -> None:
        super().__init__(inputs, size, batch_first=True)

    def run(self, inputs: Tensor, state: State | None = None) -> Tensor:
        """`[B, T, inputs]` gives `[B, T, size]`."""
        start = None if state is None else (state[0][None].float(), state[1][None].float())
        # On a GPU, autocast may pick float16 for an LSTM, in which small gradients vanish.
        with torch.autocast("cuda", enabled=False):
            return self(inputs.float(), start)[0]

    def step(self, inputs: Tensor, state: State) -> State:
        """`[rows, inputs]` gives the next hidden state and cell, each `[rows, size]`."""
        from_inputs, from_hidden, input_bias, hidden_bias = self.parameters()
        gates = functional.linear(inputs, from_inputs, input_bias)
        gates = gates + functional.linear(state[0], from_hidden, hidden_bias)
        let_in, keep, new, let_out = gates.chunk(4, -1)
        cell = torch.addcmul(keep.sigmoid() * state[1], let_in.sigmoid(), new.tanh())
        return let_out.sigmoid() * cell.tanh(), cell


class BiLSTM(nn.Module):
    """Each segment is reversed within its own length, so padding changes nothing and needs no packing."""

    def __init__(self, inputs: int, size: int) -> None:
        super().__init__()
        self.rightward, self.leftward = LSTM(inputs, size), LSTM(inputs, size)

    def forward(self, inputs: Tensor, mask: Tensor) -> Tensor:
        """`[B, T, inputs]` gives `[B, T, 2 * size]`."""
        length = mask.shape[1]
        mirror = (mask.sum(1, keepdim=True) - 1 - torch.arange(length, device=mask.device)) % length
        rightward, leftward = self.rightward.run(inputs), self.leftward.run(take(inputs, mirror))
        return torch.cat([rightward, take(leftward, mirror)], -1)


class Maxout(nn.Linear):
    """The larger of two linear maps (Goodfellow et al., 2013)."""

    def __init__(self, inputs: int, size: int) -> None:
        super().__init__(inputs, 2 * size)

    def forward(self, inputs: Tensor) -> Tensor:
        first, second = super().forward(inputs).chunk(2, -1)
        return first + (second - first).relu()
