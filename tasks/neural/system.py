"""The neural corrector: its members are trained apart, then their decoding is tuned together."""

import shutil
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import luigi
from msgspec.structs import asdict, replace

from apecore import formats
from apecore.errors import UserError
from apecore.settings import Runtime
from apecore.storage.corpus import Corpus
from apecore.storage.files import write_json
from neural.downloads import files
from neural.settings import NEURAL_LIBRARIES, NONE, NeuralSettings
from neural.translator.choice import choose
from tasks.cache.inputs import Given, Output
from tasks.cache.stage import LIBRARIES, Stage
from tasks.job import Job
from tasks.shipping.calibration import Sides, chain_decisions, training_words
from tasks.synthetic.triples import SyntheticWords


def settle(job: Job) -> NeuralSettings:
    settings = job.section("neural")
    return replace(settings, translator=choose(settings.translator, job.source_lang, job.target_lang))


def check(job: Job) -> None:
    if job.section("neural").architecture == "chained":
        for spec in filter(None, (job.train, job.dev, job.test)):
            for dataset in formats.specs.datasets(spec):
                if formats.is_plain(dataset.pe) and dataset.src is None:
                    raise UserError(
                        f"This recipe needs the source, but there is no .src beside {dataset.pe}."
                    )


class _NeuralStage(Stage):
    uses_cores = uses_gpu = True
    libraries = (*LIBRARIES, *NEURAL_LIBRARIES)

    def waits_for(self) -> Sequence[Stage]:
        return chain_decisions(self.job, "neural")


class _Member(_NeuralStage):
    resumable = True

    def inputs(self) -> dict[str, Any]:
        job = self.job
        synthetic = Output(SyntheticWords(job), "synthetic", Corpus.load)
        return {
            "train": training_words(job, "neural", "train"),
            "tune": training_words(job, "neural", "tune"),
            "synthetic": synthetic if job.monolingual or job.synthetic else None,
            "seed": job.seed,
            "runtime": self.runtime,
        }


class TrainMember(_Member):
    name = "neural-member"
    number: int = luigi.IntParameter()  # type: ignore[assignment]

    def inputs(self) -> dict[str, Any]:
        return super().inputs() | {"settings": self.job.section("neural").for_editor(), "number": self.number}

    @staticmethod
    def build(
        out: Path, train: Sides, tune: Sides, synthetic: Corpus | None, **options: Any
    ) -> dict[str, Any]:
        from neural.training.members import Data, train_member

        return train_member(Data(Corpus(**train), synthetic, Corpus(**tune)), out=out, **options)


class TrainTranslator(_Member):
    name = "neural-translator"

    def inputs(self) -> dict[str, Any]:
        job, settings = self.job, self.job.section("neural").for_translator()
        return super().inputs() | {
            "settings": Given(settings, {**asdict(settings), "files": files(settings.name)}),
            "languages": (job.source_lang, job.target_lang),
        }

    @staticmethod
    def build(
        out: Path, train: Sides, tune: Sides, synthetic: Corpus | None, **options: Any
    ) -> dict[str, Any]:
        from neural.training.members import Data
        from neural.training.translator import train_translator

        return train_translator(Data(Corpus(**train), synthetic, Corpus(**tune)), out=out, **options)


class NeuralSystem(_NeuralStage):
    """A self-contained `model/`, with `curves.json` and `attention.json` for the report."""

    name = "neural"

    def inputs(self) -> dict[str, Any]:
        neural = self.job.section("neural")
        members: list[Stage] = [TrainMember(self.job, number) for number in range(1, neural.members + 1)]
        members += [TrainTranslator(self.job)] if neural.translator != NONE else []
        return {
            "members": [member.path("member") for member in members],
            "curves": [member.json("curve.json") for member in members],
            "tune": training_words(self.job, "neural", "tune"),
            "neural": neural,
            "device": self.runtime,
        }

    @staticmethod
    def build(
        out: Path,
        members: list[Path],
        curves: list[Any],
        tune: Sides,
        neural: NeuralSettings,
        device: Runtime,
    ) -> None:
        from neural.corrector import load, member_folder
        from neural.pictures import attention_pictures
        from neural.training.tuning import tune_modes

        model, corpus = out / "model", Corpus(**tune)
        for number, member in enumerate(members, 1):
            shutil.copytree(member, member_folder(model, number))
        tune_modes(model, neural, corpus, device)
        names = [*(f"member {number}" for number in range(1, neural.members + 1)), "translator"]
        named = [{"name": name, "points": points} for name, points in zip(names, curves, strict=False)]
        write_json(out / "curves.json", named)
        write_json(out / "attention.json", attention_pictures(load(model, device, "fast"), corpus))
