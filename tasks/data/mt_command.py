"""Making the MT side of a bitext with `--mt-command`, in shards that are cached one by one."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import chain
from pathlib import Path
from typing import Any

import luigi
from xxhash import xxh3_64_intdigest

from apecore.errors import UserError
from apecore.progress import log
from apecore.storage.corpus import read_triples, write_triples
from apecore.storage.files import read_json, value_digest, write_json
from tasks.cache.stage import Stage
from tasks.data.reading import ReadCorpus

MIN_SHARD, USUAL_SHARD, MAX_SHARD = 2_000, 5_000, 10_000


class SourceShards(Stage):
    """The sources that lack an MT, in files named by their content."""

    name = "source-shards"
    split: str = luigi.Parameter()  # type: ignore[assignment]

    def requires(self) -> Sequence[Stage]:
        return [ReadCorpus(job=self.job, split=self.split)]

    def build(self, out: Path) -> dict[str, Any]:
        names = []
        for shard in _cut_by_content(self._sources()):
            names.append(value_digest(shard)[:16])
            write_json(out / f"{names[-1]}.json", shard)
        write_json(out / "order.json", names)
        if not names:
            log.info("--%s already has its MT, so --mt-command is not used for it.", self.split)
        return {"shards": len(names)}

    def _sources(self) -> Iterator[str]:
        for triple in read_triples(self.requires()[0].directory / "triples.jsonl"):
            if triple.mt is None:
                if triple.src is None:
                    spec = getattr(self.job, self.split)
                    raise UserError(f"{spec} (--{self.split}) has no source side for --mt-command.")
                yield triple.src


def _cut_by_content(sources: Iterable[str]) -> Iterator[list[str]]:
    """A shard ends where a segment's hash says so. An added line then leaves later shards as they were."""
    shard: list[str] = []
    for source in sources:
        shard.append(source)
        may_end = xxh3_64_intdigest(source.encode()) % (USUAL_SHARD - MIN_SHARD) == 0
        if len(shard) >= (MIN_SHARD if may_end else MAX_SHARD):
            yield shard
            shard = []
    if shard:
        yield shard


class TranslateShard(Stage):
    name = "translate-shard"
    split: str = luigi.Parameter()  # type: ignore[assignment]
    shard: str = luigi.Parameter()  # type: ignore[assignment]

    def requires(self) -> Sequence[Stage]:
        return [SourceShards(job=self.job, split=self.split)]

    def reads(self, upstream: Stage, output: str) -> bool:
        return output == f"{self.shard}.json"

    def settings(self) -> dict[str, Any]:
        return {"mt_command": self.job.mt_command, "mt_version": self.job.mt_version}

    def build(self, out: Path) -> dict[str, Any]:
        from apecore.data.mt_command import translate

        assert self.job.mt_command is not None
        sources = read_json(self.requires()[0].directory / f"{self.shard}.json", list[str])
        write_json(out / "mt.json", translate(self.job.mt_command, sources))
        return {"segments": len(sources)}


class Translate(Stage):
    """The `triples.jsonl` of `ReadCorpus`, with the MT filled in."""

    name = "translate"
    split: str = luigi.Parameter()  # type: ignore[assignment]

    def requires(self) -> Sequence[Stage]:
        return [ReadCorpus(job=self.job, split=self.split), SourceShards(job=self.job, split=self.split)]

    def requires_later(self) -> Sequence[Stage]:
        names = read_json(self.requires()[1].directory / "order.json", list[str])
        return [TranslateShard(job=self.job, split=self.split, shard=name) for name in names]

    def build(self, out: Path) -> dict[str, Any]:
        corpus = self.requires()[0]
        mt = chain.from_iterable(read_json(shard.directory / "mt.json") for shard in self.requires_later())
        triples = read_triples(corpus.directory / "triples.jsonl")
        filled = (triple._replace(mt=next(mt)) if triple.mt is None else triple for triple in triples)
        write_triples(out / "triples.jsonl", filled)
        return corpus.manifest.counts | {"without_mt": 0, "translated": corpus.manifest.counts["without_mt"]}
