"""`PostEdit`: applying models as a cached Luigi task."""

import shutil
from collections.abc import Sequence
from functools import cached_property
from pathlib import Path
from typing import Any

import luigi
import msgspec
from msgspec.structs import asdict, replace

from apecore.errors import UserError, explain
from apecore.settings import Runtime
from apecore.storage.files import copy_files, same_content
from apecore.storage.permissions import restrict, withholding
from pipeline.apply_summary import check_counts, describe
from pipeline.applying import Counts, Request, apply_models
from pipeline.kinds import locate
from pipeline.luigi_tasks.entry import EntryTask, check_readable, option
from pipeline.model_directory import MODEL, RULES, open_model
from pipeline.planning import File, Plan, make_plan
from pipeline.teaching import memory_version
from pipeline.violations import check_violations_file, write_violations
from tasks.cache.inputs import Given
from tasks.cache.stage import Stage
from tasks.job import Job
from tasks.secret import conceal


class Apply(Stage):
    """Writes the files or the folder named in `results`, whose suffixes say how they are compressed."""

    name = label = "apply"
    uses_cores = uses_gpu = True
    request_json: str = luigi.Parameter()  # type: ignore[assignment]
    results: tuple[str, ...] = luigi.ListParameter()  # type: ignore[assignment]

    def inputs(self) -> dict[str, Any]:
        request, plan = msgspec.json.decode(self.request_json, type=tuple[Request, Plan])
        request, models = replace(request, mt_command=self.job.mt_command), plan.models
        key: dict[str, Any] = asdict(request) | {"mt_version": self.job.mt_version, "src": None}
        for name in ("protected_terms", "glossary"):
            key[name] = _content(key[name])
        # The model's own file has the checksums of all its weights.
        key |= {"model": [model / MODEL for model in models], "mt_command": conceal(request.mt_command)}
        key["mt"] = [_file_key(file, models) for file in plan.files]
        key["memory"] = list(map(memory_version, models))
        key["rules"] = [model / RULES if (model / RULES).exists() else None for model in models]
        key["kinds"] = [self.job.given_kind(name) for name in self.job.stages]
        return {
            "request": Given(request, key),
            "plan": Given(plan),
            "results": self.results,
            "device": self.runtime,
        }

    @staticmethod
    def build(
        out: Path, request: Request, plan: Plan, results: Sequence[str], device: Runtime
    ) -> dict[str, Any]:
        output, *edits = (out / name for name in results)
        return {"files": apply_models(request, plan, device, output, edits[0] if edits else None)}


def _content(name: str | None) -> list[Any] | None:
    return [Path(name).suffixes, Path(name)] if name else None


def _file_key(file: File, models: list[Path]) -> list[Any]:
    if file.error:
        return [file.name, file.error]
    model = models.index(Path(file.model))
    return [file.name, _content(file.path), _content(file.src), file.fill, model]


