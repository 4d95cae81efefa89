"""The stages that train one pass of a phrase-based system, on either engine, and jack-knife it."""

import shutil
from collections.abc import Callable
from pathlib import Path
from typing import Any

import luigi

from apecore.errors import UserError
from apecore.settings import Runtime
from apecore.storage.corpus import read_words, write_words
from apecore.storage.files import write_json
from moses_wrappers.engine import Engine
from moses_wrappers.external.tools import check_tools
from moses_wrappers.files import DECODER, INPUT, LM, TABLE, TRAIN_E, TRAIN_F, TUNE_E, TUNE_F, write_pairs
from moses_wrappers.jackknife import decode_fold, interleave
from moses_wrappers.settings import PhraseSettings, Side
from tasks.cache.inputs import Given
from tasks.cache.stage import Stage
from tasks.data.preparing import Tokenise

OpenEngine = Callable[[], Engine]


def moses_programs(runtime: Runtime) -> list[Path]:
    return list(check_tools(runtime.moses_root).values()) if runtime.moses_root else []


class PhraseStage(Stage):
    side: Side = luigi.Parameter(default="mt")  # type: ignore[assignment]

    @property
    def label(self) -> str:
        return super().label.replace(" mt", "")

    def of(self, stage: type[PhraseStage], name: str = "") -> Any:
        """The output of another stage of this pass."""
        return stage(self.job, self.side).path(name)

    def engine(self, *names: str) -> Given:
        """An `OpenEngine` that is told the settings with these names, and no other that shapes its output."""
        job, phrase = self.job, self.job.section("phrase")
        chosen = {name: getattr(phrase, name) for name in names}
        settings = PhraseSettings(**chosen, lmplz_memory=phrase.lmplz_memory, scratch=phrase.scratch)

        def open_engine() -> Engine:
            if job.engine == "moses":
                from moses_wrappers.external.moses import MosesEngine

                # Logs hold times and paths, so they cannot be among a stage's outputs.
                logs = Path(job.work_dir, "logs", self.name, self.directory.name)
                return MosesEngine(settings, job.runtime, logs)
            from moses_wrappers.embedded.engine import EmbeddedEngine

            return EmbeddedEngine(settings, job.runtime.threads)

        return Given(open_engine, {"name": job.engine, "moses": moses_programs(job.runtime), **chosen})


class PhraseCorpus(PhraseStage):
    """In `train/` and `tune/`, escaped pairs of what the pass reads and the post-edit."""

    name = "phrase-corpus"

    def inputs(self) -> dict[str, Any]:
        words, side = Tokenise(self.job), "mt" if self.side == "mt" else "src"
        inputs = {f"{split}_e": words.path(f"{split}.pe") for split in ("train", "tune")}
        inputs |= {f"{split}_f": words.path(f"{split}.{side}") for split in ("train", "tune")}
        if self.side == "direct":
            inputs["train_f"] = Jackknife(self.job, "src").path("train.mt")
            inputs["first_pass"] = Tuning(self.job, "src").path("model")
        return inputs

    @staticmethod
    def build(
        out: Path, train_f: Path, train_e: Path, tune_f: Path, tune_e: Path, first_pass: Path | None = None
    ) -> None:
        if not train_f.exists():
            raise UserError("This phrase.system translates the source, and --train has none.")
        tune_input, train, tune = list(read_words(tune_f)), out / "train", out / "tune"
        if first_pass:
            from moses_wrappers.embedded.decoding.decoder import Decoder

            tune_input = Decoder.load(first_pass / DECODER).best(tune_input)
        train.mkdir()
        tune.mkdir()
        shutil.copyfile(train_f, train / INPUT)
        write_pairs(tune_input, read_words(tune_e), tune / TUNE_F, tune / TUNE_E)
        pairs = write_pairs(read_words(train_f), read_words(train_e), train / TRAIN_F, train / TRAIN_E)
        write_json(out / "pairs.json", pairs)


