"""The editor, with a pretrained multilingual encoder's vector added to each word's embedding."""

import copy
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import lru_cache
from pathlib import Path
from threading import Lock
from typing import Any

import numpy as np
import torch

from apecore.errors import UserError
from apecore.storage.corpus import Words
from neural.networks.batch import Batch
from neural.networks.editor import EditorNetwork
from neural.networks.layers import take
from neural.networks.vocabulary import Vocabulary
from neural.preflight import check
from neural.settings import MemberSettings

MAX_PIECES = 509  # BERT's 512, less the separators.
_LOGGING = Lock()


class PretrainedEditor(EditorNetwork):
    def __init__(self, vocabulary: Vocabulary, settings: MemberSettings, name: str) -> None:
        check(settings)
        with _quiet():
            tokenizer, encoder = _load(name, settings.encoder_layers)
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
        return super().encode(batch if "mt_context" in batch else batch | self.contexts(batch))

    def save_encoder(self, folder: Path) -> None:
        """Whole, so that the saved model works offline."""
        self.tokenizer.save_pretrained(folder)
        with _quiet():
            copy.deepcopy(self.pretrained).half().save_pretrained(folder)


@contextmanager
def _quiet() -> Iterator[None]:
    """Without transformers' warnings and progress bars, whose settings are the host's and are put back."""
    from transformers import logging

    with _LOGGING:
        verbosity, bars = logging.get_verbosity(), logging.is_progress_bar_enabled()
        logging.set_verbosity_error()
        logging.disable_progress_bar()
        try:
            yield
        finally:
            logging.set_verbosity(verbosity)
            if bars:
                logging.enable_progress_bar()


def _load(name: str, layers: int) -> tuple[Any, Any]:
    import transformers

    try:
        config = transformers.AutoConfig.from_pretrained(name, trust_remote_code=False)
        config.num_hidden_layers = min(layers, config.num_hidden_layers)
        tokenizer = transformers.AutoTokenizer.from_pretrained(name, trust_remote_code=False)
        encoder = transformers.AutoModel.from_pretrained(
            name, config=config, dtype=torch.float32, disable_mmap=True, trust_remote_code=False
        )
    except (OSError, ValueError) as error:
        raise UserError(f"Cannot load the encoder '{name}': {str(error).splitlines()[0]}") from error
    if None in (tokenizer.cls_token_id, tokenizer.sep_token_id, tokenizer.pad_token_id):
        raise UserError(
            f"The encoder '{name}' is not of BERT's kind: it has no start, separator or padding token."
        )
    return tokenizer, encoder
