"""The kind of ensemble member that writes the whole post-edit: a fine-tuned translator, with its pieces."""

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any, NamedTuple, Self

import msgspec
import numpy as np
import torch

from apecore.settings import Runtime
from apecore.storage.corpus import Words
from apecore.storage.files import read_json
from neural.decoding.sampling import segment_generator
from neural.devices import isolated, select_device, within_memory
from neural.hugging_face import load_pretrained, save_pretrained
from neural.networks.batch import Arrays, Example, to_device
from neural.sampler import DESIGN
from neural.saved_member import SavedMember
from neural.translator.network import TranslatorNetwork
from neural.translator.pieces import Loans, Pieces
from neural.translator.prompts import Prompt

KIND = "translator"
FOLDER = "pretrained"
MAX_PIECES = 512  # That it reads or writes. No family has positions for fewer.
NUMBERS_IN_BATCH = 1_000_000_000  # Of keys and values, if all samples differ.
MAX_SEGMENTS_IN_BATCH = {"cpu": 256, "cuda": 512}


class Design(msgspec.Struct):
    """All that it takes to rebuild a member, but its weights and its tokeniser."""

    origin: str  # What was fine-tuned: `name@commit` on the hub, or a folder.
    seed: int
    max_words: int
    reads_source: bool
    prompt: Prompt
    loans: Loans
    outputs: list[int]
    kind: str = KIND


class Question(NamedTuple):
    """A segment to sample."""

    number: int
    example: Example
    stand_ins: dict[int, str]
    steps: int


class Translator(SavedMember):
    """A `Sampler` around a `TranslatorNetwork`."""

    design: Design
    network: TranslatorNetwork

    def __init__(self, design: Design, tokenizer: Any, pretrained: Any, runtime: Runtime) -> None:
        self.design, self.tokenizer = design, tokenizer
        self.needs_source, self.max_words = design.reads_source, design.max_words
        self.device, self.threads = select_device(runtime), runtime.threads
        self.pieces = Pieces(tokenizer, design.loans)
        self.network = TranslatorNetwork(pretrained, design.outputs).to(self.device).eval()
        self.frozen: TranslatorNetwork | None = None  # Made once if loaded. In training, the weights change.

    @classmethod
    def rebuild(cls, folder: Path, runtime: Runtime) -> Self:
        parts = load_pretrained(folder / FOLDER, "AutoModelForSeq2SeqLM", use_safetensors=True)
        return cls(read_json(folder / DESIGN, Design), *parts, runtime)

    def restore(self, folder: Path) -> None:
        from neural.translator.inference import for_inference  # It needs the extra.

        super().restore(folder)
        self.frozen = for_inference(self.network)

    def save(self, folder: Path) -> None:
        super().save(folder)
        save_pretrained(self.tokenizer, self.network.pretrained, folder / FOLDER)

    def example(self, mt: Words, src: Words, *pe: Words) -> tuple[Example, dict[int, str]] | None:
        """The pieces of the source, the MT and any post-edit, and their stand-ins, if it can read them."""
        cut, prompt = self.pieces.cut(src if self.needs_source else [], mt, *pe), self.design.prompt
        if not cut:
            return None
        read = sum(map(len, (prompt.before, prompt.between, prompt.after, *cut.sides[:2])))
        fits = max(read, len(prompt.start) + len(cut.sides[-1])) <= MAX_PIECES
        return (tuple(cut.sides), cut.stand_ins) if fits else None

    def collate(self, examples: Sequence[Example]) -> Arrays:
        prompt, pad = self.design.prompt, self.tokenizer.pad_token_id

        def frame(before: Any, src: Any, between: Any, mt: Any, after: Any) -> list[int]:
            return [*before, *src, *between, *mt, *after]

        before, between, after = ([-1] * len(part) for part in (prompt.before, prompt.between, prompt.after))
        sides = [example[:2] for example in examples]
        inputs = _padded([frame(prompt.before, src, prompt.between, mt, prompt.after) for src, mt in sides])
        arrays = {
            "inputs": np.where(inputs < 0, pad, inputs),
            "present": inputs >= 0,
            "copyable": _padded([frame(before, src, between, mt, after) for src, mt in sides]),
            "is_mt": _padded([frame(before, [-1] * len(src), between, mt, after) for src, mt in sides]) >= 0,
        }
        if len(examples[0]) > 2:
            previous = _padded([[*prompt.start, *pe] for _, _, pe in examples])
            arrays["previous"] = np.where(previous < 0, pad, previous)
            forced = [-1] * (len(prompt.start) - 1)
            arrays["next"] = _padded([[*forced, *pe, prompt.end] for _, _, pe in examples])
        return arrays

    def samples(
        self, mt: Sequence[Words], src: Sequence[Words], width: int, narrow: bool = False
    ) -> list[list[Words]]:
        """A `narrow` search follows only strong rivals of the best piece, so it is nearly greedy."""
        from neural.translator.inference import for_inference
        from neural.translator.tree import NARROW, WIDE, sample_tree

        @torch.inference_mode()
        def search(questions: list[Question]) -> list[list[Words]]:
            batch = to_device(self.collate([question.example for question in questions]), self.device)
            generators = (segment_generator(mt[question.number], self.design.seed) for question in questions)
            draws = [
                rng.uniform(0.001, 0.999, (question.steps, width))
                for rng, question in zip(generators, questions, strict=True)
            ]
            ended = sample_tree(network, batch, self.design.prompt, draws, NARROW if narrow else WIDE)
            found = []
            for question, ids in zip(questions, ended, strict=True):
                words = {each: self.pieces.join(each, question.stand_ins) for each in set(ids)}
                found.append([words[each] for each in ids])
            return found

        network = self.frozen or isolated(self.threads, for_inference, self.network)
        drawn: list[list[Words]] = [[] for _ in mt]
        for batch in self._batches(mt, src, width):
            for question, found in zip(batch, within_memory(self.threads, search, batch), strict=True):
                drawn[question.number] = found
        # A sample that it cannot read or finish is a vote to leave the segment alone.
        return [found + [words] * (width - len(found)) for found, words in zip(drawn, mt, strict=True)]

    def _batches(self, mt: Sequence[Words], src: Sequence[Words], width: int) -> Iterator[list[Question]]:
        """Of the segments that it can read, by length."""
        questions, config = [], self.network.pretrained.config
        for number, found in enumerate(map(self.example, mt, src, strict=True)):
            if found:
                steps = min(3 * max(map(len, found[0])) // 2 + 8, MAX_PIECES - len(self.design.prompt.start))
                questions.append(Question(number, *found, steps))
        questions.sort(key=lambda question: sum(map(len, question.example)))
        layers = getattr(config, "num_decoder_layers", None) or config.decoder_layers
        while questions:
            slots = sum(map(len, questions[-1].example)) + questions[-1].steps * width
            size = NUMBERS_IN_BATCH // (2 * layers * config.d_model * slots) or 1
            size = min(size, MAX_SEGMENTS_IN_BATCH[self.device.type])
            yield questions[-size:]
            del questions[-size:]


def _padded(rows: list[list[int]]) -> np.ndarray:
    length = max(map(len, rows))
    return np.array([row + [-1] * (length - len(row)) for row in rows])
