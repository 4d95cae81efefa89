"""Turning a corrector's raw confidences into probabilities, and withholding the edits that do not pay."""

from bisect import bisect_right
from collections.abc import Sequence

import msgspec

from apecore.editing.corrector import Corrector, Segment
from apecore.storage.corpus import Words
from apecore.text.edits import WordEdit


class Calibration(msgspec.Struct, frozen=True):
    """A rising line through (`raw`, `probabilities`). Edits below the raw `threshold` are withheld."""

    raw: tuple[float, ...]
    probabilities: tuple[float, ...]
    threshold: float

    def probability(self, confidence: float) -> float:
        """The chance that an edit with this raw confidence lowers its segment's TER."""
        above = bisect_right(self.raw, confidence)
        if not 0 < above < len(self.raw):
            return self.probabilities[-1 if above else 0]
        share = (confidence - self.raw[above - 1]) / (self.raw[above] - self.raw[above - 1])
        return self.probabilities[above - 1] + share * (
            self.probabilities[above] - self.probabilities[above - 1]
        )

    def keep(self, edits: Sequence[WordEdit], name: str = "") -> list[WordEdit]:
        return [
            WordEdit(start, end, words, group, self.probability(confidence), name, gaps)
            for start, end, words, group, confidence, _, gaps in edits
            if confidence >= self.threshold
        ]


class Calibrated:
    """A corrector whose edits bear its `name`, and whose confidences are probabilities."""

    def __init__(self, corrector: Corrector, calibration: Calibration, name: str) -> None:
        self._corrector, self._calibration, self._name = corrector, calibration, name
        self.needs_source, self.max_words = corrector.needs_source, corrector.max_words

    def propose(self, segments: Sequence[Segment]) -> list[list[WordEdit]]:
        return [self._calibration.keep(edits, self._name) for edits in self._corrector.propose(segments)]

    def alternatives(self, segments: Sequence[Segment], outputs: Sequence[Words]) -> list[list[Words]]:
        nbest = getattr(self._corrector, "alternatives", None)
        return nbest(segments, outputs) if nbest and segments else [[] for _ in segments]
