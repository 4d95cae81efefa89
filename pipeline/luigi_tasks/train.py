"""`TrainChainedAPE`: from triples to a model directory."""

import shlex
import uuid
from collections.abc import Sequence
from contextlib import suppress
from functools import cached_property
from pathlib import Path
from typing import Any

from msgspec.structs import replace

from apecore.errors import UserError
from apecore.evaluation.score_table import score_lines
from apecore.evaluation.scores import Scores
from apecore.formats.glossary import read_glossary
from apecore.languages import LANGUAGE
from apecore.storage.files import check_output
from neural.settings import NONE
from pipeline import model_directory
from pipeline.luigi_tasks.contents import model_contents
from pipeline.luigi_tasks.job_task import EXAMPLE, EXAMPLE_DATA, JobTask
from pipeline.luigi_tasks.report import Report
from pipeline.model_directory import OVERVIEW, Contents
from pipeline.overview import Overview
from tasks.cache.stage import Stage
from tasks.data.preparing import Tokenise
from tasks.job import Job
from tasks.shipping.gate import Evaluate, Gate
from tasks.shipping.systems import text_settings


class TrainChainedAPE(JobTask):
    """Learn the fixes that translators make to your MT, and write a model that applies them."""

    def __new__(cls, **given: Any) -> Any:
        """A list of languages makes a task of its own, which has one of these for each."""
        from pipeline.luigi_tasks.languages import TrainLanguages

        options = dict(cls.get_param_values(cls.get_params(), [], given))
        if "," in options["target_lang"]:
            return TrainLanguages(run_id=uuid.uuid4().hex[:8]).plan(options)
        return super().__new__(cls)

    def __init__(self, **given: Any) -> None:
        options = dict(self.get_param_values(self.get_params(), [], given))
        templates = {name: str(value) for name, value in options.items() if LANGUAGE in str(value)}
        filled = {name: text.replace(LANGUAGE, options["target_lang"]) for name, text in templates.items()}
        super().__init__(**given | filled)

    @cached_property
    def job(self) -> Job:
        job = super().job
        kinds = map(job.kind, job.stages)
        sections: dict[str, Any] = {kind.name: kind.settle(job) for kind in kinds if kind.settle}
        if "neural" in sections and sections["neural"].translator == NONE:
            # The default's editors are sized to be a translator's partners.
            sections["neural"] = replace(self.read_recipe(default="editors").neural, translator=NONE)
        return replace(job, recipe=replace(job.recipe, **sections))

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
        if job.glossary:
            read_glossary(job.glossary, job.source_lang, job.target_lang, job.encoding)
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
        return [self._report]

    @property
    def _report(self) -> Report:
        return Report(self.job, str(self.model_path.absolute()))

    def overview(self) -> Overview:
        return self._report.json(OVERVIEW, Overview).read()

    def _contents(self) -> Contents:
        contents = model_contents(self.job, self.is_example)
        contents.reports.update({name: self._report.path(name).read() for name in (OVERVIEW, "report.html")})
        return contents

    def delivered(self) -> bool:
        return model_directory.is_published(self._contents(), self.model_path)

    def deliver(self) -> None:
        from apecore.evaluation.gate import UNRELATED

        for verdict in Gate(self.job).decision.read().verdicts.values():
            if (
                UNRELATED in verdict.reason
                and not verdict.passed
                and model_directory.holds_model(self.model_path)
            ):
                raise UserError(f"{verdict.reason} The earlier model in {self.model_path} is kept.")
        model_directory.publish(self._contents(), self.model_path)

    def summary(self) -> list[str]:
        job, model = self.job, shlex.quote(str(self.model_path))
        prefix = EXAMPLE_DATA / "test" if self.is_example else "new"
        source = f" --src {prefix}.src" if Tokenise(job).has_source else ""
        lines = score_lines(Evaluate(job).json("scores.json", Scores).read())
        if (replaced := self.overview().replaced) and replaced.comparison:
            ter = replaced.comparison.earlier.edits / 10
            doubt = "" if replaced.unseen else ", but may have trained on them"
            lines.append(f"The model that it replaced has TER {ter:.2f} on them{doubt}.")
        return [
            *lines,
            "",
            f"See what it changes:  {self.model_path / 'report.html'}",
            f"Apply it:             postedit apply {model} --mt {prefix}.mt{source}",
        ]
