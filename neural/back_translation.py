"""The small PE→SRC and PE→MT translation models of Bérard et al. (2017), section 2.1."""

from collections.abc import Sequence
from itertools import takewhile
from pathlib import Path
from typing import Any

import msgspec
import numpy as np
import torch
from torch import Tensor

from apecore.errors import UserError
from apecore.settings import Runtime
from apecore.storage.corpus import Words
from apecore.storage.files import read_json, write_json
from neural.devices import isolated, select_device
from neural.networks.batch import Arrays, Example, by_length
from neural.networks.layers import MASKED, present
from neural.networks.rows import Rows
from neural.networks.seq2seq import Embedding, Seq2Seq
from neural.networks.vocabulary import END_ID, UNKNOWN_ID, Vocabulary, frequent_words
from neural.networks.weights import Uninitialised, load_weights, save_weights
from neural.settings import TrainingSettings
from neural.training.batches import Batches
from neural.training.schedule import Schedule
from neural.training.trainer import Trainer, start_training

SIZE, DROPOUT, WORD_DROPOUT = 128, 0.2, 0.05
MAX_WORDS, MAX_OUTPUTS, MAX_LENGTH = 30_000, 30_000, 120
SEGMENTS_IN_BATCH = {"cpu": 256, "cuda": 2048}


class Design(msgspec.Struct):
    words: Words
    outputs: Words


class BackTranslation:
    def __init__(self, design: Design, runtime: Runtime) -> None:
        self.device, self.threads = select_device(runtime), runtime.threads
        self.vocabulary = Vocabulary(design.words, design.outputs)
        self.output_words = self.vocabulary.output_rows().to(self.device)
        embedding = Embedding(len(design.words), SIZE, DROPOUT, WORD_DROPOUT)
        self.network = Seq2Seq(embedding, len(design.outputs), SIZE, DROPOUT).to(self.device).eval()

    @classmethod
    def load(cls, folder: Path, runtime: Runtime) -> "BackTranslation":
        with Uninitialised():
            model = cls(read_json(folder / "design.json", Design), runtime)
        isolated(runtime.threads, load_weights, model.network, folder)
        return model

    def collate(self, examples: list[Example]) -> Arrays:
        source, target = zip(*examples, strict=True)
        return {"source": self.vocabulary.rows(source), "target": self.vocabulary.rows(target)}

    def translate(self, segments: Sequence[Words]) -> list[Words]:
        """Greedily. No translation is empty or holds an unknown word."""
        translations: list[Words] = [[] for _ in segments]
        for indices in by_length(segments, SEGMENTS_IN_BATCH[self.device.type]):
            source = torch.from_numpy(self.vocabulary.rows([segments[index] for index in indices]))
            found = isolated(self.threads, self._search, source.to(self.device))
            for index, ids in zip(indices, found.tolist(), strict=True):
                translations[index] = [self.vocabulary.outputs[i] for i in takewhile(END_ID.__ne__, ids)]
        return translations

    @torch.inference_mode()
    def _search(self, source: Tensor) -> Tensor:
        """`[B, steps]` output ids."""
        network, decoder = self.network, self.network.decoder
        attended, first = network.encode(source)
        state, rows = decoder.start(first), Rows(torch.Size([len(source), 1]))
        embedded, limits = first.new_zeros(len(source), SIZE), 3 * present(source).sum(1) // 2 + 4
        finished, chosen = torch.zeros_like(limits, dtype=torch.bool), []
        for step in range(3 * source.shape[1] // 2 + 4):
            state, _ = decoder.step(attended, embedded, rows, state)
            live = Rows.where(~finished[:, None])
            logits = network.output(live.pick(decoder.features(state[0], state[2], embedded)[:, None]))
            logits[:, UNKNOWN_ID : (UNKNOWN_ID if step else END_ID) + 1] = MASKED
            chosen.append(live.spread(logits.argmax(-1))[:, 0].masked_fill(finished, END_ID))
            finished = (chosen[-1] == END_ID) | (step + 1 >= limits)
            if finished.all():
                break
            embedded = network.embedding(self.output_words[chosen[-1]])
        return torch.stack(chosen, 1)


def train_back_translation(
    source: list[Words], target: list[Words], epochs: int, seed: int, runtime: Runtime, out: Path
) -> dict[str, Any]:
    """Resumes from what `out` holds."""
    pairs = [
        pair for pair in zip(source, target, strict=True) if all(0 < len(side) <= MAX_LENGTH for side in pair)
    ]
    outputs = frequent_words((words for _, words in pairs), MAX_OUTPUTS)
    if len(outputs) <= END_ID + 1:
        raise UserError(
            "No word occurs twice in the training triples, which is too little to learn to translate."
        )
    inputs = frequent_words((words for words, _ in pairs), MAX_WORDS)
    design = Design(list(dict.fromkeys(outputs + inputs)), outputs)
    start_training(runtime, seed)
    model = BackTranslation(design, runtime)
    settings = TrainingSettings(epochs=epochs, budget=30, batch_size=64, learning_rate=0.005, evaluations=1)
    schedule = Schedule.plan(settings, [len(words) for _, words in pairs], model.device)
    batches = Batches(lambda index, *_: pairs[index], model.collate, np.arange(len(pairs)), schedule, seed)
    trainer = Trainer(model.network, schedule, seed, out, "back-translation")
    curve = trainer.train(batches)
    write_json(out / "design.json", design)
    save_weights(model.network, out)
    trainer.checkpoint.remove()
    return {"pairs": len(pairs), "steps": curve[-1].step, "loss": curve[-1].loss}
