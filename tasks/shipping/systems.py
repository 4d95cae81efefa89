"""The systems that a job could ship, and their output on held-out segments."""

from pathlib import Path
from typing import Any

import luigi

from apecore.editing.kinds import BEST, MODES
from apecore.editing.loading import Step, TextSettings, load_editor, read_terms
from apecore.storage.corpus import Triple
from apecore.storage.files import write_json
from tasks.data.preparing import HeldOut, Tokenise
from tasks.job import Job
from tasks.shipping.calibration import Calibrate, CorrectorStage, chained_before


def candidates(job: Job, *modes: str) -> dict[str, Calibrate]:
    """The last corrector of each system that could serve these modes, or any, by the system's name."""
    stages = [
        Calibrate(job, kind, mode if mode in job.kind(kind).modes else BEST)
        for mode in modes or MODES
        for kind in job.stages
    ]
    return {stage.system: stage for stage in stages}


def steps(last: CorrectorStage) -> list[Calibrate]:
    """The system that ends with this corrector."""
    return [*chained_before(last.job, last.kind), Calibrate(last.job, last.kind, last.mode)]


def text_settings(job: Job) -> TextSettings:
    terms = read_terms(job.protected_terms)
    return TextSettings(job.source_lang, job.target_lang, job.tokenized, job.recipe.protect, terms)


class Decode(CorrectorStage):
    """`texts.json`: what users would get from a system for `part` of the held-out segments.

    There are none if it needs a source that they lack.
    """

    name = "decode"
    part: str = luigi.Parameter(default="check")  # type: ignore[assignment]

    @property
    def label(self) -> str:
        return f"{self.name} {self.system} {self.part}"

    def inputs(self) -> dict[str, Any]:
        return {
            "system": [stage.step() for stage in steps(self)],
            "triples": HeldOut(self.job).triples(self.part),
            "text": text_settings(self.job),
            "spacing": Tokenise(self.job).path("spacing.json"),
            "runtime": self.runtime,
        }

    @staticmethod
    def build(out: Path, system: list[dict[str, Any]], triples: list[Triple], **options: Any) -> None:
        editor = load_editor([Step(**step) for step in system], **options)
        sources = [triple.src or "" for triple in triples] if any(triple.src for triple in triples) else None
        able = sources is not None or not editor.corrector.needs_source
        results = editor.edit([triple.mt or "" for triple in triples], sources) if able else []
        write_json(out / "texts.json", [result.text for result in results])


def outputs(job: Job, part: str) -> list[list[Any]]:
    """Each system's name and its texts, in order, as inputs."""
    systems = candidates(job).items()
    return [[name, Decode(job, last.kind, last.mode, part).json("texts.json")] for name, last in systems]
