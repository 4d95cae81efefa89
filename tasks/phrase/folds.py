"""Jack-knifing: a system's output on its own training data, as if that were new."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import luigi

from apecore.storage.corpus import write_words
from moses_wrappers.files import INI, INPUT, TRAIN_E, TRAIN_F
from moses_wrappers.jackknife import decode_fold, interleave
from tasks.cache.stage import Stage
from tasks.phrase.training import PhraseStage, Symmetrisation, Tuning


class Fold(PhraseStage):
    fold: int = luigi.IntParameter()  # type: ignore[assignment]

    name = "phrase-fold"
    uses_cores = True
    phrase_settings = ("folds", "max_length", "min_support", "lm_order", "beam_size", "beam_width")
    corpus_files = (TRAIN_F, TRAIN_E, INPUT)

    def requires(self) -> Sequence[Stage]:
        return [self.corpus, Symmetrisation(self.job, self.side), Tuning(self.job, self.side)]

    def settings(self) -> dict[str, Any]:
        return super().settings() | {"fold": self.fold}

    def reads(self, upstream: Stage, output: str) -> bool:
        return output == INI if isinstance(upstream, Tuning) else super().reads(upstream, output)

    def build(self, out: Path) -> dict[str, Any]:
        corpus, aligned, model = (stage.directory for stage in self.requires())
        folds = self.job.recipe.phrase.folds
        outputs = decode_fold(self.engine(), corpus, aligned, model, self.fold, folds, out)
        write_words(out / "output", outputs)
        return {"segments": len(outputs)}


class Jackknife(PhraseStage):
    name = "phrase-jackknife"
    corpus_files = (INPUT,)

    def requires(self) -> Sequence[Stage]:
        return [
            self.corpus,
            *(Fold(self.job, self.side, fold) for fold in range(self.job.recipe.phrase.folds)),
        ]

    def build(self, out: Path) -> dict[str, Any]:
        corpus, *folds = (stage.directory for stage in self.requires())
        write_words(out / "train.mt", interleave(corpus, [fold / "output" for fold in folds]))
        return {}
