"""Trained members, decoded together, as a corrector."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import chain
from pathlib import Path

import msgspec

from apecore.editing.corrector import Segment
from apecore.metrics.ter import corpus_ter
from apecore.settings import Runtime
from apecore.storage.corpus import Corpus, Words
from apecore.storage.files import read_json
from apecore.text.edits import WordEdit, apply_edits
from neural.decoding.mbr import consensus_edits
from neural.devices import select_device
from neural.member import Member

DECODING = "decoding.json"
SEGMENTS_AT_ONCE = 2000  # Bounds the memory that samples take.


class Decoding(msgspec.Struct, frozen=True):
    """The settings of one mode."""

    members: int
    width: int
    keep_bias: float = 0.0


@dataclass(frozen=True)
class NeuralCorrector:
    members: list[Member]
    decoding: Decoding

    @property
    def needs_source(self) -> bool:
        return self.members[0].design.reads_source

    @property
    def max_words(self) -> int:
        return self.members[0].design.settings.max_words

    def propose(self, segments: Sequence[Segment]) -> list[list[WordEdit]]:
        sources = [segment.source_words for segment in segments] if self.needs_source else None
        return self.edits([segment.words for segment in segments], sources)

    def edits(self, mt: Sequence[Words], src: Sequence[Words] | None) -> list[list[WordEdit]]:
        sources = src if src is not None and self.needs_source else [[] for _ in mt]
        fitting = [
            index
            for index, words in enumerate(mt)
            if words and max(len(words), len(sources[index])) <= self.max_words
        ]
        proposals: list[list[WordEdit]] = [[] for _ in mt]
        for start in range(0, len(fitting), SEGMENTS_AT_ONCE):
            indices = fitting[start : start + SEGMENTS_AT_ONCE]
            decoded = self._decode([mt[index] for index in indices], [sources[index] for index in indices])
            for index, edits in zip(indices, decoded, strict=True):
                proposals[index] = edits
        return proposals

    def ter(self, corpus: Corpus) -> float:
        return corpus_ter(list(map(apply_edits, corpus.mt, self.edits(corpus.mt, corpus.src))), corpus.pe)

    def _decode(self, mt: list[Words], src: list[Words]) -> list[list[WordEdit]]:
        width, keep_bias = self.decoding.width, self.decoding.keep_bias
        if self.members[0].design.settings.search == "beam":
            return self.members[0].best_edits(mt, src, width, keep_bias)
        drawn = [member.samples(mt, src, width, keep_bias) for member in self.members]
        return [
            consensus_edits(words, list(chain(*samples))) for words, *samples in zip(mt, *drawn, strict=True)
        ]


def member_folder(model_dir: Path, number: int) -> Path:
    return model_dir / f"member-{number}"


def load_members(model_dir: Path, count: int, runtime: Runtime) -> list[Member]:
    device = select_device(runtime)
    return [Member.load(member_folder(model_dir, number), device) for number in range(1, count + 1)]


def load(model_dir: Path, runtime: Runtime, mode: str = "best") -> NeuralCorrector:
    decoding = read_json(model_dir / DECODING, dict[str, Decoding])[mode]
    return NeuralCorrector(load_members(model_dir, decoding.members, runtime), decoding)
