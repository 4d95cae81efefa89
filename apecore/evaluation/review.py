"""What the judge makes of each system's output on some held-out segments."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

from apecore.editing.corrector import make_segments
from apecore.editing.judge.judge import Judge
from apecore.storage.corpus import Triple
from apecore.text.tokens import Tokenizers


class Review(NamedTuple):
    sources: Sequence[str | None] = ()
    faults: Mapping[str, Mapping[int, list[str]]] = {}  # By system, and by each segment that has any.
    refused: Mapping[str, dict[str, int]] = {}  # By system, and by reason.

    def segments_with(self, system: str, fault: str) -> int:
        return sum(fault in found for found in self.faults.get(system, {}).values())


def review(
    judge: Judge,
    text: Tokenizers,
    triples: list[Triple],
    outputs: Mapping[str, Sequence[str]],
    refused: Mapping[str, dict[str, int]],
) -> Review:
    sources = [triple.src for triple in triples]
    segments = make_segments(text, [triple.mt or "" for triple in triples], sources)
    faults = {
        name: {
            index: list(dict.fromkeys(judge.faults(segment, text.target.words(new))))
            for index, (segment, new) in enumerate(zip(segments, texts, strict=True))
            if new != segment.mt
        }
        for name, texts in outputs.items()
    }
    return Review(sources, faults, refused)
