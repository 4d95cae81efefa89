"""`TrainChainedAPE`: from triples to a model directory."""

import shlex
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import msgspec

from apecore import formats
from apecore.editing.loading import read_terms
from apecore.errors import UserError
from apecore.evaluation.score_table import score_lines
from apecore.evaluation.scores import Scores
from apecore.storage.files import check_output, file_digest, read_json
from pipeline import model_directory
from pipeline.luigi_tasks.entry import EXAMPLE, EXAMPLE_DATA, JobTask
from pipeline.model_directory import Contents, Mode, Model, SavedLink
from tasks.cache.stage import Stage
from tasks.data.preparing import FilterTriples, Tokenise
from tasks.data.reading import ReadCorpus
from tasks.job import Job
from tasks.shipping.gate import Evaluate, Gate
from tasks.shipping.systems import CalibrateNeural, candidates, links, text_settings


class Report(Stage):
    name = "report"

    def requires(self) -> Sequence[Stage]:
        trained = CalibrateNeural(self.job).requires()[:1] if "neural" in self.job.stages else []
        return [Evaluate(self.job), FilterTriples(self.job), *trained]

    def reads(self, upstream: Stage, output: str) -> bool:
        return output in ("scores.json", "curves.json", "attention.json")

    def settings(self) -> dict[str, Any]:
        job = self.job
        skipped = ReadCorpus(job, "train").manifest.counts["skipped"]
        filtered = FilterTriples(job).manifest.counts
        return {
            "title": " → ".join(filter(None, (job.source_lang, job.target_lang))),
            "funnel": {
                "read": filtered["read"] + sum(skipped.values()),
                "dropped": skipped | filtered["dropped"],
            },
        }

    def build(self, out: Path) -> dict[str, Any]:
        from pipeline.report import render_report

        evaluated, _, *trained = (stage.directory for stage in self.requires())
        figures = {
            name: read_json(each / f"{name}.json") for each in trained for name in ("curves", "attention")
        }
        html = render_report(read_json(evaluated / "scores.json", Scores), **self.settings(), **figures)
        (out / "report.html").write_text(html, encoding="utf-8")
        return {}


def model_contents(job: Job) -> Contents:
    """What the gate let through, and no other weights."""
    decision = Gate(job).decision
    weights = {"spacing.json": Tokenise(job).directory / "spacing.json"}
    modes = {}
    for mode, system in decision.shipped.items():
        modes[mode] = Mode([], decision.verdicts[system or list(candidates(job, mode))[-1]].reason)
        for calibrated in links(job, system) if system else []:
            link, trained = calibrated.link, calibrated.requires()[0]
            saved = SavedLink(link.stage, link.mode)
            modes[mode].links.append(saved)
            weights[saved.calibration] = link.calibration
            for name in trained.manifest.outputs:
                if name.startswith("model/"):
                    weights[link.stage + name.removeprefix("model")] = trained.directory / name
    model = Model(
        text=text_settings(job),
        modes=modes,
        trained_with={"engine": job.engine, "seed": job.seed, "recipe": msgspec.to_builtins(job.recipe)},
        checksums={name: file_digest(path) for name, path in weights.items()},
    )
    reports = {"scores.json": Evaluate(job).directory, "report.html": Report(job).directory}
    return Contents(model, weights, {name: folder / name for name, folder in reports.items()})


class TrainChainedAPE(JobTask):
    """Learn the fixes that translators make to your MT, and write a model that applies them."""

    @property
    def model_path(self) -> Path:
        return Path(self.output or (EXAMPLE if self.is_example else "model"))

    def preflight(self) -> None:
        super().preflight()
        job = self.job
        check_output(self.model_path, self.input_files(), folder=True)
        if Path(job.work_dir).resolve().is_relative_to(self.model_path.resolve()):
            raise UserError(
                f"The work directory {self.work_dir} must lie outside the output {self.model_path}."
            )
        if not (self.is_example and self.model_path == EXAMPLE):
            model_directory.check_replaceable(self.model_path)
        model_directory.tidy(self.model_path)
        if read_terms(job.protected_terms) and not job.recipe.protect:
            raise UserError("--protected-terms has no effect with protect=off. Leave one of them out.")
        if "phrase" in job.stages and job.engine == "moses":
            from moses_wrappers.external.tools import check_tools

            check_tools(job.runtime.moses_root)
        if "neural" in job.stages:
            from neural.preflight import check

            check(job.recipe.neural)
            if job.recipe.neural.architecture == "chained":
                self._check_sources()
        elif job.monolingual or job.synthetic:
            raise UserError(
                "Only the neural stage learns from --monolingual and --synthetic. Add it to --stages."
            )

    def requires(self) -> Sequence[Stage]:
        return [Report(self.job)]

    def delivered(self) -> bool:
        return model_directory.is_published(model_contents(self.job), self.model_path)

    def deliver(self) -> None:
        model_directory.publish(model_contents(self.job), self.model_path)

    def summary(self) -> list[str]:
        job, model = self.job, shlex.quote(str(self.model_path))
        prefix = EXAMPLE_DATA / "test" if self.is_example else "new"
        source = f" --src {prefix}.src" if Tokenise(job).manifest.counts["has_source"] else ""
        return [
            *score_lines(read_json(Evaluate(job).directory / "scores.json", Scores)),
            "",
            f"See what it changes:  {self.model_path / 'report.html'}",
            f"Apply it:             postedit apply {model} --mt {prefix}.mt{source}",
        ]

    def _check_sources(self) -> None:
        for spec in filter(None, (self.job.train, self.job.dev, self.job.test)):
            for dataset in formats.specs.datasets(spec):
                if formats.is_plain(dataset.pe) and dataset.src is None:
                    raise UserError(
                        f"This recipe needs the source, but there is no .src beside {dataset.pe}."
                    )
