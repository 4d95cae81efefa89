"""An editor with a multilingual encoder's vector added to each word. Only models of format 1 hold one."""

from collections.abc import Sequence
from functools import lru_cache
from pathlib import Path

import numpy as np
import torch

from apecore.storage.corpus import Words
from neural.hugging_face import load_pretrained
from neural.networks.batch import Batch
from neural.networks.editor import EditorNetwork
from neural.networks.layers import take
from neural.networks.vocabulary import Vocabulary
from neural.settings import MemberSettings

MAX_PIECES = 509  # BERT's 512, less the separators.


class PretrainedEditor(EditorNetwork):
    def __init__(self, vocabulary: Vocabulary, settings: MemberSettings, folder: Path) -> None:
        tokenizer, encoder = load_pretrained(folder, "AutoModel", use_safetensors=True)
        super().__init__(vocabulary, settings, encoder.config.hidden_size)
        self.tokenizer, self.pretrained = tokenizer, encoder
        self._pieces = lru_cache(200_000)(lambda word: tokenizer.encode(" " + word, add_special_tokens=False))

    def extra_inputs(self, mt: Sequence[Words], src: Sequence[Words]) -> dict[str, np.ndarray]:
        """The pieces of `source [SEP] MT [SEP]`, and the first and last piece of each word and end marker."""
        sides, unknown = {"src": src, "mt": mt}, [self.tokenizer.unk_token_id]
        ends = {side: np.zeros((len(mt), max(map(len, each)) + 1, 2), int) for side, each in sides.items()}
        pieces = np.full((len(mt), MAX_PIECES + 3), -1)
        for row in range(len(mt)):
            ids = [self.tokenizer.cls_token_id]
            share = max(1, MAX_PIECES // max(1, len(mt[row]) + len(src[row])))
            for side, segments in sides.items():
                words = [self._pieces(word)[:share] or unknown for word in segments[row]]
                for index, word in enumerate([*words, [self.tokenizer.sep_token_id]]):
                    ends[side][row, index] = len(ids), len(ids) + len(word) - 1
                    ids += word
            pieces[row, : len(ids)] = ids[: pieces.shape[1]]
        clipped = {f"{side}_pieces": each.clip(max=pieces.shape[1] - 1) for side, each in ends.items()}
        return {"pieces": pieces, **clipped}

    def contexts(self, batch: Batch) -> Batch:
        pieces = batch["pieces"][:, : int((batch["pieces"] >= 0).sum(1).max())]
        inputs = {
            "input_ids": pieces.masked_fill(pieces < 0, self.tokenizer.pad_token_id),
            "attention_mask": pieces >= 0,
        }
        if getattr(self.pretrained.config, "type_vocab_size", 1) > 1:
            places = torch.arange(pieces.shape[1], device=pieces.device)
            inputs["token_type_ids"] = (places >= batch["mt_pieces"][:, :1, 0]).long()
        states = self.pretrained(**inputs).last_hidden_state
        # The first piece has a word's stem and the last its ending.
        ends = {side: batch[f"{side}_pieces"].unbind(-1) for side in ("src", "mt")}
        return {f"{side}_context": (take(states, a) + take(states, z)) / 2 for side, (a, z) in ends.items()}

    def encode(self, batch: Batch) -> Batch:
        return super().encode(batch | self.contexts(batch))
