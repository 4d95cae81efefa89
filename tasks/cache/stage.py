"""The base of all stages: a Luigi task whose output is a directory named by a hash of what it reads."""

import errno
import os
import shutil
import time
from collections.abc import Callable, Iterator, Sequence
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
from apecore.storage import files
from apecore.storage.corpus import read_words
from apecore.storage.locks import locked
from apecore.storage.permissions import restrict, restrict_folder, withholding
from apecore.version import package_version
from tasks.cache import machine
from tasks.cache.inputs import Given, Output, keyed, leaves, opened, versions
from tasks.cache.manifest import MANIFEST, Manifest, changes
from tasks.job import Job, JobParameter
from tasks.secret import conceal

# The libraries that can shape any stage's output.
LIBRARIES = ("numpy", "numba", "rapidfuzz", "regex", "sacrebleu", "sacremoses", "rjieba", "sudachipy")
FULL_DISK_BYTES = 1 << 16
MAX_REASONS = 3
MAX_MANIFESTS_SEARCHED = 200

if TYPE_CHECKING:
    Task = Any  # Luigi's annotations forbid the positional arguments that it accepts.
else:
    Task = luigi.Task


class Stage(Task):
    """A subclass names its `inputs`, and writes a static `build` that gets them and nothing else.

    The key hashes those inputs, with the *content* of upstream outputs, so a change that leaves a stage's
    output as it was stops there. It follows that `directory` is known only once those stages are complete.
    Import heavy libraries inside `build`: a run with nothing to do must not pay for them.
    """

    job: Job = JobParameter(visibility=luigi.parameter.ParameterVisibility.HIDDEN)  # type: ignore[assignment]

    name: ClassVar[str]
    # `build(out, **inputs)` writes the same bytes into `out` for the same inputs, and may return counts.
    build: ClassVar[Callable[..., dict[str, Any] | None]]
    libraries: ClassVar[tuple[str, ...]] = LIBRARIES
    resumable: ClassVar[bool] = False  # Whether `build` can go on from what an interrupted attempt left.
    uses_cores: Any = False  # Whether `build` keeps all of `runtime.threads` busy, not just one.
    uses_gpu: Any = False  # Whether `build` runs on `runtime.device`.

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        # Workers on unlike machines must agree that this is one task.
        job = msgspec.to_builtins(self.job) | {
            "runtime": None,
            "umask": None,
            "mt_command": conceal(self.job.mt_command),
        }
        self.task_id = f"{self.task_family}_{files.value_digest(self.to_str_params() | {'job': job})[:16]}"

    def inputs(self) -> dict[str, Any]:
        """The arguments of `build`, by name. `tasks.cache.inputs` says what they can be."""
        raise NotImplementedError

    def waits_for(self) -> Sequence[Stage]:
        """The stages that must be complete before `inputs` can be named."""
        return []

    def path(self, name: str = "") -> Output[Path]:
        return Output(self, name, Path)

    def json(self, name: str, kind: Any = Any) -> Output[Any]:
        return Output(self, name, lambda path: files.read_json(path, kind))

    def words(self, name: str) -> Output[Any]:
        """A list of `Words`, or None if the stage wrote no such file."""
        return Output(self, name, lambda path: list(read_words(path)) if path.exists() else None)

    @property
    def runtime(self) -> Given:
        """As an input: the device that is really used shapes the output."""
        device = machine.real_device(self.job.runtime.device) if self.uses_gpu else "cpu"
        return Given(msgspec.structs.replace(self.job.runtime, device=device), device.partition(":")[0])

    @cached_property
    def label(self) -> str:
        return " ".join([self.name, *(text for name, text in self.to_str_params().items() if name != "job")])

    @property
    def title(self) -> str:
        return f"{self.job.target_lang} {self.label}" if self.job.is_one_of_several else self.label

    @cached_property
    def _inputs(self) -> dict[str, Any]:
        return self.inputs()

    def upstream(self) -> list[Stage]:
        return list(dict.fromkeys(leaf.stage for leaf in leaves(self._inputs) if isinstance(leaf, Output)))

    def requires(self) -> Sequence[Stage]:
        return self.waits_for() or self.upstream()

    def _current_key(self) -> dict[str, Any]:
        code = {"chained-ape": package_version(), **versions(self.libraries)}
        return msgspec.json.decode(msgspec.json.encode({"version": code, **keyed(self._inputs)}))

    key = cached_property(_current_key)

    @cached_property
    def directory(self) -> Path:
        return Path(self.job.work_dir, self.name, files.value_digest(self.key)[:16])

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
        if self.runtime.key == "cuda":
            wanted["gpus"] = 1
        return {name: min(amount, machine.capacity.get(name, 1)) for name, amount in wanted.items()}

    def complete(self) -> bool:
        if not self.__dict__.get("_complete"):
            try:
                self._complete = (
                    all(stage.complete() for stage in self.waits_for())
                    and all(stage.complete() for stage in self.upstream())
                    and _is_finished(self.directory)
                )
                if self._complete:  # The inputs may have been more readable when it was built.
                    restrict_folder(self.directory, self.job.umask)
            except UserError, OSError:
                return False  # `run` meets the same error, and there Luigi lets us report it.
        return self._complete

    def run(self) -> Iterator[Sequence[Stage]]:
        yield self.upstream()
        try:
            with withholding(self.job.umask):
                self.directory.parent.mkdir(parents=True, exist_ok=True)
                with locked(self.directory.with_suffix(".lock"), self.title):
                    if not _is_finished(self.directory):
                        self._build_and_publish()
        except KeyboardInterrupt:
            if parent_process():
                os._exit(1)  # A worker process would print a traceback; its parent says what happened.
            raise

    def _build_and_publish(self) -> None:
        partial = self.directory.with_suffix(".partial")
        if not _is_finished(partial):
            log.info("%s: %s", self.title, self._why_it_runs(partial))
            if not self.resumable:
                shutil.rmtree(partial, ignore_errors=True)
            partial.mkdir(exist_ok=True)
            restrict([partial], self.job.umask)  # A default ACL overrides the umask.
            files.remove_temporaries(partial)
            (partial / MANIFEST).unlink(missing_ok=True)
            try:
                files.write_json(partial / MANIFEST, self._build(partial))
            except Exception as error:
                # Libraries report a full disk in many ways, and seldom name the file.
                if shutil.disk_usage(partial).free < FULL_DISK_BYTES or _is_out_of_space(error, partial):
                    raise UserError(
                        f"Cannot write {partial}: no space left on its disk. Free some, and run the same "
                        "command again: finished stages are kept."
                    ) from error
                raise
            finally:
                if not (self.resumable or (partial / MANIFEST).exists() or any(partial.rglob("*.log"))):
                    shutil.rmtree(partial, ignore_errors=True)
        shutil.rmtree(self.directory, ignore_errors=True)
        restrict_folder(partial, self.job.umask)
        partial.rename(self.directory)

    def _build(self, out: Path) -> Manifest:
        started = time.monotonic()
        with machine.own_gpu() if self.runtime.value.device == "cuda" else nullcontext():
            counts = type(self).build(out, **opened(self._inputs)) or {}
        if self._current_key() != self.key:
            names = ", ".join(str(leaf) for leaf in leaves(self._inputs) if isinstance(leaf, Path))
            raise UserError(f"An input changed during the run ({names}). Run the same command again.")
        seconds = round(time.monotonic() - started, 2)
        finished = datetime.now(UTC).isoformat(timespec="microseconds")
        return Manifest(self.name, self.title, self.key, files.folder_digests(out), counts, seconds, finished)

    def _why_it_runs(self, partial: Path) -> str:
        if self.directory.exists():
            manifest = Manifest.read(self.directory)
            damaged = manifest.damaged(self.directory)[0] if manifest else MANIFEST
            return f"running again, because its cached {damaged} is damaged or gone"
        if self.resumable and partial.exists():
            return "resuming"
        # A crawl has thousands of stages of one name, and each reading all manifests would be quadratic.
        others = list(self.directory.parent.iterdir())[:MAX_MANIFESTS_SEARCHED]
        earlier = [each for each in map(Manifest.read, others) if each and each.label == self.title]
        if not earlier:
            return "running"
        reasons = list(changes(max(earlier, key=lambda each: each.finished).inputs, self.key))
        rest = [f"and {len(reasons) - MAX_REASONS} more"] if len(reasons) > MAX_REASONS else []
        return "running again: " + ", ".join(reasons[:MAX_REASONS] + rest)


def _is_out_of_space(error: Exception, folder: Path) -> bool:
    named = getattr(error, "filename", None)
    if isinstance(error, UserError) or (named and not Path(str(named)).is_relative_to(folder)):
        return False  # It names its own place, which may be a tool's scratch disk.
    return any(os.strerror(code) in str(error) for code in (errno.ENOSPC, errno.EDQUOT, errno.EFBIG))


def _is_finished(directory: Path) -> bool:
    manifest = Manifest.read(directory)
    return manifest is not None and not manifest.damaged(directory)
