"""`SelectMonolingual` and `BuildSyntheticCorpus`: from a crawl to in-domain lines, and on to triples."""

from collections.abc import Iterator, Sequence
from functools import cached_property
from itertools import chain, zip_longest
from pathlib import Path
from typing import Any

from msgspec.structs import replace

from apecore.errors import UserError
from apecore.storage.files import check_output, copy_files, same_content
from apecore.storage.lines import read_lines, write_lines
from apecore.synthetic.summary import funnel_table
from pipeline.luigi_tasks.entry import option
from pipeline.luigi_tasks.job_task import EXAMPLE, EXAMPLE_DATA, JobTask
from tasks.cache.stage import Stage
from tasks.job import Job
from tasks.synthetic.crawl import Deduplicate, Select
from tasks.synthetic.triples import GeneratedWords, SyntheticText


class _CrawlTask(JobTask):
    select = option("How many of the best lines to keep. By default, four for each triple.")
    uses_gpu = False

    @cached_property
    def job(self) -> Job:
        job = super().job
        sizes = {name: self.number(name, 1) for name in ("select", "size") if getattr(self, name, "")}
        return replace(job, recipe=replace(job.recipe, synthetic=replace(job.recipe.synthetic, **sizes)))

    def example_options(self) -> dict[str, Any]:
        return super().example_options() | {"monolingual": str((EXAMPLE_DATA / "mono.txt").absolute())}

    def preflight(self) -> None:
        if not self.is_example:
            self.require("monolingual", "output")
        super().preflight()
        for path in self.output_files():
            check_output(path, self.input_files())

    def run(self) -> None:
        if self.is_example and self.output and any(path.is_file() for path in self.output_files()):
            raise self.example_would_replace(self.output)
        # Only now are the shards known that a list of paths names.
        listed = [Path(shard.address) for shard in Deduplicate(self.job).cleaned]
        for path in self.output_files():
            check_output(path, listed)
        super().run()


class SelectMonolingual(_CrawlTask):
    """Keep the lines of a crawl that are most like the post-edits."""

    def output_files(self) -> list[Path]:
        return [Path(self.output or EXAMPLE / "selected.txt")]

    def requires(self) -> Sequence[Stage]:
        return [Select(self.job)]

    def _lines(self) -> Iterator[str]:
        return chain.from_iterable(map(read_lines, Select(self.job).parts()))

    def delivered(self) -> bool:
        try:
            return all(
                new == old for new, old in zip_longest(self._lines(), read_lines(*self.output_files()))
            )
        except UserError:
            return False

    def deliver(self) -> None:
        (path,) = self.output_files()
        path.parent.mkdir(parents=True, exist_ok=True)
        write_lines(path, self._lines())

    def summary(self) -> list[str]:
        stage = Select(self.job)
        selected, wanted = stage.manifest.counts["selected"], self.job.recipe.synthetic.lines_to_select
        short = f"Only {selected:,} lines could be selected, fewer than the {wanted:,} asked for."
        return [
            funnel_table(stage.funnel(), "selected"),
            "",
            *([short] if selected < wanted else []),
            f"The selected lines are in {self.output_files()[0]}, the best first.",
        ]


class BuildSyntheticCorpus(_CrawlTask):
    """Make triples from a crawl that look like the real ones."""

    size = option("How many triples to make. By default, 500000.")

    @property
    def prefix(self) -> Path:
        return Path(self.output or EXAMPLE / "synthetic")

    def output_files(self) -> list[Path]:
        return [Path(f"{self.prefix}{end}") for end in (".src", ".mt", ".pe", "-summary.md")]

    def requires(self) -> Sequence[Stage]:
        return [SyntheticText(self.job)]

    def _copies(self) -> list[tuple[Path, Path]]:
        folder = SyntheticText(self.job).directory
        return [(folder / f"synthetic{path.suffix}", path) for path in self.output_files()[:3]]

    def delivered(self) -> bool:
        summary = self.output_files()[-1]
        return (
            all(same_content(new, old) if new.exists() else not old.exists() for new, old in self._copies())
            and summary.is_file()
            and summary.read_bytes() == f"{GeneratedWords(self.job).summary()}\n".encode()
        )

    def deliver(self) -> None:
        # Stale sides go first: a run that is stopped may leave one missing, but never one out of step.
        for new, old in self._copies():
            if not (new.exists() and same_content(new, old)):
                old.unlink(missing_ok=True)
        for new, old in self._copies():
            if new.exists():
                copy_files({old: new})
        write_lines(self.output_files()[-1], [GeneratedWords(self.job).summary()])

    def summary(self) -> list[str]:
        stage = GeneratedWords(self.job)
        written = ", ".join(str(old) for new, old in self._copies() if new.exists())
        return [
            stage.summary(),
            "",
            *filter(None, [stage.shortfall()]),
            f"{stage.manifest.counts['triples']:,} triples are in {written}.",
            f"To train on them, give TrainChainedAPE --synthetic {self.prefix}",
        ]
