"""The base of all stages: a Luigi task whose output is a directory named by a hash of what it reads."""

import shutil
import time
from collections.abc import Iterator, Sequence
from datetime import UTC, datetime
from functools import cached_property
from pathlib import Path
from typing import Any, ClassVar

import luigi
import msgspec
from filelock import FileLock

from apecore.files import file_digest, folder_digests, value_digest, write_json
from apecore.progress import log
from tasks.job import Job, JobParameter
from tasks.manifest import MANIFEST, Manifest


class Stage(luigi.Task):
    """A subclass says what it reads (`requires`, `files`, `settings`) and how to `build` its output.

    The key hashes the *content* of upstream outputs, so a change that leaves a stage's output as it was
    stops there. It follows that `directory` is known only once the upstream stages are complete.
    Import heavy libraries inside `build`: a run with nothing to do must not pay for them.
    """

    job: Job = JobParameter(visibility=luigi.parameter.ParameterVisibility.HIDDEN)  # type: ignore[assignment]

    name: ClassVar[str]
    version: ClassVar[int] = 1  # Raise it when the same inputs should give another output.
    resumable: ClassVar[bool] = False  # Whether `build` can go on from what an interrupted attempt left.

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
    def recipe(self) -> dict[str, Any]:
        upstream = [
            {
                f"{stage.name}/{name}": digest
                for name, digest in stage.manifest.outputs.items()
                if self.reads(stage, name)
            }
            for stage in (*self.requires(), *self.requires_later())
        ]
        files = [file_digest(path) for path in self.files()]
        settings = msgspec.json.decode(msgspec.json.encode(self.settings()))
        return {"version": self.version, "settings": settings, "files": files, "upstream": upstream}

    @cached_property
    def directory(self) -> Path:
        return Path(self.job.work_dir, self.name, value_digest(self.recipe)[:16])

    @cached_property
    def manifest(self) -> Manifest:
        manifest = Manifest.read(self.directory)
        assert manifest, f"{self.directory} is not complete"
        return manifest

    def complete(self) -> bool:
        if not self.__dict__.get("_complete"):
            self._complete = (
                all(stage.complete() for stage in self.requires())
                and all(stage.complete() for stage in self.requires_later())
                and self._is_cached()
            )
        return self._complete

    def run(self) -> Iterator[Sequence["Stage"]]:
        yield self.requires_later()
        self.directory.parent.mkdir(parents=True, exist_ok=True)
        # Another run that shares the work directory may be building the same stage.
        with FileLock(self.directory.with_suffix(".lock")):
            if not self._is_cached():
                self._build_and_publish()

    def _is_cached(self) -> bool:
        manifest = Manifest.read(self.directory)
        return manifest is not None and manifest.matches(self.directory)

    def _build_and_publish(self) -> None:
        log.info("%s: running", self.name)
        partial = self.directory.with_suffix(".partial")
        if not self.resumable:
            shutil.rmtree(partial, ignore_errors=True)
        partial.mkdir(exist_ok=True)
        (partial / MANIFEST).unlink(missing_ok=True)
        started = time.monotonic()
        counts = self.build(partial)
        seconds = round(time.monotonic() - started, 2)
        finished = datetime.now(UTC).isoformat(timespec="seconds")
        manifest = Manifest(self.name, self.recipe, folder_digests(partial), counts, seconds, finished)
        write_json(partial / MANIFEST, manifest)
        shutil.rmtree(self.directory, ignore_errors=True)
        partial.rename(self.directory)
