"""The hypotheses of a search in progress, as a grid of B segments by Q hypotheses."""

from collections.abc import Iterator, Sequence
from itertools import takewhile

import torch
from torch import Tensor

from apecore.storage.corpus import Words
from apecore.text.operations import DEL, EOS, INS, KEEP
from neural.networks.batch import Batch
from neural.networks.layers import present, take
from neural.networks.network import EditNetwork, Position, balance_change
from neural.networks.rows import Rows
from neural.networks.vocabulary import COLUMNS, END_ID, IDENTITY, OUTPUT, UNKNOWN, UNKNOWN_ID


def carry_out(mt: Words, symbols: Sequence[int], outputs: Words, copyable: dict[int, str]) -> Words:
    """Symbol `INS + n` inserts choice n: the `outputs`, then `copyable`. What an early EOS leaves is kept."""
    words: Words = []
    pointer = 0
    for symbol in takewhile(EOS.__ne__, symbols):
        if symbol == KEEP:
            words.append(mt[pointer])
        if symbol <= DEL:
            pointer += 1
        elif (choice := symbol - INS) < len(outputs):
            words.append(UNKNOWN if choice == END_ID else outputs[choice])
        else:
            words.append(copyable.get(choice - len(outputs), UNKNOWN))
    return words + mt[pointer:]


def max_steps(mt_length: int) -> int:
    return 2 * mt_length + 12


class Frontier:
    """What sampling and beam search share. In each of `steps`, a search calls `kind_log_probs`, perhaps
    `word_logits` and `reorder`, and then `advance`.

    A symbol is KEEP, DEL, EOS, or `INS + n` to insert choice n: see `carry_out`. `history` holds the
    `[B, Q, steps]` symbols chosen, and `finished` the `[B, Q]` hypotheses that have ended.
    """

    def __init__(self, network: EditNetwork, batch: Batch, output_words: Tensor, width: int) -> None:
        """`output_words` is the vocabulary's `[outputs, COLUMNS]` rows, and `width` is Q."""
        self.network, self.memory, self.output_words = network, network.encode(batch), output_words
        copyable, device = self.memory["copyable"], output_words.device
        self.limits = max_steps(present(batch["mt"]).sum(1, keepdim=True) - 1)  # type: ignore[arg-type]
        zeros = torch.zeros(len(copyable), width, dtype=torch.long, device=device)
        last_word, balance = (copyable.new_zeros(*zeros.shape, size) for size in (COLUMNS, copyable.shape[1]))
        self.position = Position(zeros, zeros + EOS, last_word, balance)
        self.state = network.start(self.memory)
        self.state_rows = zeros + torch.arange(len(copyable), device=device)[:, None]
        self.last_symbol = zeros
        self.finished = zeros.bool()
        self.history = zeros.new_zeros(*zeros.shape, 0)
        self.same_choice = self._same_choice()

    def steps(self) -> Iterator[int]:
        """Until each hypothesis has ended, or reached its own segment's limit."""
        for step in range(max_steps(self.memory["mt"].shape[1] - 1)):
            if self.finished.all():
                return
            yield step
            self.finished = self.finished | (step + 1 >= self.limits)

    def kind_log_probs(self, keep_bias: float = 0.0) -> Tensor:
        """`[B, Q, 4]`. Hypotheses with the same past are computed once, and finished ones not at all."""
        choices = INS + len(self.output_words) + self.same_choice.shape[1]
        rows = Rows.distinct((self.state_rows * choices + self.last_symbol).masked_fill(self.finished, -1))
        state = tuple(part.index_select(0, rows.pick(self.state_rows)) for part in self.state)
        self.features, self.state = self.network.step(self.memory, self.position, rows, state)
        self.state_rows = rows.spread(torch.arange(len(self.features), device=self.features.device))
        logits = rows.spread(self.network.kind_logits(self.features))
        logits[..., KEEP] += keep_bias
        return self.network.kind_log_probs(self.memory, self.position, logits)

    def word_logits(self, rows: Rows) -> Tensor:
        """`[rows, outputs + C]`: which word those hypotheses would insert at this step."""
        features = self.features.index_select(0, rows.pick(self.state_rows))
        return self.network.word_logits(self.memory, self.position, rows, features)

    def reorder(self, parents: Tensor) -> None:
        """Each hypothesis takes over the past of its `[B, Q]` parent in the same segment."""
        pointer, last_kind, last_word, balance = self.position
        self.position = Position(pointer.gather(1, parents), last_kind, last_word, take(balance, parents))
        self.state_rows, self.finished = self.state_rows.gather(1, parents), self.finished.gather(1, parents)
        self.history = take(self.history, parents)

    def advance(self, symbol: Tensor) -> None:
        """Extend each hypothesis by its `[B, Q]` symbol. A finished one gets EOS."""
        symbol = symbol.masked_fill(self.finished, EOS)
        kind, choice, outputs = symbol.clamp(max=INS), (symbol - INS).clamp(min=0), len(self.output_words)
        pointer, copyable = self.position.pointer, self.memory["copyable"]
        word = self.output_words[choice.clamp(max=outputs - 1)]
        if copyable.shape[1]:
            copied = take(copyable, (choice - outputs).clamp(min=0))
            word = torch.where(choice[..., None] < outputs, word, copied)
        word = torch.where(kind[..., None] == INS, word, take(self.memory["mt"], pointer))
        balance = self.position.balance + balance_change(kind, word, copyable)
        self.position = Position(pointer + (kind <= DEL), kind, word, balance)
        self.last_symbol, self.finished = symbol, kind == EOS
        self.history = torch.cat([self.history, symbol[..., None]], -1)

    def _same_choice(self) -> Tensor:
        """`[B, C]`: for each copyable word, the first choice that inserts the same word."""
        copyable = self.memory["copyable"]
        output, identity = copyable[..., OUTPUT].long(), copyable[..., IDENTITY]
        if not copyable.shape[1]:
            return output
        first = (identity[:, :, None] == identity[:, None]).byte().argmax(-1)
        return torch.where(output != UNKNOWN_ID, output, len(self.output_words) + first)
