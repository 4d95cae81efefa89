"""The kind of ensemble member that predicts edit operations: one network, with its vocabulary."""

import math
from collections.abc import Callable, Sequence
from functools import cache
from pathlib import Path
from typing import Self

import msgspec
import numpy as np
import torch

from apecore.settings import Runtime
from apecore.storage.corpus import Words
from apecore.storage.files import read_json
from apecore.text.edits import WordEdit, find_edits, group_edits
from apecore.text.operations import edit_path
from neural.decoding.beam import beam_search
from neural.decoding.frontier import Frontier, carry_out
from neural.decoding.sampling import random_draws, sample
from neural.devices import select_device, within_memory
from neural.networks.batch import Arrays, Example, by_length, to_device
from neural.networks.editor import EditorNetwork
from neural.networks.network import EditNetwork
from neural.networks.paper import ChainedNetwork, ForcedNetwork, GlobalNetwork
from neural.networks.pretrained import PretrainedEditor
from neural.networks.vocabulary import UNKNOWN, Vocabulary
from neural.sampler import DESIGN
from neural.saved_member import SavedMember
from neural.settings import SavedSettings

KIND = "edit-operations"
CELLS_IN_BATCH = {"cpu": 1536, "cuda": 16384}  # Segments times hypotheses.
MAX_SEGMENTS_IN_BATCH = {"cpu": 384, "cuda": 1024}


class Design(msgspec.Struct):
    """All that it takes to rebuild a member, but its weights."""

    settings: SavedSettings
    seed: int
    mirrored: bool  # Whether it reads and edits from right to left.
    reads_source: bool
    words: Words
    mt_words: int  # How many of `words`, from the start, are of the target language.
    outputs: Words
    kind: str = KIND


class EditMember(SavedMember):
    """A `Sampler` around an `EditNetwork`."""

    design: Design
    network: EditNetwork

    def __init__(self, design: Design, runtime: Runtime, encoder: Path = Path()) -> None:
        """With weights from torch's random generator. `encoder` is where a pretrained encoder is, if any."""
        self.design, self.settings = design, design.settings
        self.needs_source, self.max_words = design.reads_source, design.settings.max_words
        self.device, self.threads = select_device(runtime), runtime.threads
        self.vocabulary = Vocabulary(design.words, design.outputs)
        self.output_words = self.vocabulary.output_rows().to(self.device)
        self.network = self._network(encoder).to(self.device).eval()

    @classmethod
    def rebuild(cls, folder: Path, runtime: Runtime) -> Self:
        return cls(read_json(folder / DESIGN, Design), runtime, folder / "encoder")

    def example(self, mt: Words, src: Words, pe: Words) -> Example:
        """The MT and the source as the network reads them, then each operation's kind and word."""
        mt, src = self._inputs(mt, src)
        return (mt, src, *edit_path(mt, self._oriented(pe)))

    def collate(self, examples: Sequence[Example]) -> Arrays:
        """Examples to train on, or just their MT and source."""
        mt, src, *path = zip(*examples, strict=True)
        arrays = {"mt": self.vocabulary.rows(mt), "src": self.vocabulary.rows(src)}
        arrays |= self.network.extra_inputs(mt, src)
        if path:
            arrays["touched"] = self.vocabulary.rows(path[1])
            arrays["kinds"] = np.full(arrays["touched"].shape[:2], -1, np.int8)
            for row, kinds in zip(arrays["kinds"], path[0], strict=True):
                row[: len(kinds)] = kinds
        return arrays

    def samples(self, mt: Sequence[Words], src: Sequence[Words], width: int) -> list[list[Words]]:
        def search(frontier: Frontier, indices: list[int]) -> list[list[Words]]:
            draws = random_draws([mt[index] for index in indices], width, self.design.seed)
            sample(frontier, draws.to(self.device))
            paths = frontier.history.tolist()
            return [self._read(mt[i], src[i], frontier, paths[row]) for row, i in enumerate(indices)]

        return self._in_batches(search, mt, src, width)

    def beam_edits(
        self, mt: Sequence[Words], src: Sequence[Words], width: int, keep_bias: float
    ) -> list[list[WordEdit]]:
        """The edits of each segment's best path. `keep_bias` is added to the logit of KEEP."""

        def search(frontier: Frontier, indices: list[int]) -> list[list[WordEdit]]:
            scores, paths = beam_search(frontier, keep_bias).tolist(), frontier.history[:, :1].tolist()
            return [
                _scored_edits(mt[index], self._read(mt[index], src[index], frontier, best)[0], at_word)
                for index, best, at_word in zip(indices, paths, scores, strict=True)
            ]

        return self._in_batches(search, mt, src, width)

    def _network(self, encoder: Path) -> EditNetwork:
        if self.settings.encoder:
            return PretrainedEditor(self.vocabulary, self.settings, encoder)
        if self.settings.architecture == "chained":
            return ChainedNetwork(self.vocabulary, self.settings, self.design.mt_words)
        networks = {"editor": EditorNetwork, "forced": ForcedNetwork, "global": GlobalNetwork}
        return networks[self.settings.architecture](self.vocabulary, self.settings)

    def _oriented(self, words: Words) -> Words:
        return words[::-1] if self.design.mirrored else words

    def _inputs(self, mt: Words, src: Words) -> tuple[Words, Words]:
        return self._oriented(mt), self._oriented(src if self.needs_source else [])

    def _in_batches[T](
        self,
        search: Callable[[Frontier, list[int]], list[T]],
        mt: Sequence[Words],
        src: Sequence[Words],
        width: int,
    ) -> list[T]:
        """`search` gets a batch's frontier and its segments' indices, and gives a result for each."""

        @torch.inference_mode()
        def decode(indices: list[int]) -> list[T]:
            batch = to_device(self.collate([self._inputs(mt[i], src[i]) for i in indices]), self.device)
            return search(Frontier(self.network, batch, self.output_words, width), indices)

        size = min(MAX_SEGMENTS_IN_BATCH[self.device.type], CELLS_IN_BATCH[self.device.type] // width or 1)
        results: dict[int, T] = {}
        for indices in by_length(mt, size):
            results.update(zip(indices, within_memory(self.threads, decode, indices), strict=True))
        return [results[index] for index in range(len(mt))]

    def _read(self, mt: Words, src: Words, frontier: Frontier, paths: list[list[int]]) -> list[Words]:
        mt, src = self._inputs(mt, src)
        copyable = dict(enumerate(mt)) | dict(enumerate(src, frontier.memory["mt"].shape[1]))
        read = cache(lambda path: self._oriented(carry_out(mt, path, self.design.outputs, copyable)))
        return [read(tuple(path)) for path in paths]


def _scored_edits(mt: Words, output: Words, log_probs: list[float]) -> list[WordEdit]:
    """Confidence is the mean probability of an edit's operations, from `log_probs` at each MT word."""
    edits = []
    for group in group_edits(find_edits(mt, output)):
        if not any(UNKNOWN in edit.words for edit in group):
            total = sum(sum(log_probs[edit.start : edit.end + 1]) for edit in group)
            operations = sum(edit.end - edit.start + len(edit.words) for edit in group)
            edits += [edit._replace(confidence=math.exp(total / operations)) for edit in group]
    return sorted(edits)
