"""The neural stage: each member of the ensemble is trained apart, then their decoding is tuned together."""

import shutil
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import luigi
import msgspec

from apecore.storage.corpus import Corpus
from apecore.storage.files import read_json, write_json
from neural.settings import MemberSettings
from tasks.cache.stage import Stage
from tasks.shipping.chain import NeuralData
from tasks.synthetic.triples import SyntheticWords


class TrainMember(Stage):
    number = luigi.IntParameter()

    name = "neural-member"
    resumable = uses_cores = uses_gpu = True

    @property
    def member_settings(self) -> MemberSettings:
        return self.job.recipe.neural.member(self.number)

    def requires(self) -> Sequence[Stage]:
        return [
            NeuralData(self.job),
            *([SyntheticWords(self.job)] if self.job.monolingual or self.job.synthetic else []),
        ]

    def files(self) -> Sequence[Path]:
        encoder = self.member_settings.encoder
        return sorted(path for path in Path(encoder).glob("*") if path.is_file()) if encoder else []

    def settings(self) -> dict[str, Any]:
        # A GPU gets a larger budget.
        return {
            "neural": self.member_settings,
            "number": self.number,
            "seed": self.job.seed,
            "gpu": self.on_gpu,
        }

    def build(self, out: Path) -> dict[str, Any]:
        from neural.training.members import Data, train_member

        real, *more = (stage.directory for stage in self.requires())
        synthetic = Corpus.load(more[0] / "synthetic") if more else None
        data = Data(Corpus.load(real / "train"), synthetic, Corpus.load(real / "tune"))
        return train_member(data, self.member_settings, self.number, self.job.seed, self.job.runtime, out)


class NeuralSystem(Stage):
    """A self-contained `model`, with `curves.json` and `attention.json` for the report."""

    name = "neural"
    uses_cores = uses_gpu = True

    @property
    def members(self) -> list[TrainMember]:
        return [TrainMember(self.job, number) for number in range(1, self.job.recipe.neural.members + 1)]

    def requires(self) -> Sequence[Stage]:
        return [*self.members, NeuralData(self.job)]

    def settings(self) -> dict[str, Any]:
        return {
            "neural": {"width": self.job.recipe.neural.width, "fast_width": self.job.recipe.neural.fast_width}
        }

    def build(self, out: Path) -> dict[str, Any]:
        from neural.corrector import load, member_folder
        from neural.pictures import attention_pictures
        from neural.training.tuning import tune_modes

        model, tune = out / "model", Corpus.load(NeuralData(self.job).directory / "tune")
        for member in self.members:
            shutil.copytree(member.directory / "member", member_folder(model, member.number))
        modes = tune_modes(model, self.job.recipe.neural, tune, self.job.runtime)
        curves = [
            {"name": f"member {member.number}", "points": read_json(member.directory / "curve.json")}
            for member in self.members
        ]
        write_json(out / "curves.json", curves)
        write_json(out / "attention.json", attention_pictures(load(model, self.job.runtime, "fast"), tune))
        return msgspec.to_builtins(modes)
