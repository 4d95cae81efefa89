"""The stages that train one phrase-based system, on either engine."""

import shutil
from collections.abc import Sequence
from pathlib import Path
from typing import Any, ClassVar

import luigi

from apecore.errors import UserError
from apecore.storage.corpus import read_words
from moses_wrappers.engine import Engine
from moses_wrappers.files import DECODER, INPUT, LM, TABLE, TRAIN_E, TRAIN_F, TUNE_E, TUNE_F, write_pairs
from moses_wrappers.settings import Side
from tasks.cache.stage import Stage
from tasks.data.preparing import Tokenise


class PhraseStage(Stage):
    side: Side = luigi.Parameter(default="mt")  # type: ignore[assignment]

    phrase_settings: ClassVar[tuple[str, ...]] = ()
    corpus_files: ClassVar[tuple[str, ...]] = (TRAIN_F, TRAIN_E)

    @property
    def label(self) -> str:
        return super().label.replace(" mt", "")

    @property
    def corpus(self) -> "PhraseCorpus":
        return PhraseCorpus(self.job, self.side)

    def settings(self) -> dict[str, Any]:
        phrase = self.job.recipe.phrase
        return {"engine": self.job.engine} | {name: getattr(phrase, name) for name in self.phrase_settings}

    def reads(self, upstream: Stage, output: str) -> bool:
        return output in self.corpus_files or not isinstance(upstream, PhraseCorpus)

    def engine(self) -> Engine:
        settings, runtime = self.job.recipe.phrase, self.job.runtime
        if self.job.engine == "moses":
            from moses_wrappers.external.moses import MosesEngine

            # Logs hold times and paths, so they cannot be among a stage's outputs.
            return MosesEngine(
                settings, runtime, Path(self.job.work_dir, "logs", self.name, self.directory.name)
            )
        from moses_wrappers.embedded.engine import EmbeddedEngine

        return EmbeddedEngine(settings, runtime.threads)


class PhraseCorpus(PhraseStage):
    """Escaped pairs of what the system reads and the post-edit."""

    name = "phrase-corpus"

    def requires(self) -> Sequence[Stage]:
        if self.side != "direct":
            return [Tokenise(self.job)]
        from tasks.phrase.folds import Jackknife

        return [Tokenise(self.job), Tuning(self.job, "src"), Jackknife(self.job, "src")]

    def settings(self) -> dict[str, Any]:
        return {}

    def reads(self, upstream: Stage, output: str) -> bool:
        return not isinstance(upstream, Tokenise) or output.endswith(
            (".pe", ".mt" if self.side == "mt" else ".src")
        )

    def build(self, out: Path) -> dict[str, Any]:
        words, *first_link = (stage.directory for stage in self.requires())
        side = "mt" if self.side == "mt" else "src"
        train, tune = words / f"train.{side}", words / f"tune.{side}"
        if not train.exists():
            system = self.job.recipe.phrase.system
            raise UserError(f"phrase.system={system} translates the source, and {self.job.train} has none.")
        tune_input = list(read_words(tune))
        if first_link:
            from moses_wrappers.embedded.decoding.decoder import Decoder

            train, tune_input = (
                first_link[1] / "train.mt",
                Decoder.load(first_link[0] / DECODER).best(tune_input),
            )
        shutil.copyfile(train, out / INPUT)
        return {
            "train": write_pairs(
                read_words(train), read_words(words / "train.pe"), out / TRAIN_F, out / TRAIN_E
            ),
            "tune": write_pairs(tune_input, read_words(words / "tune.pe"), out / TUNE_F, out / TUNE_E),
        }


class Alignment(PhraseStage):
    name = "align"
    uses_cores = True

    def requires(self) -> Sequence[Stage]:
        return [self.corpus]

    def build(self, out: Path) -> dict[str, Any]:
        self.engine().align(self.corpus.directory, out)
        return {}


class Symmetrisation(PhraseStage):
    name = "symmetrise"

    def requires(self) -> Sequence[Stage]:
        return [self.corpus, Alignment(self.job, self.side)]

    def build(self, out: Path) -> dict[str, Any]:
        corpus, alignments = (stage.directory for stage in self.requires())
        self.engine().symmetrise(corpus, alignments, out)
        return {}


class PhraseTable(PhraseStage):
    name = "phrase-table"
    uses_cores = True
    phrase_settings = ("max_length", "min_support")

    def requires(self) -> Sequence[Stage]:
        return [self.corpus, Symmetrisation(self.job, self.side)]

    def build(self, out: Path) -> dict[str, Any]:
        corpus, aligned = (stage.directory for stage in self.requires())
        return self.engine().phrase_table(corpus, aligned, out)


class LanguageModel(PhraseStage):
    name = "phrase-lm"
    phrase_settings = ("lm_order",)
    corpus_files = (TRAIN_E,)

    def requires(self) -> Sequence[Stage]:
        return [self.corpus]

    def build(self, out: Path) -> dict[str, Any]:
        self.engine().language_model(self.corpus.directory, out)
        return {}


class Tuning(PhraseStage):
    """A whole system, ready for either decoder. Its counts are its scores on the tuning set."""

    name = "phrase-tuning"
    uses_cores = True
    phrase_settings = ("distortion_limit", "metric", "beam_size", "beam_width")
    corpus_files = (TUNE_F, TUNE_E)

    def requires(self) -> Sequence[Stage]:
        return [self.corpus, PhraseTable(self.job, self.side), LanguageModel(self.job, self.side)]

    def build(self, out: Path) -> dict[str, Any]:
        from apecore.metrics.ter import corpus_ter
        from moses_wrappers.embedded.decoding.decoder import Decoder
        from moses_wrappers.files import read_tuning_set
        from moses_wrappers.objective import scores

        corpus, table, language_model = (stage.directory for stage in self.requires())
        shutil.copyfile(table / TABLE, out / TABLE)
        shutil.copyfile(language_model / LM, out / LM)
        self.engine().tune(corpus, out)
        inputs, references = read_tuning_set(corpus)
        tuned = scores(Decoder.load(out / DECODER).best(inputs), references, self.job.recipe.phrase.metric)
        return {"input_ter": round(corpus_ter(inputs, references), 3), **tuned}
