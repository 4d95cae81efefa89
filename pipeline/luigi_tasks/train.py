"""`TrainChainedAPE`: from triples to a model directory."""

import shlex
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

import msgspec

from apecore.editing.judge.lexicon import LEXICON
from apecore.editing.respacing import SPACING
from apecore.errors import UserError
from apecore.evaluation.score_table import score_lines
from apecore.evaluation.scores import Scores
from apecore.storage.files import check_output, file_digest
from pipeline import model_directory
from pipeline.luigi_tasks.entry import EXAMPLE, EXAMPLE_DATA, JobTask
from pipeline.model_directory import Contents, Mode, Model, SavedStep
from pipeline.teaching import UNTAUGHT
from tasks.cache.stage import Stage
from tasks.data.preparing import FilterTriples, Tokenise
from tasks.data.reading import ReadCorpus
from tasks.job import Job
from tasks.shipping.calibration import trained
from tasks.shipping.gate import Evaluate, Gate
from tasks.shipping.lexicon import LearnLexicon
from tasks.shipping.systems import Respace, candidates, steps, text_settings, ungated


class Report(Stage):
    name = "report"
    libraries = ("jinja2",)

    def waits_for(self) -> Sequence[Stage]:
        return [Evaluate(self.job)]

    def inputs(self) -> dict[str, Any]:
        job, filtered = self.job, FilterTriples(self.job).manifest.counts
        dropped = ReadCorpus(job, "train").manifest.counts["skipped"] | filtered["dropped"]
        return {
            "scores": Evaluate(job).json("scores.json", Scores),
            "title": " → ".join(filter(None, (job.source_lang, job.target_lang))),
            "funnel": {"read": filtered["kept"] + sum(dropped.values()), "dropped": dropped},
            "figures": [
                [name, trained(job, kind).json(f"{name}.json")]
                for kind in job.stages
                for name in job.kind(kind).figures
            ],
        }

    @staticmethod
    def build(out: Path, figures: list[Any], **parts: Any) -> None:
        from pipeline.report import render_report

        for name, drawn in figures:
            parts[name] = parts.get(name, []) + drawn
        (out / "report.html").write_text(render_report(**parts), encoding="utf-8")


def model_contents(job: Job, is_example: bool = False) -> Contents:
    """What the gate let through, and no other weights."""
    decision = Gate(job).decision.read()
    weights = {
        "spacing.json": Respace(job).path("spacing.json").read(),
        LEXICON: LearnLexicon(job).path(LEXICON).read(),
    }
    modes = {}
    for mode, system in decision.shipped.items():
        judged = [system] if system else list(candidates(job, mode))
        modes[mode] = Mode([], decision.verdicts[judged[-1]].reason if judged else UNTAUGHT)
        for step in steps(candidates(job)[system]) if system and system != SPACING else []:
            saved, folder = SavedStep(step.kind, step.mode), trained(job, step.kind).path("model")
            modes[mode].steps.append(saved)
            weights[saved.calibration] = step.path("calibration.json").read()
            weights |= {step.kind + name: Path(f"{folder.read()}{name}") for name in folder.digests()}
    for kind, stage in ungated(job).items():
        folder = stage.path("model")
        weights |= {kind + name: Path(f"{folder.read()}{name}") for name in folder.digests()}
    model = Model(
        text=text_settings(job),
        modes=modes,
        trained_with={"engine": job.engine, "seed": job.seed, "recipe": msgspec.to_builtins(job.recipe)}
        | ({"example": True} if is_example else {}),
        checksums={name: file_digest(path) for name, path in weights.items()},
    )
    reports = {"scores.json": Evaluate(job), "report.html": Report(job)}
    return Contents(model, weights, {name: stage.path(name).read() for name, stage in reports.items()})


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
        if self.is_example and self._holds_real_model():
            raise self.example_would_replace(f"the model {self.model_path}")
        model_directory.tidy(self.model_path)
        if text_settings(job).protected_terms and not job.recipe.protect:
            raise UserError("--protected-terms has no effect with protect=off. Leave one of them out.")
        kinds = list(map(job.kind, job.stages))
        for kind in kinds:
            kind.check(job)
        if (job.monolingual or job.synthetic) and not any(kind.learns_synthetic for kind in kinds):
            raise UserError(
                "Only the neural stage learns from --monolingual and --synthetic. Add it to --stages."
            )

    def _holds_real_model(self) -> bool:
        if not model_directory.holds_model(self.model_path):
            return False
        with suppress(UserError):
            model = model_directory.open_model(self.model_path)
            if model.format_version > 1:  # The first format does not say.
                return not model.trained_with.get("example")
        return self.model_path != EXAMPLE

    def destination(self) -> list[Path]:
        return [self.model_path]

    def output_files(self) -> list[Path]:
        return model_directory.own_files(self.model_path)

    def requires(self) -> Sequence[Stage]:
        return [Report(self.job)]

    def delivered(self) -> bool:
        return model_directory.is_published(model_contents(self.job, self.is_example), self.model_path)

    def deliver(self) -> None:
        from apecore.evaluation.gate import UNRELATED

        for verdict in Gate(self.job).decision.read().verdicts.values():
            if (
                UNRELATED in verdict.reason
                and not verdict.passed
                and model_directory.holds_model(self.model_path)
            ):
                raise UserError(f"{verdict.reason} The earlier model in {self.model_path} is kept.")
        model_directory.publish(model_contents(self.job, self.is_example), self.model_path)

    def summary(self) -> list[str]:
        job, model = self.job, shlex.quote(str(self.model_path))
        prefix = EXAMPLE_DATA / "test" if self.is_example else "new"
        source = f" --src {prefix}.src" if Tokenise(job).has_source else ""
        return [
            *score_lines(Evaluate(job).json("scores.json", Scores).read()),
            "",
            f"See what it changes:  {self.model_path / 'report.html'}",
            f"Apply it:             postedit apply {model} --mt {prefix}.mt{source}",
        ]
