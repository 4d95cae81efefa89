"""The default editor, with a pretrained multilingual encoder's vector added to each word's embedding."""

import copy
from collections.abc import Sequence
from functools import lru_cache
from pathlib import Path
from typing import Any

import numpy as np
import torch

from apecore.errors import UserError
from apecore.storage.corpus import Words
from neural.networks.editor import EditorNetwork
from neural.networks.layers import take
from neural.networks.network import Batch
from neural.networks.vocabulary import Vocabulary
from neural.preflight import require_transformers
from neural.settings import MemberSettings

MOST_PIECES = 509  # BERT's 512, less the separators.


class PretrainedEditor(EditorNetwork):
    def __init__(self, vocabulary: Vocabulary, settings: MemberSettings, name: str) -> None:
        tokenizer, encoder = _load(name, settings.encoder_layers)
        super().__init__(vocabulary, settings, encoder.config.hidden_size)
        self.tokenizer, self.pretrained = tokenizer, encoder
        self._pieces = lru_cache(200_000)(
            lambda word: (
                tokenizer(" " + word, add_special_tokens=False)["input_ids"] or [tokenizer.unk_token_id]
            )
        )

    def extra_inputs(self, mt: Sequence[Words], src: Sequence[Words], length: int) -> dict[str, np.ndarray]:
        """The pieces of `source [SEP] MT [SEP]`, and the first and last piece of each word and end marker."""
        sides = {"src": src, "mt": mt}
        ends = {
            side: np.zeros((len(mt), max(length, max(map(len, each)) + 1), 2), np.int64)
            for side, each in sides.items()
        }
        pieces = np.full((len(mt), MOST_PIECES + 3), -1)
        for row in range(len(mt)):
            ids = [self.tokenizer.cls_token_id]
            share = max(1, MOST_PIECES // max(1, len(mt[row]) + len(src[row])))
            for side, segments in sides.items():
                words = [self._pieces(word)[:share] for word in segments[row]]
                for index, word in enumerate([*words, [self.tokenizer.sep_token_id]]):
                    ends[side][row, index] = len(ids), len(ids) + len(word) - 1
                    ids += word
            pieces[row, : len(ids)] = ids[: pieces.shape[1]]
        longest = (pieces >= 0).sum(1).max()
        return {
            "pieces": pieces[:, :longest].copy(),
            **{f"{side}_pieces": each.clip(max=longest - 1) for side, each in ends.items()},
        }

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
        return {
            f"{side}_context": (
                take(states, batch[f"{side}_pieces"][..., 0]) + take(states, batch[f"{side}_pieces"][..., 1])
            )
            / 2
            for side in ("src", "mt")
        }

    def encode(self, batch: Batch) -> Batch:
        return super().encode(batch if "mt_context" in batch else batch | self.contexts(batch))

    def save_encoder(self, folder: Path) -> None:
        """Whole, so that the saved model works offline."""
        self.tokenizer.save_pretrained(folder)
        copy.deepcopy(self.pretrained).half().save_pretrained(folder)


def _load(name: str, layers: int) -> tuple[Any, Any]:
    require_transformers()
    import transformers

    transformers.logging.set_verbosity_error()
    transformers.logging.disable_progress_bar()
    try:
        config = transformers.AutoConfig.from_pretrained(name, trust_remote_code=False)
        config.num_hidden_layers = min(layers, config.num_hidden_layers)
        tokenizer = transformers.AutoTokenizer.from_pretrained(name, trust_remote_code=False)
        encoder = transformers.AutoModel.from_pretrained(
            name, config=config, dtype=torch.float32, trust_remote_code=False
        )
    except (OSError, ValueError) as error:
        raise UserError(f"Cannot load the encoder '{name}': {str(error).splitlines()[0]}") from error
    if None in (tokenizer.cls_token_id, tokenizer.sep_token_id, tokenizer.pad_token_id):
        raise UserError(
            f"The encoder '{name}' is not of BERT's kind: it has no start, separator or padding token."
        )
    return tokenizer, encoder
