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
from neural.devices import select_device
from neural.networks.layers import MASKED, present
from neural.networks.rows import Rows
from neural.networks.seq2seq import Embedding, Seq2Seq
from neural.networks.vocabulary import END_ID, UNKNOWN_ID, Vocabulary, frequent_words
from neural.networks.weights import load_weights, save_weights
from neural.settings import TrainingSettings
from neural.training.batches import Arrays, Batches, Example, by_length, to_device
from neural.training.schedule import Schedule
from neural.training.trainer import Trainer

SIZE, DROPOUT, WORD_DROPOUT = 128, 0.2, 0.05
MOST_WORDS, MOST_OUTPUTS, LONGEST = 30_000, 30_000, 120
SEGMENTS_IN_BATCH = {"cpu": 256, "cuda": 2048}
STEPS_BETWEEN_CHECKS = 4


class Design(msgspec.Struct):
    words: Words
    outputs: Words


class Translator:
    def __init__(self, design: Design, device: torch.device) -> None:
        self.device, self.vocabulary = device, Vocabulary(design.words, design.outputs)
        self.output_words = torch.from_numpy(self.vocabulary.rows([design.outputs])[0, :-1]).to(device)
        embedding = Embedding(len(design.words), SIZE, DROPOUT, WORD_DROPOUT)
        self.network = Seq2Seq(embedding, len(design.outputs), SIZE, DROPOUT).to(device).eval()

    @classmethod
    def load(cls, folder: Path, runtime: Runtime) -> "Translator":
        translator = cls(read_json(folder / "design.json", Design), select_device(runtime))
        load_weights(translator.network, folder)
        return translator

    def collate(self, examples: list[Example], length: int) -> Arrays:
        source, target = zip(*examples, strict=True)
        return {
            "source": self.vocabulary.rows(source, length),
            "target": self.vocabulary.rows(target, length),
        }

    def translate(self, segments: Sequence[Words]) -> list[Words]:
        """Greedily. No translation is empty or holds an unknown word."""
        translations: list[Words] = [[] for _ in segments]
        for indices in by_length(segments, SEGMENTS_IN_BATCH[self.device.type]):
            rows = {"source": self.vocabulary.rows([segments[index] for index in indices])}
            for index, ids in zip(
                indices, self._search(to_device(rows, self.device)["source"]).tolist(), strict=True
            ):
                translations[index] = [
                    self.vocabulary.outputs[each] for each in takewhile(END_ID.__ne__, ids)
                ]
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
            if step % STEPS_BETWEEN_CHECKS == 0 and finished.all():
                break
            embedded = network.embedding(self.output_words[chosen[-1]])
        return torch.stack(chosen, 1)


def train_translator(
    source: list[Words], target: list[Words], epochs: int, seed: int, runtime: Runtime, out: Path
) -> dict[str, Any]:
    """Resumes from what `out` holds."""
    pairs = [
        pair for pair in zip(source, target, strict=True) if all(0 < len(side) <= LONGEST for side in pair)
    ]
    outputs = frequent_words((words for _, words in pairs), MOST_OUTPUTS)
    if len(outputs) <= END_ID + 1:
        raise UserError(
            "No word occurs twice in the training triples, which is too little to learn to translate."
        )
    design = Design(
        list(dict.fromkeys(outputs + frequent_words((words for words, _ in pairs), MOST_WORDS))), outputs
    )
    device = select_device(runtime)
    torch.manual_seed(seed)
    translator = Translator(design, device)
    settings = TrainingSettings(epochs=epochs, budget=30, batch_size=64, learning_rate=0.005, evaluations=1)
    schedule = Schedule.plan(settings, [len(words) for _, words in pairs], device)
    batches = Batches(
        lambda index, *_: pairs[index], translator.collate, np.arange(len(pairs)), schedule, seed, device
    )
    trainer = Trainer(translator.network, schedule, seed, out, "translator")
    curve = trainer.train(batches)
    write_json(out / "design.json", design)
    save_weights(translator.network, out)
    trainer.checkpoint.remove()
    return {"pairs": len(pairs), "steps": curve[-1].step, "loss": curve[-1].loss}
