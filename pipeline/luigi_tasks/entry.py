"""What the tasks that users name have in common: options, checks before any work, and a closing summary."""

import uuid
from collections.abc import Sequence
from functools import cache, cached_property
from pathlib import Path
from typing import Any

import luigi
from luigi.cmdline_parser import CmdlineParser

from apecore.errors import UserError
from apecore.progress import log
from apecore.settings import Runtime
from apecore.storage.files import check_output, file_digest
from apecore.storage.permissions import restrict, umask_for, withholding
from pipeline.luigi_tasks import failures
from pipeline.luigi_tasks.setup import declare_resources
from pipeline.runtime import make_runtime
from tasks.cache import machine, work_dir
from tasks.cache.stage import Stage
from tasks.secret import SecretParameter

# The options that mean nothing when they are empty.
NEVER_EMPTY = (
    *("train", "dev", "test", "monolingual", "synthetic", "mt", "src", "mt_command", "protected_terms"),
    *("glossary", "model", "output", "work_dir"),
)


def option(description: str, default: str = "", kind: Any = luigi.Parameter) -> Any:
    return kind(default=default, description=description, positional=False)


class EntryTask(luigi.Task):
    """A subclass names its stages (`requires`) and copies their results to where the user wants them."""

    work_dir = option("Where stages are cached.", "work")
    device = option("auto, cpu, cuda or cuda:N.", "auto")
    threads = option("Threads for one stage. By default, the cores divided by --workers.")
    moses_root = option("The folder of your Moses, for --engine moses.")
    mt_command = option(
        "A command that translates line by line, to make the MT side from the source.", kind=SecretParameter
    )
    mt_version = option("Change it when the engine behind --mt-command changes.")
    columns = option("The columns of a table, such as src=English,mt=Raw,pe=3.")
    encoding = option("The encoding of text files that have no BOM and declare none.", "UTF-8")
    protected_terms = option("Terms that no edit may touch: one a line, a table or TBX.")
    glossary = option("Required and forbidden translations: CSV, TSV, xlsx or TBX.")

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        # Each worker of a central scheduler sees its own command through, and so exits with the right code.
        self.task_id += f"_{uuid.uuid4().hex[:8]}"
        self._refuse_empty_options(kwargs)
        check_output(Path(self.work_dir), [], folder=True)
        self.preflight()
        self._check_device()
        self.requires()  # Luigi would bury an error here, such as a name that is not UTF-8, in a traceback.
        if CmdlineParser.get_instance():  # Made in Python, a task leaves the scheduler to its caller.
            declare_resources()
        with withholding(self.umask):
            work_dir.enter(Path(self.work_dir).absolute())
        failures.no_outcome[0] = True

    def _refuse_empty_options(self, arguments: dict[str, Any]) -> None:
        """A script's variable was probably unset, and Luigi would take the option as not given."""
        given = {}
        if (parser := CmdlineParser.get_instance()) and parser.known_args.root_task == self.task_family:
            given = vars(parser.known_args)
        elif arguments.get("output"):  # Luigi's own copies of a task name every parameter, even if empty.
            given = {"train": arguments.get("train")}
        for name in NEVER_EMPTY:
            if isinstance(value := given.get(name), str) and not value.strip(", \t"):
                raise UserError(f"--{name.replace('_', '-')} is empty. Give it a value, or leave it out.")

    def _check_device(self) -> None:
        if self.uses_gpu:
            _log_device(self.runtime.device)
        elif self.device != "auto":
            machine.probe(self.runtime.device)

    @property
    def uses_gpu(self) -> bool:
        """Whether any of its stages may run on `--device`."""
        return any(stage.uses_gpu for stage in self.requires())

    def sources(self) -> list[Path]:
        """The files whose text the outputs can hold."""
        return []

    def output_files(self) -> list[Path]:
        """What `deliver` writes, whether it exists yet or not."""
        return []

    def destination(self) -> list[Path]:
        """The files or the folder that the user named for them."""
        return self.output_files()

    @cached_property
    def umask(self) -> int:
        return umask_for(self.sources(), [Path(self.work_dir), *self.destination()])

    def preflight(self) -> None:
        """Raise `UserError` for whatever would make the run fail later."""

    def requires(self) -> Sequence[Stage]:
        raise NotImplementedError

    def delivered(self) -> bool:
        """Whether the outputs are already what the complete stages would give."""
        raise NotImplementedError

    def deliver(self) -> None:
        raise NotImplementedError

    def summary(self) -> list[str]:
        raise NotImplementedError

    @property
    def default_threads(self) -> int | None:
        """None shares the cores among the workers."""
        return None

    @cached_property
    def runtime(self) -> Runtime:
        threads = self.number("threads", 1) if self.threads else self.default_threads
        return make_runtime(self.device, threads, self.moses_root or None, luigi.interface.core().workers)

    def number(self, name: str, least: int) -> int:
        text = str(getattr(self, name))
        if not text.isdecimal() or int(text) < least:
            raise UserError(f"--{name} takes a whole number from {least} up, not '{text}'.")
        return int(text)

    def require(self, *names: str) -> None:
        if missing := [f"--{name.replace('_', '-')}" for name in names if not getattr(self, name)]:
            raise UserError(f"{self.task_family} needs {' and '.join(missing)}.")

    def complete(self) -> bool:
        return all(stage.complete() for stage in self.requires()) and self.delivered()

    def run(self) -> None:
        restrict(self.output_files(), self.umask)  # A new file takes the permissions of the one it replaces.
        with withholding(self.umask):
            self.deliver()
        self.close()

    def close(self, *first_lines: str) -> None:
        restrict(self.output_files(), self.umask)
        print(*first_lines, "", *self.summary(), sep="\n", flush=True)
        failures.no_outcome[0] = False


@cache  # A run of several languages has a task for each.
def _log_device(wanted: str) -> None:
    log.info("The device is %s.", machine.probe(wanted)[1])


@EntryTask.event_handler(luigi.Event.DEPENDENCY_PRESENT)
def _nothing_to_do(task: EntryTask) -> None:
    task.close("Nothing to do: everything is up to date.")


def check_readable(paths: Sequence[Path]) -> None:
    for path in paths:
        if path.exists() and not path.is_file():
            raise UserError(f"{path} is not a regular file. Stages read their inputs more than once.")
        file_digest(path)
