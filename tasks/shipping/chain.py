"""Whether the neural stage edits the phrase stage's output or the MT, and so what it learns from."""

import shutil
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from apecore.progress import log
from apecore.storage.corpus import read_words
from tasks.cache.stage import Stage
from tasks.data.preparing import Tokenise
from tasks.shipping.calibration import CalibratePhrase

# Below this, the phrase stage's mistakes cost the neural stage more than its fixes save.
MIN_ERRORS_REMOVED = 0.05


class DecideChain(Stage):
    name = "chain"

    def requires(self) -> Sequence[Stage]:
        return [Tokenise(self.job), CalibratePhrase(self.job)]

    def reads(self, upstream: Stage, output: str) -> bool:
        return output in ("tune.mt", "tune.pe", "output.mt")

    def build(self, out: Path) -> dict[str, Any]:
        from apecore.metrics.ter import corpus_ter

        tokenised, phrase = (stage.directory for stage in self.requires())
        pe = list(read_words(tokenised / "tune.pe"))
        before = corpus_ter(list(read_words(tokenised / "tune.mt")), pe)
        after = corpus_ter(list(read_words(phrase / "output.mt")), pe)
        chained = after < before * (1 - MIN_ERRORS_REMOVED)
        edited = "its output" if chained else "the MT itself"
        log.info(
            "chain: the phrase stage takes TER from %.2f to %.2f, so the neural stage edits %s",
            before,
            after,
            edited,
        )
        return {"chained": chained, "mt_ter": round(before, 2), "phrase_ter": round(after, 2)}


class NeuralData(Stage):
    """The `Corpus` prefixes `train` and `tune`, whose MT side is what the neural stage will be given."""

    name = "neural-data"

    @property
    def chained(self) -> bool:
        return "phrase" in self.job.stages and DecideChain(self.job).manifest.counts["chained"]

    def requires(self) -> Sequence[Stage]:
        return [Tokenise(self.job), *([DecideChain(self.job)] if "phrase" in self.job.stages else [])]

    def requires_later(self) -> Sequence[Stage]:
        if not self.chained:
            return []
        from tasks.phrase.system import JackknifedOutput

        return [JackknifedOutput(self.job), CalibratePhrase(self.job)]

    def reads(self, upstream: Stage, output: str) -> bool:
        return output.startswith(("train.", "tune.", "output."))

    def build(self, out: Path) -> dict[str, Any]:
        tokenised = Tokenise(self.job)
        names = [name for name in tokenised.manifest.outputs if self.reads(tokenised, name)]
        files = {name: tokenised.directory / name for name in names}
        if self.chained:
            jackknifed, calibrated = (stage.directory for stage in self.requires_later())
            files |= {"train.mt": jackknifed / "train.mt", "tune.mt": calibrated / "output.mt"}
        for name, path in files.items():
            shutil.copyfile(path, out / name)
        return {**tokenised.manifest.counts, "chained": self.chained}
