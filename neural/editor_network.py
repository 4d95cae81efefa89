"""The default post-editor: forced attention, with spelling, attention over both sides, and copying."""

import torch
from torch import Tensor, nn
from torch.nn import functional

from neural.attention import Attention, relations
from neural.layers import LSTM, BiLSTM, Dropout, Maxout, State, present, take, word_ids
from neural.network import Batch, EditNetwork, Position, path_positions
from neural.rows import Rows
from neural.settings import MemberSettings
from neural.vocabulary import IDENTITY, SPELLING, SPELLING_BUCKETS, STEM, Vocabulary

HEADS = 4
LAB = {"tied": 1, "relations": 1, "tag": 0, "blank": 0.0, "layers": 0, "emb": 0}


class SpelledEmbedding(nn.Module):
    """A word's own embedding plus those of its beginning, endings and shape."""

    def __init__(self, words: int, size: int, word_dropout: float) -> None:
        super().__init__()
        self.table = nn.EmbeddingBag(SPELLING_BUCKETS + words, size, mode="sum")
        nn.init.normal_(self.table.weight, std=0.05)
        self.norm = nn.LayerNorm(size)
        self.word_dropout = word_dropout

    def forward(self, words: Tensor, droppable: bool = True) -> Tensor:
        ids = word_ids(words, self.word_dropout * self.training * droppable)
        parts = torch.cat([words[..., SPELLING], SPELLING_BUCKETS + ids[..., None]], -1).flatten(0, -2).long()
        if LAB["blank"] and droppable and self.training:
            parts = parts.masked_fill(
                torch.rand(len(parts), 1, device=parts.device) < LAB["blank"], SPELLING_BUCKETS
            )
        summed = functional.embedding(parts, self.table.weight).sum(1) if words.is_cuda else self.table(parts)
        return self.norm(summed).view(*words.shape[:-1], -1)


