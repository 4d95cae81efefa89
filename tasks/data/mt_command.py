"""Making the MT side of a bitext with `--mt-command`, in shards that are cached one by one."""

from collections.abc import Iterator, Sequence
from itertools import chain
from pathlib import Path
from typing import Any

import luigi

from apecore.data.sharding import cut_by_content
from apecore.errors import UserError
from apecore.progress import log
from apecore.storage.corpus import Triple, write_triples
from apecore.storage.files import read_json, value_digest, write_json
from tasks.cache.inputs import Given
from tasks.cache.stage import Stage
from tasks.data.reading import ReadCorpus, SplitStage
from tasks.job import Job
from tasks.secret import conceal


def corpus_stage(job: Job, split: str) -> SplitStage:
    """The stage whose `triples` are this split with its MT side."""
    return (ReadCorpus if job.mt_command is None else Translate)(job, split)


class SourceShards(SplitStage):
    """The sources that lack an MT, in files named by their content."""

    name = "source-shards"

    def inputs(self) -> dict[str, Any]:
        return {"triples": ReadCorpus(self.job, self.split).triples, "origin": self.origin}

    @staticmethod
    def build(out: Path, triples: Iterator[Triple], origin: str) -> None:
        def source(triple: Triple) -> str:
            if triple.src is None:
                raise UserError(f"{origin} has no source side for --mt-command.")
            return triple.src

        names = []
        for shard in cut_by_content(source(triple) for triple in triples if triple.mt is None):
            names.append(value_digest(shard)[:16])
            write_json(out / f"{names[-1]}.json", shard)
        write_json(out / "order.json", names)
        if not names:
            log.info("%s already has its MT, so --mt-command is not used for it.", origin)


class TranslateShard(SplitStage):
    name = "translate-shard"
    libraries = ()
    shard: str = luigi.Parameter()  # type: ignore[assignment]

    def inputs(self) -> dict[str, Any]:
        job = self.job
        command = Given(job.mt_command, {"hash": conceal(job.mt_command), "version": job.mt_version})
        return {"sources": SourceShards(job, self.split).json(f"{self.shard}.json"), "mt_command": command}

    @staticmethod
    def build(out: Path, sources: list[str], mt_command: str) -> None:
        from apecore.data.mt_command import translate

        write_json(out / "mt.json", translate(mt_command, sources))


class Translate(SplitStage):
    """The triples of `ReadCorpus`, with the MT filled in."""

    name = "translate"

    def waits_for(self) -> Sequence[Stage]:
        return [SourceShards(self.job, self.split)]

    def inputs(self) -> dict[str, Any]:
        names = SourceShards(self.job, self.split).json("order.json").read()
        shards = [TranslateShard(self.job, self.split, name).path("mt.json") for name in names]
        return {"triples": ReadCorpus(self.job, self.split).triples, "shards": shards}

    @staticmethod
    def build(out: Path, triples: Iterator[Triple], shards: list[Path]) -> None:
        mt = chain.from_iterable(map(read_json, shards))
        filled = (triple._replace(mt=next(mt)) if triple.mt is None else triple for triple in triples)
        write_triples(out / "triples.jsonl", filled)
