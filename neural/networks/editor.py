"""The editor, our default network: forced attention, plus spelling, attention on both sides and copying."""

import torch
from torch import Tensor, nn
from torch.nn import functional

from neural.networks.attention import Attention, View
from neural.networks.batch import Batch
from neural.networks.layers import LSTM, BiLSTM, Dropout, Maxout, State, present, take, word_ids
from neural.networks.network import EditNetwork, Position, last_words, path_positions
from neural.networks.rows import Rows
from neural.networks.vocabulary import IDENTITY, SPELLING, SPELLING_BUCKETS, STEM, Vocabulary
from neural.settings import MemberSettings

HEADS = 4


class SpelledEmbedding(nn.Module):
    """A word's own embedding plus those of its beginning, endings and shape."""

    def __init__(self, words: int, size: int, word_dropout: float) -> None:
        super().__init__()
        self.table = nn.EmbeddingBag(SPELLING_BUCKETS + words, size, mode="sum")
        nn.init.normal_(self.table.weight, std=0.05)
        self.norm = nn.LayerNorm(size)
        self.word_dropout = word_dropout

    def forward(self, *grids: Tensor) -> list[Tensor]:
        """Embeds several tensors of words at once, since each use of the table costs a whole gradient."""
        words = torch.cat([grid.flatten(0, -2) for grid in grids])
        ids = word_ids(words, self.word_dropout * self.training)
        parts = torch.cat([words[:, SPELLING], SPELLING_BUCKETS + ids[:, None]], 1).long()
        summed = functional.embedding(parts, self.table.weight).sum(1) if words.is_cuda else self.table(parts)
        embedded = self.norm(summed).split([grid.shape[:-1].numel() for grid in grids])
        return [rows.unflatten(0, grid.shape[:-1]) for rows, grid in zip(embedded, grids, strict=True)]