class PostEdit(EntryTask):
    """Post-edit files of MT with a trained model, or each with the model of its language."""

    model = option("The model directory, or a folder of them.", "model")
    mt = option("The MT: plain lines, a table, TMX, XLIFF or PO file; or a folder, glob or list.")
    src = option("The source of plain MT, line for line.")
    output = option("The post-edited file, or a folder for several.")
    edits = option("Also write each edit to this file, as JSON Lines.")
    violations = option("Write where the glossary is broken to this file, as JSON Lines.")
    all: Any = luigi.BoolParameter(description="Also edit PO entries that are not fuzzy.", positional=False)
    annotate: Any = luigi.BoolParameter(description="Keep the MT and a note in the file.", positional=False)
    mode = option("best or fast.", "best")
    min_confidence = option("Make only the edits that are at least this sure, from 0 to 1.", "0")

    @cached_property
    def request(self) -> Request:
        names = ("model", "protected_terms", "glossary")
        paths = {name: str(Path(getattr(self, name)).absolute()) for name in names if getattr(self, name)}
        try:
            confidence = float(self.min_confidence)
        except ValueError as error:
            raise UserError(f"--min-confidence takes a number, not '{self.min_confidence}'.") from error
        optional: Any = {
            name: getattr(self, name) or None for name in ("src", "columns", "encoding", "mt_command")
        }
        optional |= {"mt": (self.mt,) if self.mt else (), "all": self.all, "annotate": self.annotate}
        return Request(mode=self.mode, min_confidence=confidence, **paths | optional)

    @cached_property
    def plan(self) -> Plan:
        edits = Path(self.edits) if self.edits else None
        plan = make_plan(self.request, Path(self.output), edits, [Path(self.work_dir)])
        for file in plan.files:
            file.path, file.src = str(Path(file.path).absolute()), file.src and str(Path(file.src).absolute())
        return plan

    @cached_property
    def results(self) -> dict[str, Path]:
        """Where each result of the stage goes."""
        paths = {name: Path(getattr(self, name)) for name in ("output", "edits") if getattr(self, name)}
        return {name + "".join(path.suffixes[-2:]): path for name, path in paths.items()}

    @cached_property
    def stage(self) -> Apply:
        work_dir, stages = str(Path(self.work_dir).absolute()), self._stages()
        job = Job(work_dir, "", "", kinds=tuple(map(locate, stages)), stages=stages, runtime=self.runtime)
        # Only a job conceals the command.
        request = msgspec.json.encode([replace(self.request, mt_command=None), self.plan]).decode()
        return Apply(
            replace(job, mt_command=self.request.mt_command, mt_version=self.mt_version, umask=self.umask),
            request,
            list(self.results),
        )

    def _stages(self) -> tuple[str, ...]:
        """The kinds that the models use. One that is damaged fails its own files."""
        steps = []
        for model in self.plan.models:
            try:
                steps += [step for mode in open_model(model).modes.values() for step in mode.steps]
            except (UserError, OSError) as error:
                if not self.plan.is_mirrored:
                    raise
                for file in self.plan.files:
                    file.error = explain(error) if file.model and Path(file.model) == model else file.error
        return tuple(dict.fromkeys(step.stage for step in steps))

    @property
    def counts(self) -> list[Counts]:
        return self.stage.manifest.counts["files"]

    def copies(self) -> dict[Path, Path]:
        """Each output, and the file of the stage that it is a copy of."""
        (name, output), *edits = self.results.items()
        done = [
            file for file, counts in zip(self.plan.files, self.counts, strict=True) if "error" not in counts
        ]
        copies = {output / file.name: self.stage.directory / name / file.name for file in done}
        return copies | {path: self.stage.directory / name for name, path in edits}

    def sources(self) -> list[Path]:
        return [*self.request.files, *self.plan.sources]

    def output_files(self) -> list[Path]:
        output, *edits = self.results.values()
        return [*self.plan.outputs(output), *edits]

    def destination(self) -> list[Path]:
        return list(self.results.values())

    def preflight(self) -> None:
        self.require("model", "output")
        check_readable([*self.request.files, *self.plan.sources])
        if self.violations:
            check_violations_file(Path(self.violations), self.plan, self.request.files, self.output_files())

    def requires(self) -> Sequence[Stage]:
        return [self.stage]

    def delivered(self) -> bool:
        failed = any("error" in each for each in self.counts)
        return not failed and all(same_content(source, path) for path, source in self.copies().items())

    def deliver(self) -> None:
        self.plan.prepare(Path(self.output))
        if not self.plan.is_mirrored:
            copy_files(self.copies())
            return
        counts, copies = self.counts, self.copies()
        for file, each in zip(self.plan.files, counts, strict=True):
            if (path := Path(self.output, file.name)) in copies and "error" not in each:
                try:
                    copy_files({path: copies.pop(path)})
                except OSError as error:
                    each["error"] = explain(error)
        copy_files(copies)
        if any("error" in each for each in counts):
            print(*describe(self.plan, counts), sep="\n", flush=True)
            # The cause may pass, as when an engine is down, so the next run tries again.
            shutil.rmtree(self.stage.directory, ignore_errors=True)
            check_counts(self.plan, counts)

    def close(self, *first_lines: str) -> None:
        if self.violations:  # From the counts, so also when there was nothing to do.
            restrict([Path(self.violations)], self.umask)
            with withholding(self.umask):
                write_violations(Path(self.violations), self.plan, self.counts)
        super().close(*first_lines)

    def summary(self) -> list[str]:
        return [*describe(self.plan, self.counts), f"The result is in {self.output}."]
