"""The systems that a job could ship, and their output on held-out segments."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import luigi

from apecore.editing.loading import TextSettings, load_editor, read_terms
from apecore.storage.files import read_json, write_json
from neural.settings import MODES
from tasks.cache.stage import Stage
from tasks.data.preparing import HeldOut, Tokenise
from tasks.job import Job
from tasks.shipping.calibration import Calibrate, CalibratePhrase
from tasks.shipping.chain import NeuralData


class CalibrateNeural(Calibrate):
    stage = "neural"
    uses_cores = uses_gpu = True

    def requires(self) -> Sequence[Stage]:
        from tasks.neural.system import NeuralSystem

        return [NeuralSystem(self.job), NeuralData(self.job)]


def candidates(job: Job, mode: str) -> dict[str, Calibrate]:
    """The last link of each system that could serve `mode`, by its name, in the order of the stages."""
    systems: dict[str, Calibrate] = {}
    if "phrase" in job.stages:
        systems["phrase"] = CalibratePhrase(job)
    if "neural" in job.stages:
        systems["neural" if mode == "best" else f"neural ({mode})"] = CalibrateNeural(job, mode)
    return systems


def all_systems(job: Job) -> dict[str, Calibrate]:
    return {name: last for mode in MODES for name, last in candidates(job, mode).items()}


def links(job: Job, system: str) -> list[Calibrate]:
    """Known once the system's last link is complete."""
    last = all_systems(job)[system]
    return [CalibratePhrase(job), last] if last.stage == "neural" and NeuralData(job).chained else [last]


def text_settings(job: Job) -> TextSettings:
    terms = read_terms(job.protected_terms)
    return TextSettings(job.source_lang, job.target_lang, job.tokenized, job.recipe.protect, terms)


class Decode(Stage):
    """What users would get from a system for `part` of the held-out segments, protection and all."""

    name = "decode"
    system: str = luigi.Parameter()  # type: ignore[assignment]
    part: str = luigi.Parameter()  # type: ignore[assignment]

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self.uses_cores = self.uses_gpu = self.system != "phrase"

    @property
    def texts(self) -> list[str]:
        return read_json(self.directory / "texts.json", list[str])

    def requires(self) -> Sequence[Stage]:
        return [HeldOut(self.job), Tokenise(self.job), all_systems(self.job)[self.system]]

    def requires_later(self) -> Sequence[Stage]:
        return [stage for link in links(self.job, self.system) for stage in (link, link.requires()[0])]

    def reads(self, upstream: Stage, output: str) -> bool:
        return output.startswith((f"{self.part}.jsonl", "spacing.json", "calibration.json", "model/"))

    def settings(self) -> dict[str, Any]:
        return {"system": self.system, "text": text_settings(self.job)}

    def build(self, out: Path) -> dict[str, Any]:
        job = self.job
        system = [stage.link for stage in links(job, self.system)]
        spacing = Tokenise(job).directory / "spacing.json"
        editor = load_editor(system, text_settings(job), spacing, job.runtime)
        triples = HeldOut(job).triples(self.part)
        sources = [triple.src or "" for triple in triples] if any(triple.src for triple in triples) else None
        results = editor.edit([triple.mt or "" for triple in triples], sources)
        write_json(out / "texts.json", [result.text for result in results])
        return {"segments": len(results), "too_long": sum(result.too_long for result in results)}
