"""What the trainer and the decoders ask of a network that predicts edit operations.

The operations are KEEP, DEL, INS(word) and EOS, as in Bérard et al. (2017), "LIG-CRIStAL Submission for the
WMT 2017 Automatic Post-Editing Task". Shapes: B segments, T words, Q steps or hypotheses, D features and
C copyable words. `rows` are the cells of the `[B, Q]` grid that are computed.

A batch has `mt` and `src`, each `[B, T, COLUMNS]` from `Vocabulary.rows`. To train, it also has the path:
`kinds`, `[B, Q]` with -1 as padding, and the word that each step `touched`, `[B, Q, COLUMNS]`.
A network's memory is a batch and what `encode` derives from it.
"""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from typing import NamedTuple

import torch
from torch import Tensor, nn
from torch.nn import functional

from apecore.storage.corpus import Words
from apecore.text.operations import DEL, EOS, INS
from neural.networks.batch import Arrays, Batch
from neural.networks.layers import MASKED, State, present
from neural.networks.rows import Rows
from neural.networks.vocabulary import IDENTITY, OUTPUT, UNKNOWN_ID


class Position(NamedTuple):
    """What is known before an operation is chosen, for a grid of `[B, Q]` steps or hypotheses."""

    pointer: Tensor  # The MT word that is being edited: the count of KEEP and DEL so far.
    last_kind: Tensor  # EOS at the start.
    last_word: Tensor  # [B, Q, COLUMNS]
    # [B, Q, copyable words]: times inserted minus times deleted, which tracks half-done moves.
    balance: Tensor


def balance_change(kind: Tensor, word: Tensor, copyable: Tensor) -> Tensor:
    sign = (kind == INS).int() - (kind == DEL).int()
    return (word[..., IDENTITY, None] == copyable[:, None, :, IDENTITY]) * sign[..., None]


class EditNetwork(nn.Module, ABC):
    """An operation's probability is that of its kind, times that of its word if it inserts one."""

    def extra_inputs(self, mt: Sequence[Words], src: Sequence[Words]) -> Arrays:
        """What a batch must hold besides the rows of these words."""
        return {}

    @abstractmethod
    def encode(self, batch: Batch) -> Batch:
        """The memory, which must hold `copyable`: the `[B, C, COLUMNS]` words that an insertion can copy."""

    @abstractmethod
    def start(self, memory: Batch) -> State:
        """The decoder's first state, `[B, ...]`."""

    @abstractmethod
    def step(self, memory: Batch, position: Position, rows: Rows, state: State) -> tuple[Tensor, State]:
        """One step of the hypotheses in `rows`: their `[rows, D]` features, and their next state.

        `position` is of the whole grid, and `state` is `[rows, ...]`.
        """

    @abstractmethod
    def teacher_force(self, memory: Batch, position: Position) -> Tensor:
        """Teacher forcing: the `[B, Q, D]` features along a known path, as `step` would give them."""

    @abstractmethod
    def kind_logits(self, features: Tensor) -> Tensor:
        """`[..., D]` gives `[..., 4]`, by KEEP, DEL, EOS and INS."""

    @abstractmethod
    def word_logits(self, memory: Batch, position: Position, rows: Rows, features: Tensor) -> Tensor:
        """`[rows, outputs + C]`: the words of the vocabulary, then the copyable ones."""

    @abstractmethod
    def attention(self, batch: Batch) -> tuple[str, Tensor]:
        """The side to draw as in the paper's figure 2, and the `[B, steps, words]` weights on it."""

    def kind_log_probs(self, memory: Batch, position: Position, logits: Tensor) -> Tensor:
        """Normalise `[B, Q, 4]` logits. Past the last word there is nothing to keep or delete."""
        at_end = position.pointer >= present(memory["mt"]).sum(1, keepdim=True) - 1
        consumes = torch.arange(4, device=logits.device) <= DEL
        return logits.float().masked_fill(at_end[..., None] & consumes, MASKED).log_softmax(-1)

    def loss(self, batch: Batch) -> Tensor:
        return self.path_loss(self.encode(batch))

    def path_loss(self, memory: Batch) -> Tensor:
        """The mean negative log-likelihood of a step, summed over the ways to produce an inserted word."""
        kinds, position = memory["kinds"].long(), path_positions(memory)
        features = self.teacher_force(memory, position)
        kind_log_probs = self.kind_log_probs(memory, position, self.kind_logits(features))
        loss = functional.nll_loss(
            kind_log_probs.flatten(0, 1), kinds.flatten(), ignore_index=-1, reduction="sum"
        )

        rows = Rows.covering(kinds == INS)
        log_probs = self.word_logits(memory, position, rows, rows.pick(features)).float().log_softmax(-1)
        copies = rows.pick(memory["touched"][..., IDENTITY, None] == memory["copyable"][:, None, :, IDENTITY])
        output = rows.pick(memory["touched"][..., OUTPUT, None]).long()
        first_copy = log_probs.shape[1] - copies.shape[1]
        columns = torch.arange(first_copy, log_probs.shape[1], device=kinds.device).expand(len(output), -1)
        ways = torch.cat([(output != UNKNOWN_ID) | ~copies.any(1, keepdim=True), copies], 1)
        right = log_probs.gather(1, torch.cat([output, columns], 1)).masked_fill(~ways, MASKED).logsumexp(1)
        return (loss - (right * rows.pick(kinds == INS)).sum()) / (kinds >= 0).sum()


def last_words(batch: Batch) -> Tensor:
    return functional.pad(batch["touched"][:, :-1], (0, 0, 1, 0))


def path_positions(memory: Batch) -> Position:
    last_kind = functional.pad(memory["kinds"][:, :-1].long(), (1, 0), value=EOS)
    last_kind = last_kind.masked_fill(last_kind < 0, EOS)
    last_word = last_words(memory)
    balance = balance_change(last_kind, last_word, memory["copyable"]).cumsum(1, dtype=torch.int32)
    return Position((last_kind <= DEL).cumsum(1), last_kind, last_word, balance)
