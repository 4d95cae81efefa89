"""`PostEdit`: applying a model as a cached Luigi task."""

from collections.abc import Sequence
from functools import cached_property
from pathlib import Path
from typing import Any

import luigi
import msgspec
from msgspec.structs import replace

from apecore.errors import UserError
from apecore.settings import Runtime
from apecore.storage.files import copy_files, same_content
from pipeline.applying import Request, apply_model, describe
from pipeline.kinds import locate
from pipeline.luigi_tasks.entry import EntryTask, check_readable, option
from pipeline.model_directory import MODEL, open_model
from pipeline.teaching import memory_version
from tasks.cache.inputs import Given
from tasks.cache.stage import Stage
from tasks.job import Job
from tasks.secret import conceal


class Apply(Stage):
    """Writes the files named in `results`, whose suffixes say how they are compressed."""

    name = label = "apply"
    uses_cores = uses_gpu = True
    request_json: str = luigi.Parameter()  # type: ignore[assignment]
    results: tuple[str, ...] = luigi.ListParameter()  # type: ignore[assignment]

    @property
    def request(self) -> Request:
        return replace(msgspec.json.decode(self.request_json, type=Request), mt_command=self.job.mt_command)

    def inputs(self) -> dict[str, Any]:
        request = self.request
        key: dict[str, Any] = msgspec.structs.asdict(request) | {"mt_version": self.job.mt_version}
        for name in ("mt", "src", "protected_terms"):
            key[name] = key[name] and [Path(key[name]).suffixes, Path(key[name])]
        # The model's own file has the checksums of all its weights.
        key |= {"model": Path(request.model, MODEL), "mt_command": conceal(request.mt_command)}
        key["memory"] = memory_version(Path(request.model))
        key["kinds"] = [self.job.given_kind(name) for name in self.job.stages]
        return {"request": Given(request, key), "results": self.results, "device": self.runtime}

    @staticmethod
    def build(out: Path, request: Request, results: Sequence[str], device: Runtime) -> dict[str, Any]:
        output, *edits = (out / name for name in results)
        return apply_model(request, device, output, edits[0] if edits else None)


class PostEdit(EntryTask):
    """Post-edit a file of MT with a trained model."""

    model = option("The model directory.", "model")
    mt = option("The MT: plain lines, or a table, TMX, XLIFF or PO file.")
    src = option("The source of plain MT, line for line.")
    output = option("The post-edited file.")
    edits = option("Also write each edit to this file, as JSON Lines.")
    all: Any = luigi.BoolParameter(description="Also edit PO entries that are not fuzzy.", positional=False)
    mode = option("best or fast.", "best")
    min_confidence = option("Make only the edits that are at least this sure, from 0 to 1.", "0")

    @cached_property
    def request(self) -> Request:
        names = ("model", "mt", "src", "protected_terms")
        paths = {name: str(Path(getattr(self, name)).absolute()) for name in names if getattr(self, name)}
        try:
            confidence = float(self.min_confidence)
        except ValueError as error:
            raise UserError(f"--min-confidence takes a number, not '{self.min_confidence}'.") from error
        optional: Any = {name: getattr(self, name) or None for name in ("columns", "encoding", "mt_command")}
        return Request(mode=self.mode, min_confidence=confidence, all=self.all, **paths | optional)

    @cached_property
    def targets(self) -> dict[str, Path]:
        """Where each file of the stage goes."""
        paths = {name: Path(getattr(self, name)) for name in ("output", "edits") if getattr(self, name)}
        return {name + "".join(path.suffixes[-2:]): path for name, path in paths.items()}

    @cached_property
    def stage(self) -> Apply:
        work_dir = str(Path(self.work_dir).absolute())
        modes = open_model(Path(self.model)).modes.values()
        stages = tuple(dict.fromkeys(step.stage for mode in modes for step in mode.steps))
        job = Job(work_dir, "", "", kinds=tuple(map(locate, stages)), stages=stages, runtime=self.runtime)
        return Apply(
            replace(job, mt_command=self.request.mt_command, mt_version=self.mt_version, umask=self.umask),
            msgspec.json.encode(replace(self.request, mt_command=None)).decode(),  # Only a job conceals it.
            list(self.targets),
        )

    def sources(self) -> list[Path]:
        return [*self.request.files, Path(self.model, MODEL)]

    def output_files(self) -> list[Path]:
        return list(self.targets.values())

    def preflight(self) -> None:
        self.require("model", "output")
        self.request.check(Path(self.output), Path(self.edits) if self.edits else None)
        open_model(Path(self.model))
        check_readable(self.request.files)

    def requires(self) -> Sequence[Stage]:
        return [self.stage]

    def delivered(self) -> bool:
        return all(same_content(self.stage.directory / name, path) for name, path in self.targets.items())

    def deliver(self) -> None:
        copy_files({path: self.stage.directory / name for name, path in self.targets.items()})

    def summary(self) -> list[str]:
        return [describe(self.stage.manifest.counts), f"The result is in {self.output}."]
