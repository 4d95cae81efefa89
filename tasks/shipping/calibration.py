"""On the tuning half of dev: how far each corrector can be trusted, and which ones to chain."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import luigi

from apecore.editing.corrector import make_segments, proposals
from apecore.editing.kinds import BEST, Kind
from apecore.editing.loading import Step, load_system
from apecore.editing.system import compose
from apecore.settings import Runtime, Settings
from apecore.storage.corpus import Corpus, Triple, Words, write_words
from apecore.storage.files import write_json
from apecore.text.edits import apply_edits
from apecore.text.tokens import Tokenizers
from tasks.cache.inputs import Output
from tasks.cache.stage import Stage
from tasks.data.preparing import HeldOut, Tokenise
from tasks.job import Job

Sides = dict[str, Any]


class KindStage(Stage):
    """A stage for the kind of corrector named `kind`."""

    kind: str = luigi.Parameter()  # type: ignore[assignment]


class SaveSettings(KindStage):
    """All the training of a kind that has no stage of its own."""

    name = "settings"

    def inputs(self) -> dict[str, Any]:
        return {"settings": self.job.section(self.kind)}

    @staticmethod
    def build(out: Path, settings: Settings) -> None:
        (out / "model").mkdir()
        write_json(out / "model" / "settings.json", settings)


def trained(job: Job, kind: str) -> Stage:
    stage = job.kind(kind).stage
    return stage(job) if stage else SaveSettings(job, kind)


class SystemStage(Stage):
    """A stage that may run any of the job's correctors."""

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        kinds = list(map(self.job.kind, self.job.stages))
        self.uses_cores = any(kind.uses_cores for kind in kinds)
        self.uses_gpu = any(kind.uses_gpu for kind in kinds)


class CorrectorStage(KindStage):
    """A stage that runs a corrector, after those that it is chained to."""

    mode: str = luigi.Parameter(default=BEST)  # type: ignore[assignment]

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        kind = self.job.kind(self.kind)
        self.uses_cores, self.uses_gpu = kind.uses_cores, kind.uses_gpu
        self.system = self.kind if self.mode == BEST else f"{self.kind} ({self.mode})"

    def waits_for(self) -> Sequence[Stage]:
        return chain_decisions(self.job, self.kind)


class Calibrate(CorrectorStage):
    """`calibration.json`, and the system's edits: as `proposals.json`, and made, as `tune.mt`."""

    name = "calibrate"

    @property
    def label(self) -> str:
        return f"{self.name} {self.system}"

    def step(self) -> dict[str, Any]:
        """The fields of its `Step`, as inputs."""
        kind, weights = self.job.given_kind(self.kind), trained(self.job, self.kind).path("model")
        return {
            "kind": kind,
            "mode": self.mode,
            "weights": weights,
            "calibration": self.path("calibration.json"),
        }

    def inputs(self) -> dict[str, Any]:
        return {name: value for name, value in self.step().items() if name != "calibration"} | {
            "earlier": [stage.step() for stage in chained_before(self.job, self.kind)],
            "tune": HeldOut(self.job).triples("tune"),
            "text": self.job.tokenizers,
            "spacing": Tokenise(self.job).path("spacing.json"),
            "device": self.runtime,
        }

    @staticmethod
    def build(
        out: Path,
        kind: Kind,
        mode: str,
        weights: Path,
        earlier: list[dict[str, Any]],
        tune: list[Triple],
        text: Tokenizers,
        spacing: Path,
        device: Runtime,
    ) -> None:
        from apecore.evaluation.calibrate import calibrate

        before = load_system([Step(**step) for step in earlier], spacing, device)
        given = make_segments(text, [triple.mt or "" for triple in tune], [triple.src for triple in tune])
        first = proposals(before, given)
        segments = list(map(before.edited, given, first, strict=True))
        edits = proposals(kind.load(weights, device, mode), segments)
        mt, pe = [segment.words for segment in segments], [text.target.words(triple.pe) for triple in tune]
        calibration = calibrate(edits, Corpus(None, mt, pe), kind.weighs_risk)
        write_json(out / "calibration.json", calibration)
        kept = [calibration.keep(each, kind.name) for each in edits]
        write_words(out / "tune.mt", map(apply_edits, mt, kept, strict=True))
        records = [
            (segment.mt, segment.src, compose(segment.words, of_earlier, own))
            for segment, of_earlier, own in zip(given, first, kept, strict=True)
        ]
        write_json(out / "proposals.json", records)


class DecideChain(KindStage):
    """`chained.json`: whether later correctors edit this one's output."""

    name = "chain"

    def inputs(self) -> dict[str, Any]:
        output = Calibrate(self.job, self.kind).words("tune.mt")
        return {"name": self.kind, "tune": Output(Tokenise(self.job), "tune", Corpus.load), "output": output}

    @staticmethod
    def build(out: Path, name: str, tune: Corpus, output: list[Words]) -> None:
        from apecore.evaluation.chaining import chaining_pays

        write_json(out / "chained.json", chaining_pays(name, tune, output))


def chain_decisions(job: Job, kind: str) -> list[DecideChain]:
    """One for each earlier corrector that this one could follow."""
    return [
        DecideChain(job, name) for name in job.stages[: job.stages.index(kind)] if job.kind(name).jackknife
    ]


def chained_before(job: Job, kind: str) -> list[Calibrate]:
    """The correctors that run before this one. Known once its `chain_decisions` are complete."""
    for decision in reversed(chain_decisions(job, kind)):
        if decision.json("chained.json").read():
            return [*chained_before(job, decision.kind), Calibrate(job, decision.kind)]
    return []


def training_words(job: Job, kind: str, split: str) -> Sides:
    """The fields of the `Corpus` `train` or `tune`, as inputs. Its MT is what the corrector is given."""
    sides = {side: Tokenise(job).words(f"{split}.{side}") for side in ("src", "mt", "pe")}
    for last in chained_before(job, kind)[-1:]:
        jackknife = job.kind(last.kind).jackknife
        sides["mt"] = jackknife(job) if jackknife and split == "train" else last.words("tune.mt")
    return sides
