"""The options of the tasks that learn from triples, and the `Job` that they come to."""

import re
from functools import cached_property
from pathlib import Path
from typing import Any

import luigi
from msgspec.structs import replace

from apecore import formats
from apecore.crawl import shards
from apecore.data.example import write_example
from apecore.errors import UserError
from apecore.formats.streams import codec
from apecore.languages import CODE
from apecore.progress import log
from apecore.storage.files import check_output
from pipeline.kinds import BUILT_IN, locate
from pipeline.luigi_tasks.entry import EntryTask, check_readable, option
from pipeline.recipes import load_recipe
from tasks.job import Job

EXAMPLE = Path("output/example")
EXAMPLE_DATA = EXAMPLE / "data"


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

    def read_recipe(self, default: str = "default") -> Any:
        name = self.recipe or ("example" if self.is_example else "default")
        return load_recipe(name, self.set, self._kinds(), default)

    def _kinds(self) -> list[str]:
        return list(dict.fromkeys([*BUILT_IN, *self._stages()]))

    @cached_property
    def _options(self) -> Job:
        data = self.example_options() if self.is_example else self._data_options()
        if self.engine not in ("embedded", "moses"):
            raise UserError(f"--engine takes embedded or moses, not '{self.engine}'.")
        if self.moses_root and self.engine != "moses":
            raise UserError("--moses-root is for --engine moses. Add that, or leave it out.")
        stages = self._stages()
        return Job(
            work_dir=str(Path(self.work_dir).absolute()),
            columns=self.columns or None,
            encoding=None if self.is_example else codec(self.encoding),
            tokenized=self.tokenized,
            kinds=tuple(map(locate, self._kinds())),
            stages=stages,
            recipe=self.read_recipe(),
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

    @property
    def uses_gpu(self) -> bool:
        return any(self.job.kind(name).uses_gpu for name in self.job.stages)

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
