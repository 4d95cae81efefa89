"""The building blocks of all networks. Shapes: B segments, T words, Q steps or hypotheses, D features."""

import torch
from torch import Tensor, nn
from torch.nn import functional

from neural.networks.recurrence import Recurrence
from neural.networks.rows import ROUND_ROWS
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
    return pick_rows(states.flatten(0, 1), flat)


def pick_rows(table: Tensor, index: Tensor) -> Tensor:
    if table.is_cuda and table.is_floating_point():
        return functional.embedding(index, table)  # Its gradient is repeatable there; index_select's is not.
    return table.index_select(0, index.flatten()).view(*index.shape, table.shape[1])


def word_ids(words: Tensor, dropout: float) -> Tensor:
    ids = words[..., WORD]
    return ids.masked_fill(torch.rand(ids.shape, device=ids.device) < dropout, UNKNOWN_ID) if dropout else ids


def project(inputs: Tensor, weight: Tensor, bias: Tensor | None) -> Tensor:
    """A linear layer. Decoding on a CPU goes through oneDNN, which on AMD's is twice as fast as MKL."""
    rows = inputs.shape[:-1].numel()
    decodes = inputs.is_cpu and torch.is_inference_mode_enabled()
    if not (decodes and rows >= ROUND_ROWS and torch.backends.mkldnn.is_available()):
        return functional.linear(inputs, weight, bias)
    flat = inputs.flatten(0, -2)
    padded = torch.cat([flat, flat[: -rows % ROUND_ROWS]]) if rows % ROUND_ROWS else flat
    outputs = torch.ops.mkldnn._linear_pointwise(padded, weight, bias, "none", [], "")
    return outputs[:rows].unflatten(0, inputs.shape[:-1])


class Linear(nn.Linear):
    def forward(self, inputs: Tensor) -> Tensor:
        return project(inputs, self.weight, self.bias)


class Dropout(nn.Dropout):
    def forward(self, states: Tensor) -> Tensor:
        if states.is_cuda or not self.training:
            return super().forward(states)
        # Random numbers are dear on a CPU, so each is cut into eight.
        noise = torch.empty(-(-states.numel() // 8), dtype=torch.int64).random_(-(2**63), None)
        limit = int(256 * self.p)
        kept = noise.view(torch.uint8)[: states.numel()].view(states.shape).ge_(limit)
        return states * kept.to(states.dtype).mul_(256 / (256 - limit))


class LSTM(nn.LSTM):
    def __init__(self, inputs: int, size: int) -> None:
        super().__init__(inputs, size, batch_first=True)

    def run(self, inputs: Tensor, state: State | None = None) -> Tensor:
        """`[B, T, inputs]` gives `[B, T, size]`."""
        start = None if state is None else (state[0][None], state[1][None])
        if not torch.is_autocast_enabled(inputs.device.type):
            return self(inputs, start)[0]
        if inputs.is_cuda:
            # cuDNN's fastest kernels need float16.
            with torch.autocast("cuda", torch.float16, cache_enabled=False):
                return self(inputs, start)[0].bfloat16()
        from_inputs, from_hidden, *biases = self.parameters()
        by_step = inputs.transpose(0, 1).to(torch.bfloat16, memory_format=torch.contiguous_format, copy=True)
        projected = functional.linear(by_step, from_inputs, torch.add(*biases))
        first = state or (torch.zeros(len(inputs), self.hidden_size),) * 2
        return Recurrence.apply(projected, from_hidden.bfloat16(), *first).transpose(0, 1)

    def step(self, inputs: Tensor, state: State) -> State:
        from_inputs, from_hidden, input_bias, hidden_bias = self.parameters()
        gates = project(inputs, from_inputs, input_bias) + project(state[0], from_hidden, hidden_bias)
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
        return torch.cat(
            [self.rightward.run(inputs), take(self.leftward.run(take(inputs, mirror)), mirror)], -1
        )


class Maxout(Linear):
    def __init__(self, inputs: int, size: int) -> None:
        super().__init__(inputs, 2 * size)

    def forward(self, inputs: Tensor) -> Tensor:
        first, second = super().forward(inputs).chunk(2, -1)
        # The larger of the two, with a cheaper gradient than `maximum`.
        return first + (second - first).relu()
