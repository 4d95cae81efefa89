"""What the tasks that users name have in common: options, checks before any work, and a closing summary."""

import re
import uuid
from collections.abc import Sequence
from functools import cached_property
from pathlib import Path
from typing import Any

import luigi
from luigi.cmdline_parser import CmdlineParser
from msgspec.structs import replace

from apecore import formats
from apecore.crawl import shards
from apecore.data.example import write_example
from apecore.errors import UserError
from apecore.formats.streams import codec
from apecore.languages import CODE
from apecore.progress import log
from apecore.settings import Runtime
from apecore.storage.files import check_output, file_digest
from apecore.storage.permissions import restrict, umask_for, withholding
from pipeline.kinds import BUILT_IN, locate
from pipeline.luigi_tasks import failures
from pipeline.luigi_tasks.setup import declare_resources
from pipeline.recipes import load_recipe
from pipeline.runtime import make_runtime
from tasks.cache import work_dir
from tasks.cache.stage import Stage
from tasks.job import Job
from tasks.secret import SecretParameter

EXAMPLE = Path("output/example")
EXAMPLE_DATA = EXAMPLE / "data"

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


@EntryTask.event_handler(luigi.Event.DEPENDENCY_PRESENT)
def _nothing_to_do(task: EntryTask) -> None:
    task.close("Nothing to do: everything is up to date.")


class JobTask(EntryTask):
    """An entry task that learns from triples. With no data options, it runs on the bundled example."""

    train = option("Triples to learn from: a prefix of .src, .mt and .pe, a file, a glob or a comma list.")
    dev = option("Triples to tune and check on. By default they are cut from --train.")
    test = option("Triples to report scores on. They decide nothing.")
    source_lang = option("The language of the source, such as en.")
    target_lang = option("The language of the MT, such as de or pt_BR. To train several: de,fr,ja.")
    tokenized: Any = luigi.BoolParameter(description="The triples are already tokenised.", positional=False)
    stages = option("The correctors to train, such as phrase or memory,phrase.", "memory,phrase,neural")
    recipe = option("A bundled recipe, such as quick, or a TOML file.")
    set = option("key=value,key=value over the recipe, such as gate=off.")
    engine = option("embedded or moses, for the phrase stage.", "embedded")
    monolingual = option("Target-language text to build synthetic triples from: files, globs or URLs.")
    synthetic = option("Ready-made synthetic triples.")
    seed = option("The seed of everything random.", "1")
    output = option("Where to write the result.")
    is_one_of_several = False

    @property
    def is_example(self) -> bool:
        # With a language but no data, a script's variable was probably empty: that must not pass for success.
        names = ("train", "dev", "test", "monolingual", "synthetic", "source_lang", "target_lang")
        return not any(getattr(self, name) for name in names)

    @property
    def default_threads(self) -> int | None:
        return 1 if self.is_example else None  # The example's networks are too small to gain from more.

    @cached_property
    def job(self) -> Job:
        return replace(self._options, umask=self.umask, is_one_of_several=self.is_one_of_several)

    @cached_property
    def _options(self) -> Job:
        data = self.example_options() if self.is_example else self._data_options()
        if self.engine not in ("embedded", "moses"):
            raise UserError(f"--engine takes embedded or moses, not '{self.engine}'.")
        if self.moses_root and self.engine != "moses":
            raise UserError("--moses-root is for --engine moses. Add that, or leave it out.")
        stages = self._stages()
        kinds = list(dict.fromkeys([*BUILT_IN, *stages]))
        return Job(
            work_dir=str(Path(self.work_dir).absolute()),
            columns=self.columns or None,
            encoding=None if self.is_example else codec(self.encoding),
            tokenized=self.tokenized,
            kinds=tuple(map(locate, kinds)),
            stages=stages,
            recipe=load_recipe(self.recipe or ("example" if self.is_example else "default"), self.set, kinds),
            engine=self.engine,
            mt_command=self.mt_command or None,
            mt_version=self.mt_version,
            protected_terms=str(Path(self.protected_terms).absolute()) if self.protected_terms else None,
            glossary=str(Path(self.glossary).absolute()) if self.glossary else None,
            seed=self.number("seed", 0),
            runtime=self.runtime,
            **data,
        )

    def example_options(self) -> dict[str, Any]:
        """Write the example's files, and return the fields of a job on them."""
        log.info("No data was given, so this runs on the bundled, generated example in %s.", EXAMPLE_DATA)
        check_output(EXAMPLE_DATA, [], folder=True)
        write_example(EXAMPLE_DATA)
        splits = {split: formats.absolute(str(EXAMPLE_DATA / split)) for split in ("train", "dev", "test")}
        return {"source_lang": "en", "target_lang": "de", **splits}

    def example_would_replace(self, output: object) -> UserError:
        return UserError(f"No data was given, and the example must not replace {output}. Give --train.")

    def input_files(self) -> list[Path]:
        job = self._options
        specs = filter(None, (job.train, job.dev, job.test, job.synthetic))
        files = [path for spec in specs for path in formats.resolve(spec)]
        if job.monolingual:
            files += [path for path in map(Path, shards.resolve(job.monolingual)) if path.exists()]
        files += [Path(name) for name in (job.protected_terms, job.glossary) if name]
        return files + ([Path(self.recipe)] if Path(self.recipe).is_file() else [])

    def sources(self) -> list[Path]:
        files = [path for path in self.input_files() if path != Path(self.recipe)]
        return files + (_listed_files(self._options) if self._options.monolingual else [])

    def preflight(self) -> None:
        check_readable(self.input_files())

    def _data_options(self) -> dict[str, Any]:
        self.require("train", "target_lang")
        for name in ("source_lang", "target_lang"):
            code = getattr(self, name)
            if code and not CODE.fullmatch(code):
                flag = f"--{name.replace('_', '-')}"
                raise UserError(f"{flag} takes a language code, such as de or pt_BR, not '{code}'.")
        specs = {name: getattr(self, name) for name in ("train", "dev", "test", "synthetic")}
        data = {name: formats.absolute(spec) for name, spec in specs.items() if spec}
        if self.monolingual:
            data["monolingual"] = shards.absolute(self.monolingual)
        return {"source_lang": self.source_lang or None, "target_lang": self.target_lang, **data}

    def _stages(self) -> tuple[str, ...]:
        names = ["phrase", "neural"] if self.stages == "both" else re.split(r"[,+ ]+", self.stages.strip())
        return tuple(dict.fromkeys([*(name for name in BUILT_IN if name in names), *names]))


def _listed_files(job: Job) -> list[Path]:
    """The local shards that local lists name."""
    lists = [
        name
        for name in shards.resolve(job.monolingual or "")
        if shards.is_list(name) and Path(name).is_file()
    ]
    named = (shards.read_list(Path(name), name, job.recipe.synthetic.base_url) for name in lists)
    return [Path(shard) for each in named for shard in each if not shards.is_url(shard)]


def check_readable(paths: Sequence[Path]) -> None:
    for path in paths:
        if path.exists() and not path.is_file():
            raise UserError(f"{path} is not a regular file. Stages read their inputs more than once.")
        file_digest(path)
