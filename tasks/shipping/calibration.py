"""Finding, on the tuning half of dev, how far a trained stage's edits can be trusted."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any, ClassVar

import luigi

from apecore.editing.loading import Link, load_stage
from apecore.storage.corpus import Corpus, write_words
from apecore.storage.files import write_json
from apecore.text.edits import apply_edits
from tasks.cache.stage import Stage
from tasks.data.preparing import Tokenise


class Calibrate(Stage):
    """`calibration.json`. A subclass requires the trained system, then the stage that holds its `tune`."""

    name = "calibrate"
    stage: ClassVar[str]
    mode: str = luigi.Parameter(default="best")  # type: ignore[assignment]

    @property
    def label(self) -> str:
        return f"{self.name} {self.stage}" + ("" if self.mode == "best" else f" ({self.mode})")

    @property
    def link(self) -> Link:
        weights = self.requires()[0].directory / "model"
        return Link(self.stage, self.mode, weights, self.directory / "calibration.json")

    def reads(self, upstream: Stage, output: str) -> bool:
        return output.startswith(("model/", "tune."))

    def settings(self) -> dict[str, Any]:
        return {"stage": self.stage, "mode": self.mode}

    def build(self, out: Path) -> dict[str, Any]:
        from apecore.editing.corrector import make_segments, proposals
        from apecore.evaluation.calibrate import calibrate
        from apecore.text.tokens import Tokenizers

        tune = Corpus.load(self.requires()[1].directory / "tune")
        corrector = load_stage(self.stage, self.mode, self.link.weights, self.job.runtime)
        src = [" ".join(words) for words in tune.src or []]
        segments = make_segments(Tokenizers.of(None, None, True), list(map(" ".join, tune.mt)), src)
        proposed = proposals(corrector, segments)
        calibration = calibrate(proposed, tune)
        write_json(out / "calibration.json", calibration)
        if self.stage == "phrase":
            # What the neural stage would be given, were it chained.
            edits = map(calibration.keep, proposed)
            write_words(out / "output.mt", map(apply_edits, tune.mt, edits))
        return {"segments": len(tune)}


class CalibratePhrase(Calibrate):
    stage = "phrase"

    def requires(self) -> Sequence[Stage]:
        from tasks.phrase.system import PhraseSystem

        return [PhraseSystem(self.job), Tokenise(self.job)]
