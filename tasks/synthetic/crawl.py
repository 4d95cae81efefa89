"""From the shards of a crawl to the lines that are most like the post-edits."""

import shutil
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import cached_property
from itertools import chain, islice
from pathlib import Path
from typing import Any

import luigi

from apecore.crawl import shards
from apecore.errors import UserError
from apecore.languages import base_language
from apecore.progress import tally, track
from apecore.storage.corpus import Triple
from apecore.storage.lines import read_lines, write_lines
from apecore.synthetic.summary import Funnel
from tasks.cache.inputs import Given
from tasks.cache.stage import LIBRARIES, Stage
from tasks.data.preparing import FilterTriples, HeldOut, Parts

PART_LINES = 50_000


class _ReadsAddress(Stage):
    """A stage that reads one file or URL."""

    address: str = luigi.Parameter()  # type: ignore[assignment]
    resumable = True

    def inputs(self) -> dict[str, Any]:
        key = self.address if shards.is_url(self.address) else Path(self.address)
        return {"address": Given(self.address, key), "turns": Given(Path(self.job.work_dir, "crawl-turns"))}


@contextmanager
def _local_copy(address: str, out: Path, turns: Path) -> Iterator[Path]:
    """A download is kept only until it has been read."""
    if not shards.is_url(address):
        yield Path(address)
        return
    from apecore.crawl.download import download

    path = download(address, out / "download", turns)
    try:
        yield path
    except UserError as error:
        shutil.rmtree(path.parent)  # It is damaged, so the next run must fetch it anew.
        raise UserError(str(error).replace(str(path), address)) from error
    shutil.rmtree(path.parent)


class FetchList(_ReadsAddress):
    """`paths.txt`: a copy of a crawl's list of shards."""

    name = "crawl-list"

    @staticmethod
    def build(out: Path, address: str, turns: Path) -> None:
        with _local_copy(address, out, turns) as path:
            write_lines(out / "paths.txt", read_lines(path))


class CleanShard(_ReadsAddress):
    """The well-formed lines of one shard. It does not depend on the triples, so any domain can reuse it."""

    name = "crawl-clean"

    def inputs(self) -> dict[str, Any]:
        return super().inputs() | {"language": base_language(self.job.target_lang)}

    @staticmethod
    def build(out: Path, address: str, turns: Path, language: str) -> dict[str, Any]:
        from apecore.crawl.cleaning import clean_shard

        with _local_copy(address, out, turns) as path:
            return clean_shard(path, address, language, out)


class Deduplicate(Stage):
    """Marks the cleaned lines that are neither repeats nor in dev or test."""

    name = "crawl-deduplicate"

    @cached_property
    def addresses(self) -> list[str]:
        return shards.resolve(self.job.monolingual or "")

    def waits_for(self) -> Sequence[Stage]:
        lists = [FetchList(self.job, address) for address in self.addresses if shards.is_list(address)]
        return [HeldOut(self.job), *lists]  # Bad triples stop the run before any download.

    @cached_property
    def cleaned(self) -> list[CleanShard]:
        addresses = chain.from_iterable(map(self._shards_at, self.addresses))
        first = islice(addresses, self.job.recipe.synthetic.max_shards)
        return [CleanShard(self.job, address) for address in dict.fromkeys(first)]

    def _shards_at(self, address: str) -> Iterator[str]:
        if not shards.is_list(address):
            return iter([address])
        path = FetchList(self.job, address).path("paths.txt").read()
        return shards.read_list(path, address, self.job.recipe.synthetic.base_url)

    def inputs(self) -> dict[str, Any]:
        cleaned, language = [shard.path() for shard in self.cleaned], base_language(self.job.target_lang)
        return {"cleaned": cleaned, "held_out": HeldOut(self.job).parts(), "language": language}

    def funnel(self) -> Funnel:
        counts: Counter[str] = Counter()
        for stage in (*self.cleaned, self):
            counts.update(stage.manifest.counts)
        return list(counts.items())

    @staticmethod
    def build(out: Path, cleaned: list[Path], held_out: Parts, language: str) -> dict[str, Any]:
        from apecore.crawl.duplicates import mark_fresh

        return mark_fresh(cleaned, held_out_keys(held_out, language), out)


class LearnDomain(Stage):
    """The trigram model of the post-edits."""

    name = "crawl-domain"

    def inputs(self) -> dict[str, Any]:
        return {"train": FilterTriples(self.job).triples}

    @staticmethod
    def build(out: Path, train: Iterator[Triple]) -> None:
        from apecore.crawl.trigrams import learn_domain

        learn_domain([triple.pe for triple in train], out)


class Select(Stage):
    """The best lines as they were read, the very best first, in parts `0.txt`, `1.txt` and so on."""

    name = "crawl-select"
    libraries = (*LIBRARIES, "kenlm", "py3langid")

    def waits_for(self) -> Sequence[Stage]:
        return [Deduplicate(self.job), LearnDomain(self.job)]

    def inputs(self) -> dict[str, Any]:
        job, fresh = self.job, Deduplicate(self.job)
        return {
            "cleaned": [shard.path() for shard in fresh.cleaned],
            "marks": fresh.path(),
            "domain": LearnDomain(job).path(),
            "language": base_language(job.target_lang),
            "ranking": job.recipe.synthetic.ranking,
            "count": job.recipe.synthetic.lines_to_select,
            "origin": Given(job.monolingual),
            "funnel": Given(fresh.funnel()),
        }

    def parts(self) -> list[Path]:
        return [self.directory / f"{part}.txt" for part in range(len(self.manifest.outputs))]

    def funnel(self) -> Funnel:
        counts = self.manifest.counts
        funnel = [*Deduplicate(self.job).funnel(), ("in another language", counts["in another language"])]
        (_, read), *drops = funnel
        return [*funnel, ("ranked too low", read - sum(count for _, count in drops) - counts["selected"])]

    @staticmethod
    def build(
        out: Path, cleaned: list[Path], marks: Path, origin: str, funnel: Funnel, **options: Any
    ) -> dict[str, Any]:
        from apecore.crawl.duplicates import fresh_lines
        from apecore.crawl.selection import select_lines

        lines, other_language = select_lines(
            lambda purpose: track(fresh_lines(cleaned, marks), purpose, unit="blocks"), **options
        )
        if not lines:
            counts = tally(+Counter(dict(funnel) | {"in another language": other_language})) or "it is empty"
            raise UserError(
                f"{origin} (--monolingual) has no usable line: {counts}. "
                f"It must be UTF-8 text with whole sentences in the target language, {options['language']}."
            )
        write_parts(out, "txt", lines)
        return {"selected": len(lines), "in another language": other_language}


def write_parts(out: Path, suffix: str, lines: list[str]) -> None:
    """Each part is a task for the next stage."""
    for part, start in enumerate(range(0, len(lines), PART_LINES)):
        write_lines(out / f"{part}.{suffix}", lines[start : start + PART_LINES])


def held_out_keys(held_out: Parts, language: str) -> Any:
    """The keys of every side of dev and test."""
    from apecore.crawl.duplicates import sentence_keys

    return sentence_keys([text for triple in chain(*held_out.values()) for text in triple if text], language)
