"""From the shards of a crawl to the lines that are most like the post-edits."""

import shutil
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import cached_property
from itertools import chain, islice
from pathlib import Path
from typing import TYPE_CHECKING, Any

import luigi

from apecore.crawl import shards
from apecore.errors import UserError
from apecore.languages import base_language
from apecore.progress import track
from apecore.storage.corpus import read_triples
from apecore.storage.lines import read_lines, write_lines
from apecore.synthetic.summary import Funnel
from tasks.cache.stage import Stage
from tasks.data.preparing import FilterTriples, HeldOut
from tasks.job import Job

if TYPE_CHECKING:
    import numpy as np

PART_LINES = 50_000


class _ReadsAddress(Stage):
    """A stage that reads one file or URL. A download is kept only until it has been read."""

    address: str = luigi.Parameter()  # type: ignore[assignment]
    resumable = True

    def files(self) -> Sequence[Path]:
        return [] if shards.is_url(self.address) else [Path(self.address)]

    def settings(self) -> dict[str, Any]:
        return {"url": self.address if shards.is_url(self.address) else None}

    @contextmanager
    def local_copy(self, out: Path) -> Iterator[Path]:
        if not shards.is_url(self.address):
            yield Path(self.address)
            return
        from apecore.crawl.download import download

        path = download(self.address, out / "download")
        try:
            yield path
        except UserError as error:
            shutil.rmtree(path.parent)  # It is damaged, so the next run must fetch it anew.
            raise UserError(str(error).replace(str(path), self.address)) from error
        shutil.rmtree(path.parent)


class FetchList(_ReadsAddress):
    """`paths.txt`: a copy of a crawl's list of shards."""

    name = "crawl-list"

    def build(self, out: Path) -> dict[str, Any]:
        with self.local_copy(out) as path:
            write_lines(out / "paths.txt", read_lines(path))
        return {}


class CleanShard(_ReadsAddress):
    """The well-formed lines of one shard. It does not depend on the triples, so any domain can reuse it."""

    name = "crawl-clean"

    def settings(self) -> dict[str, Any]:
        return super().settings() | {"language": base_language(self.job.target_lang)}

    def build(self, out: Path) -> dict[str, Any]:
        from apecore.crawl.cleaning import clean_shard

        with self.local_copy(out) as path:
            return clean_shard(path, self.address, base_language(self.job.target_lang), out)


class Deduplicate(Stage):
    """Marks the cleaned lines that are neither repeats nor in dev or test."""

    name = "crawl-deduplicate"

    @cached_property
    def addresses(self) -> list[str]:
        return shards.resolve(self.job.monolingual or "")

    def requires(self) -> Sequence[Stage]:
        lists = [FetchList(self.job, address) for address in self.addresses if shards.is_list(address)]
        return [HeldOut(self.job), *lists]

    def requires_later(self) -> Sequence[Stage]:
        addresses = chain.from_iterable(map(self._shards_at, self.addresses))
        first = islice(addresses, self.job.recipe.synthetic.max_shards)
        return [CleanShard(self.job, address) for address in dict.fromkeys(first)]

    def _shards_at(self, address: str) -> Iterator[str]:
        if not shards.is_list(address):
            return iter([address])
        path = FetchList(self.job, address).directory / "paths.txt"
        return shards.read_list(path, address, self.job.recipe.synthetic.base_url)

    def settings(self) -> dict[str, Any]:
        return {"language": base_language(self.job.target_lang)}

    def build(self, out: Path) -> dict[str, Any]:
        from apecore.crawl.duplicates import mark_fresh

        cleaned = [stage.directory for stage in self.requires_later()]
        return mark_fresh(cleaned, held_out_keys(self.job), out)


class LearnDomain(Stage):
    """The trigram model of the post-edits."""

    name = "crawl-domain"

    def requires(self) -> Sequence[Stage]:
        return [FilterTriples(self.job)]

    def reads(self, upstream: Stage, output: str) -> bool:
        return output == "train.jsonl"

    def build(self, out: Path) -> dict[str, Any]:
        from apecore.crawl.ranking import learn_domain

        post_edits = [triple.pe for triple in read_triples(FilterTriples(self.job).directory / "train.jsonl")]
        learn_domain(post_edits, out)
        return {"post-edits": len(post_edits)}


class Select(Stage):
    """The best lines as they were read, the very best first, in parts `0.txt`, `1.txt` and so on."""

    name = "crawl-select"

    def requires(self) -> Sequence[Stage]:
        return [Deduplicate(self.job), LearnDomain(self.job)]

    def requires_later(self) -> Sequence[Stage]:
        return Deduplicate(self.job).requires_later()

    def settings(self) -> dict[str, Any]:
        settings = self.job.recipe.synthetic
        language = base_language(self.job.target_lang)
        return {"language": language, "ranking": settings.ranking, "count": settings.lines_to_select}

    def parts(self) -> list[Path]:
        return [self.directory / f"{part}.txt" for part in range(len(self.manifest.outputs))]

    def funnel(self) -> Funnel:
        counts = self.manifest.counts
        funnel = self._funnel_to_language(counts["in another language"])
        (_, read), *drops = funnel
        return [*funnel, ("ranked too low", read - sum(count for _, count in drops) - counts["selected"])]

    def _funnel_to_language(self, other_language: int) -> Funnel:
        counts: Counter[str] = Counter()
        for stage in (*self.requires_later(), Deduplicate(self.job)):
            counts.update(stage.manifest.counts)
        return [*counts.items(), ("in another language", other_language)]

    def build(self, out: Path) -> dict[str, Any]:
        from apecore.crawl.duplicates import fresh_lines
        from apecore.crawl.selection import select_lines

        cleaned = [stage.directory for stage in self.requires_later()]

        def crawl(purpose: str) -> Iterator[list[str]]:
            return track(fresh_lines(cleaned, Deduplicate(self.job).directory), purpose, unit="blocks")

        lines, other_language = select_lines(crawl, LearnDomain(self.job).directory, **self.settings())
        if not lines:
            funnel = self._funnel_to_language(other_language)
            counts = ", ".join(f"{count:,} {reason}" for reason, count in funnel if count) or "it is empty"
            raise UserError(
                f"{self.job.monolingual} (--monolingual) has no usable line: {counts}. "
                f"It must be UTF-8 text with whole sentences in the target language, {self.job.target_lang}."
            )
        write_parts(out, "txt", lines)
        return {"selected": len(lines), "in another language": other_language}


def write_parts(out: Path, suffix: str, lines: list[str]) -> None:
    """Each part is a task for the next stage."""
    for part, start in enumerate(range(0, len(lines), PART_LINES)):
        write_lines(out / f"{part}.{suffix}", lines[start : start + PART_LINES])


def held_out_keys(job: Job) -> "np.ndarray":
    """The keys of every side of dev and test, for a stage that requires `HeldOut`."""
    from apecore.crawl.duplicates import sentence_keys

    triples = chain.from_iterable(map(HeldOut(job).triples, ("tune", "check", "test")))
    return sentence_keys(
        [text for triple in triples for text in triple if text], base_language(job.target_lang)
    )
