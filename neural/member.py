"""One trained network with its vocabulary: a member of an ensemble, or the whole model."""

import math
from collections.abc import Iterator, Sequence
from functools import cache
from pathlib import Path

import msgspec
import numpy as np
import torch

from apecore.storage.corpus import Words
from apecore.storage.files import read_json, write_json
from apecore.text.edits import WordEdit, find_edits, group_edits
from apecore.text.operations import edit_path
from neural.decoding.beam import beam_search
from neural.decoding.frontier import Choices, Frontier
from neural.decoding.sampling import random_draws, sample
from neural.networks.editor import EditorNetwork
from neural.networks.network import EditNetwork
from neural.networks.paper import ChainedNetwork, ForcedNetwork, GlobalNetwork
from neural.networks.vocabulary import UNKNOWN, Vocabulary
from neural.networks.weights import load_weights, save_weights
from neural.settings import MemberSettings
from neural.training.batches import Arrays, Example, by_length, to_device

CELLS_IN_BATCH = {"cpu": 1536, "cuda": 16384}  # Segments times hypotheses.
MOST_SEGMENTS_IN_BATCH = {"cpu": 384, "cuda": 1024}


class Design(msgspec.Struct):
    """All that it takes to rebuild a member, but its weights."""

    settings: MemberSettings
    seed: int
    mirrored: bool  # Whether it reads and edits from right to left.
    reads_source: bool
    words: Words
    mt_words: int  # How many of `words`, from the start, are of the target language.
    outputs: Words


class Member:
    def __init__(self, design: Design, device: torch.device, encoder: str = "") -> None:
        """`encoder` is where to find the pretrained encoder, if there is one."""
        self.design, self.device = design, device
        self.vocabulary = Vocabulary(design.words, design.outputs)
        self.output_words = torch.from_numpy(self.vocabulary.rows([design.outputs])[0, :-1]).to(device)
        torch.manual_seed(design.seed)
        self.network = self._network(encoder).to(device).eval()

    @classmethod
    def load(cls, folder: Path, device: torch.device) -> "Member":
        member = cls(read_json(folder / "design.json", Design), device, str(folder / "encoder"))
        load_weights(member.network, folder)
        return member

    def save(self, folder: Path) -> None:
        folder.mkdir(exist_ok=True)
        write_json(folder / "design.json", self.design)
        save_weights(self.network, folder)
        if self.design.settings.encoder:
            self.network.save_encoder(folder / "encoder")  # type: ignore[operator]

    def example(self, mt: Words, src: Words, pe: Words) -> Example:
        mt, src, pe = map(self._oriented, (mt, src if self.design.reads_source else [], pe))
        return (mt, src, *edit_path(mt, pe))

    def collate(self, examples: list[Example], length: int = 0) -> Arrays:
        """Examples to train on, or just their MT and source."""
        mt, src, *path = zip(*examples, strict=True)
        arrays = {"mt": self.vocabulary.rows(mt, length), "src": self.vocabulary.rows(src, length)}
        arrays |= self.network.extra_inputs(mt, src, length)
        if path:
            arrays["touched"] = self.vocabulary.rows(path[1], length)
            arrays["kinds"] = np.full(arrays["touched"].shape[:2], -1, np.int8)
            for row, kinds in zip(arrays["kinds"], path[0], strict=True):
                row[: len(kinds)] = kinds
        return arrays

    @torch.inference_mode()
    def samples(
        self, mt: Sequence[Words], src: Sequence[Words], width: int, keep_bias: float
    ) -> list[list[Words]]:
        drawn: list[list[Words]] = [[] for _ in mt]
        for indices, frontier in self._frontiers(mt, src, width):
            draws = random_draws([mt[index] for index in indices], width, self.design.seed)
            sample(frontier, draws.to(self.device), keep_bias)
            for index, paths in zip(indices, frontier.paths(), strict=True):
                drawn[index] = self._read(mt[index], src[index], frontier, paths)
        return drawn

    @torch.inference_mode()
    def best_edits(
        self, mt: Sequence[Words], src: Sequence[Words], width: int, keep_bias: float
    ) -> list[list[WordEdit]]:
        """By beam search. Confidence is the mean probability of an edit's operations."""
        proposals: list[list[WordEdit]] = [[] for _ in mt]
        for indices, frontier in self._frontiers(mt, src, width):
            scores = beam_search(frontier, keep_bias).tolist()
            for index, paths, at_word in zip(indices, frontier.paths(), scores, strict=True):
                edits = find_edits(mt[index], self._read(mt[index], src[index], frontier, paths[:1])[0])
                for group in group_edits(edits):
                    if not any(UNKNOWN in edit.words for edit in group):
                        total = sum(sum(at_word[edit.start : edit.end + 1]) for edit in group)
                        confidence = math.exp(
                            total / sum(edit.end - edit.start + len(edit.words) for edit in group)
                        )
                        proposals[index] += [edit._replace(confidence=confidence) for edit in group]
                proposals[index].sort()
        return proposals

    def _network(self, encoder: str) -> EditNetwork:
        settings = self.design.settings
        if settings.encoder:
            from neural.networks.pretrained import PretrainedEditor

            return PretrainedEditor(self.vocabulary, settings, encoder)
        if settings.architecture == "chained":
            return ChainedNetwork(self.vocabulary, settings, self.design.mt_words)
        kinds = {"editor": EditorNetwork, "forced": ForcedNetwork, "global": GlobalNetwork}
        return kinds[settings.architecture](self.vocabulary, settings)

    def _oriented(self, words: Words) -> Words:
        return words[::-1] if self.design.mirrored else words

    def _frontiers(
        self, mt: Sequence[Words], src: Sequence[Words], width: int
    ) -> Iterator[tuple[list[int], Frontier]]:
        size = min(
            MOST_SEGMENTS_IN_BATCH[self.device.type], max(1, CELLS_IN_BATCH[self.device.type] // width)
        )
        for indices in by_length(mt, size):
            arrays = self.collate(
                [(self._oriented(mt[index]), self._oriented(src[index])) for index in indices]
            )
            yield indices, Frontier(self.network, to_device(arrays, self.device), self.output_words, width)

    def _read(self, mt: Words, src: Words, frontier: Frontier, paths: np.ndarray) -> list[Words]:
        mt = self._oriented(mt)
        copyable = dict(enumerate(mt)) | dict(enumerate(self._oriented(src), frontier.memory["mt"].shape[1]))
        choices = Choices(self.design.outputs, copyable)
        read = cache(lambda path: self._oriented(choices.read(mt, path)))
        return [read(tuple(path)) for path in paths.tolist()]