class EditorNetwork(EditNetwork):
    """The forced attention of Bérard et al. (2017), with copying as in CopyNet (Gu et al., 2016)."""

    output_words: Tensor

    def __init__(self, vocabulary: Vocabulary, settings: MemberSettings, context_size: int = 0) -> None:
        """`context_size` is that of the vectors which a pretrained encoder adds to each word, if any."""
        super().__init__()
        size = settings.size
        self.embedding = SpelledEmbedding(len(vocabulary.words), size, settings.word_dropout)
        self.context = nn.Linear(context_size, size) if context_size else None
        self.overlap = nn.Linear(4, size, bias=False)
        self.source_lstm, self.mt_lstm, self.joint_lstm = (BiLSTM(size, size // 2) for _ in range(3))
        self.source_norm, self.mt_norm, self.joint_norm, self.final_norm = (
            nn.LayerNorm(size) for _ in range(4)
        )
        self.alignment, self.aligned = Attention(size, HEADS), nn.Linear(size, size)

        self.situations = nn.Embedding(4 * 3, size)  # The last kind, by the balance of the word being edited.
        self.lstm = LSTM(2 * size, size)
        self.mt_attention, self.source_attention = Attention(size, HEADS), Attention(size, HEADS)
        self.query_norm = nn.LayerNorm(size)
        self.maxout = Maxout(4 * size, size)
        self.kinds = nn.Linear(size, 4)
        self.copying = Attention(size, 1)
        self.spelled = nn.Linear(size, size)
        self.output = nn.Linear(size, len(vocabulary.outputs))
        self.register_buffer("output_words", vocabulary.output_rows(), persistent=False)
        self.dropout = Dropout(settings.dropout)

    def encode(self, batch: Batch) -> Batch:
        mt, src, drop = batch["mt"], batch["src"], self.dropout
        path = [last_words(batch)] if "touched" in batch else []
        source, states, spelling, *last = self.embedding(src, mt, self.output_words, *path)
        source = self._enrich(source, batch, "src", mt)
        source = self.source_norm(source + drop(self.source_lstm(source, present(src))))
        states = self._enrich(states, batch, "mt", src)
        states = states + drop(self.mt_lstm(states, present(mt)))

        rows = Rows(mt.shape[:2])
        places = torch.arange(mt.shape[1], device=mt.device) * _stretch(batch)
        view = View.of(src, rows, places, mt, mt.new_zeros(*rows.grid, src.shape[1]))
        read = self.alignment(rows.pick(self.mt_norm(states)), self.alignment.keys(source), view)
        states = states + drop(rows.spread(self.aligned(read)))
        states = self.final_norm(states + drop(self.joint_lstm(self.joint_norm(states), present(mt))))
        # Scoring by spelling too lets "another form of the word just deleted" be learned once for all words.
        scale = spelling.shape[-1] ** -0.5
        return {
            **batch,
            "copyable": torch.cat([mt, src], 1),
            "states": states,
            "mt_keys": self.mt_attention.keys(states),
            "src_keys": self.source_attention.keys(source),
            "copy_keys": self.copying.keys(torch.cat([states, source], 1)),
            "output_weight": self.output.weight + spelling @ self.spelled.weight * scale,
            "output_bias": self.output.bias + spelling @ self.spelled.bias * scale,
            **({"last_embedded": last[0]} if last else {}),
        }

    def start(self, memory: Batch) -> State:
        return (torch.zeros_like(memory["states"][:, 0]),) * 2

    def step(self, memory: Batch, position: Position, rows: Rows, state: State) -> tuple[Tensor, State]:
        inputs, forced = self._inputs(memory, position, rows, *self.embedding(rows.pick(position.last_word)))
        state = self.lstm.step(inputs, state)
        return self._features(memory, position, rows, state[0], forced), state

    def teacher_force(self, memory: Batch, position: Position) -> Tensor:
        rows = Rows(position.pointer.shape)
        return rows.spread(self._features(memory, position, rows, *self._run(memory, position, rows)))

    def kind_logits(self, features: Tensor) -> Tensor:
        return self.kinds(features)

    def word_logits(self, memory: Batch, position: Position, rows: Rows, features: Tensor) -> Tensor:
        known = functional.linear(features, memory["output_weight"], memory["output_bias"])
        view = View.beside(*_views(memory, position, rows))
        return torch.cat([known, self.copying.scores(features, memory["copy_keys"], view)[:, 0]], 1)

    def attention(self, batch: Batch) -> tuple[str, Tensor]:
        memory = self.encode(batch)
        position = path_positions(memory)
        rows = Rows(position.pointer.shape)
        hidden, forced = self._run(memory, position, rows)
        has_source = batch["src"].shape[1] > 1
        side, attention = ("src", self.source_attention) if has_source else ("mt", self.mt_attention)
        view = _views(memory, position, rows)[has_source]
        scores = attention.scores(self.query_norm(hidden) + forced, memory[f"{side}_keys"], view)
        return side, rows.spread(scores.softmax(-1).mean(1))

    def _enrich(self, embedded: Tensor, batch: Batch, side: str, other: Tensor) -> Tensor:
        """Add whether each word, or its stem, is also on the other side or repeated on its own."""
        words = batch[side]
        elsewhere = [(words[..., part, None] == other[:, None, :, part]).any(-1) for part in (IDENTITY, STEM)]
        repeated = [
            (words[..., part, None] == words[:, None, :, part]).sum(-1) > 1 for part in (IDENTITY, STEM)
        ]
        embedded = embedded + self.overlap(torch.stack([*elsewhere, *repeated], -1).float())
        if self.context:
            embedded = embedded + self.context(self.dropout(batch[f"{side}_context"]))
        return self.dropout(embedded)

    def _inputs(self, memory: Batch, position: Position, rows: Rows, last: Tensor) -> tuple[Tensor, Tensor]:
        """The decoder's input, and the part of it that is the state of the word being edited."""
        forced = self.dropout(rows.pick(take(memory["states"], position.pointer)))
        owed = position.balance.gather(2, position.pointer[..., None])[..., 0].sign()
        last = last + self.situations(rows.pick(3 * position.last_kind + owed + 1))
        return torch.cat([self.dropout(last), forced], -1), forced

    def _run(self, memory: Batch, position: Position, rows: Rows) -> tuple[Tensor, Tensor]:
        """The decoder's hidden states along a known path, and the states of the words being edited."""
        inputs, forced = self._inputs(memory, position, rows, rows.pick(memory["last_embedded"]))
        return rows.pick(self.lstm.run(rows.spread(inputs))), forced

    def _features(
        self, memory: Batch, position: Position, rows: Rows, hidden: Tensor, forced: Tensor
    ) -> Tensor:
        queries = self.query_norm(hidden) + forced
        mt_view, source_view = _views(memory, position, rows)
        from_mt = self.mt_attention(queries, memory["mt_keys"], mt_view)
        from_source = self.source_attention(queries, memory["src_keys"], source_view)
        read = self.dropout(torch.cat([hidden, from_mt, from_source], -1))
        return self.dropout(self.maxout(torch.cat([read, forced], -1)))


def _views(memory: Batch, position: Position, rows: Rows) -> tuple[View, View]:
    mt, src = memory["mt"], memory["src"]
    mt_balance, source_balance = position.balance.split([mt.shape[1], src.shape[1]], -1)
    return (
        View.of(mt, rows, position.pointer, position.last_word, mt_balance),
        View.of(src, rows, position.pointer * _stretch(memory), position.last_word, source_balance),
    )


def _stretch(batch: Batch) -> Tensor:
    """`[B, 1]`: source words for each MT word, which puts a place in the MT on the diagonal."""
    return present(batch["src"]).sum(1, keepdim=True) / present(batch["mt"]).sum(1, keepdim=True)
