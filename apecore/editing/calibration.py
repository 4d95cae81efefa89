"""Turning a corrector's raw confidences into probabilities, and withholding the edits that do not pay."""

from bisect import bisect_right
from collections.abc import Sequence
from dataclasses import dataclass

import msgspec

from apecore.editing.corrector import Corrector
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


@dataclass(frozen=True)
class Calibrated:
    corrector: Corrector
    calibration: Calibration

    @property
    def needs_source(self) -> bool:
        return self.corrector.needs_source

    @property
    def max_words(self) -> int:
        return self.corrector.max_words

    def propose(self, mt: Sequence[Words], src: Sequence[Words] | None) -> list[list[WordEdit]]:
        threshold, probability = self.calibration.threshold, self.calibration.probability
        return [
            [
                WordEdit(start, end, words, group, probability(confidence), stage)
                for start, end, words, group, confidence, stage in edits
                if confidence >= threshold
            ]
            for edits in self.corrector.propose(mt, src)
        ]