class EditorNetwork(EditNetwork):
    output_words: Tensor

    def __init__(self, vocabulary: Vocabulary, settings: MemberSettings, context_size: int = 0) -> None:
        """`context_size` is that of the vectors which a pretrained encoder adds to each word, if any."""
        super().__init__()
        size = settings.size
        self.embedding = SpelledEmbedding(len(vocabulary.words), size, settings.word_dropout)
        self.context = nn.Linear(context_size, size) if context_size else None
        self.overlap = nn.Linear(5, size, bias=False)
        self.source_lstm, self.mt_lstm, self.joint_lstm = (BiLSTM(size, size // 2) for _ in range(3))
        self.source_norm, self.mt_norm, self.joint_norm, self.final_norm = (
            nn.LayerNorm(size) for _ in range(4)
        )
        self.alignment, self.aligned = Attention(size, HEADS), nn.Linear(size, size)
        if LAB["layers"]:
            self.ff = nn.Sequential(
                nn.LayerNorm(size),
                nn.Linear(size, 2 * size),
                nn.ReLU(),
                Dropout(settings.dropout),
                nn.Linear(2 * size, size),
            )
            self.self_attention, self.self_out, self.self_norm = (
                Attention(size, HEADS),
                nn.Linear(size, size),
                nn.LayerNorm(size),
            )

        self.situations = nn.Embedding(4 * 3, size)  # The last kind, by the balance of the word being edited.
        self.lstm = LSTM(2 * size, size)
        self.mt_attention, self.source_attention = Attention(size, HEADS), Attention(size, HEADS)
        self.query_norm = nn.LayerNorm(size)
        self.maxout = Maxout(4 * size, size)
        self.kinds = nn.Linear(size, 4)
        self.copying = Attention(size, 1)
        self.spelled = nn.Linear(size, size)
        self.output = nn.Linear(size, len(vocabulary.outputs))
        self.register_buffer(
            "output_words", torch.from_numpy(vocabulary.rows([vocabulary.outputs])[0, :-1]), False
        )
        self.dropout = Dropout(settings.dropout)

    def encode(self, batch: Batch) -> Batch:
        mt, src, drop = batch["mt"], batch["src"], self.dropout
        source = self._embed(batch, "src", mt)
        source = self.source_norm(source + drop(self.source_lstm(source, present(src))))
        states = self._embed(batch, "mt", src)
        states = states + drop(self.mt_lstm(states, present(mt)))

        places = torch.arange(mt.shape[1], device=mt.device) * _stretch(batch)
        no_balance = mt.new_zeros(*mt.shape[:2], src.shape[1])
        rows, related = Rows(mt.shape[:2]), relations(src, places, mt, no_balance) * LAB["relations"]
        read = self.alignment(
            rows.pick(self.mt_norm(states)), rows, self.alignment.keys(source), related, src
        )
        states = states + drop(rows.spread(self.aligned(read)))
        if LAB["layers"]:
            normed = self.self_norm(states)
            related = relations(
                mt,
                torch.arange(mt.shape[1], device=mt.device).expand(len(mt), -1),
                mt,
                mt.new_zeros(*mt.shape[:2], mt.shape[1]),
            )
            states = states + drop(
                rows.spread(
                    self.self_out(
                        self.self_attention(
                            rows.pick(normed), rows, self.self_attention.keys(normed), related, mt
                        )
                    )
                )
            )
            states = states + drop(self.ff(states))
        states = self.final_norm(states + drop(self.joint_lstm(self.joint_norm(states), present(mt))))
        return {
            **batch,
            "copyable": torch.cat([mt, src], 1),
            "states": states,
            "mt_keys": self.mt_attention.keys(states),
            "source_keys": self.source_attention.keys(source),
            "copy_keys": self.copying.keys(torch.cat([states, source], 1)),
            "output_spelling": self.embedding(self.output_words, droppable=False) if LAB["tied"] else states,
        }

    def start(self, memory: Batch) -> State:
        return (torch.zeros_like(memory["states"][:, 0]),) * 2

    def step(self, memory: Batch, position: Position, rows: Rows, state: State) -> tuple[Tensor, State]:
        inputs, forced = self._inputs(memory, position, rows)
        state = self.lstm.step(inputs, state)
        return self._features(memory, position, rows, state[0], forced), state

    def follow(self, memory: Batch, position: Position) -> Tensor:
        rows = Rows(position.pointer.shape)
        inputs, forced = self._inputs(memory, position, rows)
        return rows.spread(
            self._features(memory, position, rows, rows.pick(self.lstm.run(rows.spread(inputs))), forced)
        )

    def kind_logits(self, features: Tensor) -> Tensor:
        return self.kinds(features)

    def word_logits(self, memory: Batch, position: Position, rows: Rows, features: Tensor) -> Tensor:
        # Scoring by spelling too lets "another form of the word just deleted" be learned once for all words.
        written = self.output(features)
        if LAB["tied"]:
            written = (
                written + (self.spelled(features) * features.shape[-1] ** -0.5) @ memory["output_spelling"].T
            )
        related = torch.cat([memory["mt_related"], memory["source_related"]], -1)
        copied = self.copying.scores(features, rows, memory["copy_keys"], related, memory["copyable"])
        return torch.cat([written, rows.pick(copied[:, 0])], 1)

    def attention(self, batch: Batch) -> tuple[str, Tensor]:
        memory = self.encode(batch)
        position = path_positions(memory)
        rows = Rows(position.pointer.shape)
        self.follow(memory, position)
        if batch["src"].shape[1] == 1:
            return "mt", self.mt_attention.scores(
                memory["queries"], rows, memory["mt_keys"], memory["mt_related"], batch["mt"]
            ).softmax(-1).mean(1)
        scores = self.source_attention.scores(
            memory["queries"], rows, memory["source_keys"], memory["source_related"], batch["src"]
        )
        return "src", scores.softmax(-1).mean(1)

    def _embed(self, batch: Batch, side: str, other: Tensor) -> Tensor:
        words = batch[side]
        elsewhere = [
            (words[..., column, None] == other[:, None, :, column]).any(-1) for column in (IDENTITY, STEM)
        ]
        repeated = [
            (words[..., column, None] == words[:, None, :, column]).sum(-1) > 1 for column in (IDENTITY, STEM)
        ]
        tag = (
            (batch["noised"][:, None] > 0).expand_as(repeated[0])
            if LAB["tag"] and "noised" in batch
            else torch.full_like(repeated[0], LAB["tag"] == 2)
        )
        embedded = self.embedding(words) + self.overlap(torch.stack([*elsewhere, *repeated, tag], -1).float())
        if self.context:
            embedded = embedded + self.context(self.dropout(batch[f"{side}_context"]))
        return self.dropout(embedded)

    def _inputs(self, memory: Batch, position: Position, rows: Rows) -> tuple[Tensor, Tensor]:
        forced = self.dropout(rows.pick(take(memory["states"], position.pointer)))
        owed = position.balance.gather(2, position.pointer[..., None])[..., 0].sign() * LAB["relations"]
        last = self.embedding(rows.pick(position.last_word)) + self.situations(
            rows.pick(3 * position.last_kind + owed + 1)
        )
        return torch.cat([self.dropout(last), forced], -1), forced

    def _features(
        self, memory: Batch, position: Position, rows: Rows, hidden: Tensor, forced: Tensor
    ) -> Tensor:
        """Leaves this step's queries and relations in `memory`, for copying and for pictures."""
        mt, src = memory["mt"], memory["src"]
        mt_balance, source_balance = position.balance.split([mt.shape[1], src.shape[1]], -1)
        memory["mt_related"] = (
            relations(mt, position.pointer, position.last_word, mt_balance) * LAB["relations"]
        )
        memory["source_related"] = (
            relations(src, position.pointer * _stretch(memory), position.last_word, source_balance)
            * LAB["relations"]
        )
        memory["queries"] = queries = self.query_norm(hidden) + forced
        from_mt = self.mt_attention(queries, rows, memory["mt_keys"], memory["mt_related"], mt)
        from_source = self.source_attention(
            queries, rows, memory["source_keys"], memory["source_related"], src
        )
        return self.dropout(
            self.maxout(torch.cat([self.dropout(torch.cat([hidden, from_mt, from_source], -1)), forced], -1))
        )


def _stretch(batch: Batch) -> Tensor:
    """`[B, 1]`: source words for each MT word, which puts a place in the MT on the diagonal."""
    return present(batch["src"]).sum(1, keepdim=True) / present(batch["mt"]).sum(1, keepdim=True)
