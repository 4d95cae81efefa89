"""The three networks of Bérard et al. (2017): global attention, forced attention and chained encoders."""

import torch
from torch import Tensor, nn
from torch.nn import functional

from apecore.text.operations import INS
from neural.networks.batch import Batch
from neural.networks.layers import LSTM, Dropout, Maxout, State, present, take
from neural.networks.network import EditNetwork, Position, path_positions
from neural.networks.rows import Rows
from neural.networks.seq2seq import Attended, AttentionDecoder, Embedding, Encoder, Seq2Seq
from neural.networks.vocabulary import OUTPUT, Vocabulary
from neural.settings import MemberSettings


class PaperNetwork(EditNetwork):
    """The MT encoder, and one softmax over KEEP, DEL, EOS and the insertions. Nothing is copied."""

    def __init__(self, vocabulary: Vocabulary, settings: MemberSettings) -> None:
        super().__init__()
        size, symbols = settings.size, INS + len(vocabulary.outputs)
        self.embedding = Embedding(len(vocabulary.words), size, settings.dropout, settings.word_dropout)
        self.encoder = Encoder(size, settings.dropout)
        self.operations = nn.Embedding(symbols, size)
        nn.init.normal_(self.operations.weight, std=0.2)
        self.output = nn.Linear(size, symbols)
        self.dropout = Dropout(settings.dropout)

    def encode(self, batch: Batch) -> Batch:
        states, first = self.encoder(self.embedding(batch["mt"]), present(batch["mt"]))
        return {**batch, "copyable": batch["mt"][:, :0], "states": states, "first": first}

    def last_operation(self, position: Position) -> Tensor:
        symbol = position.last_kind + (position.last_kind == INS) * position.last_word[..., OUTPUT]
        return self.dropout(self.operations(symbol))

    def kind_logits(self, features: Tensor) -> Tensor:
        others = self.output(features).log_softmax(-1, dtype=torch.float32)[..., :INS]
        return torch.cat([others, (1 - others.exp().sum(-1, keepdim=True)).clamp(min=1e-7).log()], -1)

    def word_logits(self, memory: Batch, position: Position, rows: Rows, features: Tensor) -> Tensor:
        return self.output(features)[:, INS:]


class GlobalNetwork(PaperNetwork):
    def __init__(self, vocabulary: Vocabulary, settings: MemberSettings) -> None:
        super().__init__(vocabulary, settings)
        self.decoder = AttentionDecoder(settings.size, settings.dropout)

    def encode(self, batch: Batch) -> Batch:
        memory = super().encode(batch)
        return {**memory, **self.decoder.prepare(memory["states"], present(batch["mt"]))._asdict()}

    def start(self, memory: Batch) -> State:
        return self.decoder.start(memory["first"])

    def step(self, memory: Batch, position: Position, rows: Rows, state: State) -> tuple[Tensor, State]:
        embedded = rows.pick(self.last_operation(position))
        state, _ = self.decoder.step(_attended(memory), embedded, rows, state)
        return self.decoder.features(state[0], state[2], embedded), state

    def teacher_force(self, memory: Batch, position: Position) -> Tensor:
        embedded = self.last_operation(position)
        hidden, contexts, _ = self.decoder.teacher_force(_attended(memory), memory["first"], embedded)
        return self.decoder.features(hidden, contexts, embedded)

    def attention(self, batch: Batch) -> tuple[str, Tensor]:
        memory = self.encode(batch)
        embedded = self.last_operation(path_positions(memory))
        return "mt", self.decoder.teacher_force(_attended(memory), memory["first"], embedded)[2]


class ForcedNetwork(PaperNetwork):
    def __init__(self, vocabulary: Vocabulary, settings: MemberSettings) -> None:
        super().__init__(vocabulary, settings)
        self.lstm = LSTM(3 * settings.size, settings.size)
        self.maxout = Maxout(4 * settings.size, settings.size)

    def start(self, memory: Batch) -> State:
        return tuple(part.contiguous() for part in memory["first"].chunk(2, -1))

    def step(self, memory: Batch, position: Position, rows: Rows, state: State) -> tuple[Tensor, State]:
        inputs = rows.pick(self._inputs(memory, position))
        state = self.lstm.step(inputs, state)
        return self._features(state[0], inputs), state

    def teacher_force(self, memory: Batch, position: Position) -> Tensor:
        inputs = self._inputs(memory, position)
        return self._features(self.lstm.run(inputs, self.start(memory)), inputs)

    def attention(self, batch: Batch) -> tuple[str, Tensor]:
        pointer = path_positions(self.encode(batch)).pointer
        return "mt", functional.one_hot(pointer, batch["mt"].shape[1]).float()

    def _inputs(self, memory: Batch, position: Position) -> Tensor:
        return torch.cat([self.last_operation(position), take(memory["states"], position.pointer)], -1)

    def _features(self, hidden: Tensor, inputs: Tensor) -> Tensor:
        return self.dropout(self.maxout(torch.cat([self.dropout(hidden), inputs], -1)))


class ChainedNetwork(ForcedNetwork):
    """Figure 1: a SRC→MT model, which shares the MT embeddings, lends its context to each MT word."""

    def __init__(self, vocabulary: Vocabulary, settings: MemberSettings, mt_words: int) -> None:
        """The first `mt_words` of the vocabulary are the ones that the translation model can predict."""
        super().__init__(vocabulary, settings)
        self.translation = Seq2Seq(self.embedding, mt_words, settings.size, settings.dropout)
        self.chain = nn.Linear(4 * settings.size, 2 * settings.size)

    def encode(self, batch: Batch) -> Batch:
        memory = super().encode(batch)
        features, contexts, weights = self.translation.teacher_force(batch["src"], batch["mt"])
        states = self.chain(torch.cat([contexts, memory["states"]], -1)).tanh()
        return {**memory, "states": states, "translation": features, "source_weights": weights}

    def loss(self, batch: Batch) -> Tensor:
        memory = self.encode(batch)
        return self.path_loss(memory) + self.translation.word_loss(memory["translation"], batch["mt"])

    def attention(self, batch: Batch) -> tuple[str, Tensor]:
        memory = self.encode(batch)
        return "src", take(memory["source_weights"], path_positions(memory).pointer)


def _attended(memory: Batch) -> Attended:
    return Attended(*(memory[name] for name in Attended._fields))