class Alignment(PhraseStage):
    name = "align"
    uses_cores = True

    def inputs(self) -> dict[str, Any]:
        return {"engine": self.engine(), "corpus": self.of(PhraseCorpus, "train")}

    @staticmethod
    def build(out: Path, engine: OpenEngine, corpus: Path) -> None:
        engine().align(corpus, out)


class Symmetrisation(PhraseStage):
    name = "symmetrise"

    def inputs(self) -> dict[str, Any]:
        return {
            "engine": self.engine(),
            "corpus": self.of(PhraseCorpus, "train"),
            "links": self.of(Alignment),
        }

    @staticmethod
    def build(out: Path, engine: OpenEngine, corpus: Path, links: Path) -> None:
        engine().symmetrise(corpus, links, out)


class PhraseTable(PhraseStage):
    name = "phrase-table"
    uses_cores = True

    def inputs(self) -> dict[str, Any]:
        engine = self.engine("max_length", "min_support")
        return {"engine": engine, "corpus": self.of(PhraseCorpus, "train"), "links": self.of(Symmetrisation)}

    @staticmethod
    def build(out: Path, engine: OpenEngine, corpus: Path, links: Path) -> dict[str, Any]:
        return engine().phrase_table(corpus, links, out)


class LanguageModel(PhraseStage):
    name = "phrase-lm"

    def inputs(self) -> dict[str, Any]:
        return {"engine": self.engine("lm_order"), "corpus": self.of(PhraseCorpus, "train")}

    @staticmethod
    def build(out: Path, engine: OpenEngine, corpus: Path) -> None:
        engine().language_model(corpus, out)


class Tuning(PhraseStage):
    """`model/`, a whole pass that is ready for either decoder, and its `scores.json` on the tuning set."""

    name = "phrase-tuning"
    uses_cores = True

    def inputs(self) -> dict[str, Any]:
        return {
            "engine": self.engine("distortion_limit", "metric", "beam_size", "beam_width"),
            "metric": self.job.section("phrase").metric,
            "corpus": self.of(PhraseCorpus, "tune"),
            "table": self.of(PhraseTable, TABLE),
            "lm": self.of(LanguageModel, LM),
        }

    @staticmethod
    def build(out: Path, engine: OpenEngine, metric: str, corpus: Path, table: Path, lm: Path) -> None:
        from apecore.metrics.ter import corpus_ter
        from moses_wrappers.embedded.decoding.decoder import Decoder
        from moses_wrappers.files import read_tuning_set
        from moses_wrappers.objective import scores

        (model := out / "model").mkdir()
        shutil.copyfile(table, model / TABLE)
        shutil.copyfile(lm, model / LM)
        engine().tune(corpus, model)
        inputs, references = read_tuning_set(corpus)
        tuned = scores(Decoder.load(model / DECODER).best(inputs), references, metric)
        write_json(out / "scores.json", {"input_ter": round(corpus_ter(inputs, references), 3), **tuned})


class Fold(PhraseStage):
    name = "phrase-fold"
    uses_cores = True
    fold: int = luigi.IntParameter()  # type: ignore[assignment]

    def inputs(self) -> dict[str, Any]:
        return {
            "engine": self.engine("max_length", "min_support", "lm_order", "beam_size", "beam_width"),
            "corpus": self.of(PhraseCorpus, "train"),
            "aligned": self.of(Symmetrisation),
            "model": self.of(Tuning, "model"),
            "fold": self.fold,
            "folds": self.job.section("phrase").folds,
        }

    @staticmethod
    def build(out: Path, engine: OpenEngine, **arguments: Any) -> None:
        write_words(out / "output", decode_fold(engine(), scratch=out, **arguments))


class Jackknife(PhraseStage):
    """`train.mt`: the pass's output for each training segment, from a model that has not seen it."""

    name = "phrase-jackknife"

    def inputs(self) -> dict[str, Any]:
        folds = [Fold(self.job, self.side, fold) for fold in range(self.job.section("phrase").folds)]
        return {"corpus": self.of(PhraseCorpus, "train"), "folds": [fold.path("output") for fold in folds]}

    @staticmethod
    def build(out: Path, corpus: Path, folds: list[Path]) -> None:
        write_words(out / "train.mt", interleave(corpus, folds))
