"""The base of all stages: a Luigi task whose output is a directory named by a hash of what it reads."""

import errno
import os
import shutil
import time
from collections.abc import Iterator, Sequence
from contextlib import nullcontext
from datetime import UTC, datetime
from functools import cached_property
from multiprocessing import parent_process
from pathlib import Path
from typing import TYPE_CHECKING, Any, ClassVar

import luigi
import msgspec

from apecore.errors import UserError
from apecore.progress import log
from apecore.storage.files import file_digest, folder_digests, remove_temporaries, value_digest, write_json
from apecore.storage.locks import locked
from tasks.cache import machine
from tasks.cache.manifest import MANIFEST, Inputs, Manifest
from tasks.job import Job, JobParameter

FULL_DISK_BYTES = 1 << 16
MAX_REASONS = 3
MAX_MANIFESTS_SEARCHED = 200

if TYPE_CHECKING:
    Task = Any  # Luigi's annotations forbid the positional arguments that it accepts.
else:
    Task = luigi.Task


class Stage(Task):
    """A subclass says what it reads (`requires`, `files`, `settings`) and how to `build` its output.

    The key hashes the *content* of upstream outputs, so a change that leaves a stage's output as it was
    stops there. It follows that `directory` is known only once the upstream stages are complete.
    Import heavy libraries inside `build`: a run with nothing to do must not pay for them.
    """

    job: Job = JobParameter(visibility=luigi.parameter.ParameterVisibility.HIDDEN)  # type: ignore[assignment]

    name: ClassVar[str]
    version: ClassVar[int] = 1  # Raise it when the same inputs should give another output.
    resumable: ClassVar[bool] = False  # Whether `build` can go on from what an interrupted attempt left.
    uses_cores = False  # Whether `build` keeps all of `runtime.threads` busy, not just one.
    uses_gpu = False  # Whether `build` runs on `runtime.device`.

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        # Workers on unlike machines must agree that this is one task.
        job = msgspec.to_builtins(self.job) | {"runtime": None}
        self.task_id = f"{self.task_family}_{value_digest(self.to_str_params() | {'job': job})[:16]}"

    def requires(self) -> Sequence["Stage"]:
        return []

    def requires_later(self) -> Sequence["Stage"]:
        """Upstream stages that can be named only once those of `requires` are complete."""
        return []

    def files(self) -> Sequence[Path]:
        """The user's files that `build` reads."""
        return []

    def settings(self) -> dict[str, Any]:
        """Every setting and task parameter that the output depends on, and no other."""
        return {}

    def reads(self, upstream: "Stage", output: str) -> bool:
        """Whether `build` reads this file of that stage; a change to any other leaves this one cached."""
        return True

    def build(self, out: Path) -> dict[str, Any]:
        """Write the same bytes into `out` for the same inputs, and return counts for the manifest."""
        raise NotImplementedError

    @cached_property
    def label(self) -> str:
        return " ".join([self.name, *(text for name, text in self.to_str_params().items() if name != "job")])

    @property
    def on_gpu(self) -> bool:
        return self.uses_gpu and self.job.runtime.device != "cpu" and bool(machine.gpu_ids())

    @cached_property
    def inputs(self) -> Inputs:
        upstream = [
            {
                f"{stage.name}/{name}": digest
                for name, digest in stage.manifest.outputs.items()
                if self.reads(stage, name)
            }
            for stage in (*self.requires(), *self.requires_later())
        ]
        settings = msgspec.json.decode(msgspec.json.encode(self.settings()))
        return Inputs(self.version, settings, list(map(file_digest, self.files())), upstream)

    @cached_property
    def directory(self) -> Path:
        return Path(self.job.work_dir, self.name, value_digest(self.inputs)[:16])

    @cached_property
    def manifest(self) -> Manifest:
        manifest = Manifest.read(self.directory)
        if manifest is None:
            raise UserError(f"{self.directory} was removed during the run. Run the same command again.")
        return manifest

    def process_resources(self) -> dict[str, int]:
        # Luigi's only call to the parent when a stage ends. What the parent has verified, no worker rehashes.
        self.complete()
        wanted = {"cores": self.job.runtime.threads if self.uses_cores else 1}
        if self.on_gpu:
            wanted["gpus"] = 1
        return {name: min(amount, machine.capacity.get(name, 1)) for name, amount in wanted.items()}

    def complete(self) -> bool:
        if not self.__dict__.get("_complete"):
            try:
                self._complete = (
                    all(stage.complete() for stage in self.requires())
                    and all(stage.complete() for stage in self.requires_later())
                    and _is_finished(self.directory)
                )
            except (UserError, OSError):
                return False  # `run` meets the same error, and there Luigi lets us report it.
        return self._complete

    def run(self) -> Iterator[Sequence["Stage"]]:
        yield self.requires_later()
        self.directory.parent.mkdir(parents=True, exist_ok=True)
        try:
            with locked(self.directory.with_suffix(".lock"), self.label):
                if not _is_finished(self.directory):
                    self._build_and_publish()
        except KeyboardInterrupt:
            if parent_process():
                os._exit(1)  # A worker process would print a traceback; its parent says what happened.
            raise

    def _build_and_publish(self) -> None:
        partial = self.directory.with_suffix(".partial")
        if not _is_finished(partial):
            log.info("%s: %s", self.label, self._why_it_runs(partial))
            if not self.resumable:
                shutil.rmtree(partial, ignore_errors=True)
            partial.mkdir(exist_ok=True)
            remove_temporaries(partial)
            (partial / MANIFEST).unlink(missing_ok=True)
            try:
                write_json(partial / MANIFEST, self._build(partial))
            except Exception as error:
                # Libraries report a full disk in many ways, and seldom name the file.
                if shutil.disk_usage(partial).free < FULL_DISK_BYTES or _is_out_of_space(error):
                    raise UserError(
                        f"Cannot write {partial}: no space left on its disk. Free some, and run the same "
                        "command again: finished stages are kept."
                    ) from error
                raise
            finally:
                if not (self.resumable or (partial / MANIFEST).exists() or any(partial.rglob("*.log"))):
                    shutil.rmtree(partial, ignore_errors=True)
        shutil.rmtree(self.directory, ignore_errors=True)
        partial.rename(self.directory)

    def _build(self, out: Path) -> Manifest:
        started = time.monotonic()
        picks_gpu = self.uses_gpu and self.job.runtime.device in ("auto", "cuda")
        with machine.own_gpu() if picks_gpu else nullcontext():
            counts = self.build(out)
        for path, digest in zip(self.files(), self.inputs.files, strict=False):
            if file_digest(path) != digest:
                raise UserError(f"{path} changed during the run. Run the same command again.")
        seconds = round(time.monotonic() - started, 2)
        finished = datetime.now(UTC).isoformat(timespec="microseconds")
        return Manifest(self.name, self.label, self.inputs, folder_digests(out), counts, seconds, finished)

    def _why_it_runs(self, partial: Path) -> str:
        if self.directory.exists():
            manifest = Manifest.read(self.directory)
            damaged = manifest.damaged(self.directory)[0] if manifest else MANIFEST
            return f"running again, because its cached {damaged} is damaged or gone"
        if self.resumable and partial.exists():
            return "resuming"
        # A crawl has thousands of stages of one name, and each reading all manifests would be quadratic.
        others = list(self.directory.parent.iterdir())[:MAX_MANIFESTS_SEARCHED]
        earlier = [each for each in map(Manifest.read, others) if each and each.label == self.label]
        if not earlier:
            return "running"
        changes = self.inputs.changes_since(max(earlier, key=lambda each: each.finished).inputs)
        rest = [f"and {len(changes) - MAX_REASONS} more"] if len(changes) > MAX_REASONS else []
        return "running again: " + ", ".join(changes[:MAX_REASONS] + rest)


def _is_out_of_space(error: Exception) -> bool:
    return any(os.strerror(code) in str(error) for code in (errno.ENOSPC, errno.EDQUOT, errno.EFBIG))


def _is_finished(directory: Path) -> bool:
    manifest = Manifest.read(directory)
    return manifest is not None and not manifest.damaged(directory)
