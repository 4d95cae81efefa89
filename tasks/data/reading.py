"""Reading the user's triples, in whatever format, into the work directory."""

from collections import Counter
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import luigi

from apecore.errors import UserError
from apecore.formats import read_corpus, resolve
from apecore.progress import log, tally, track
from apecore.storage.corpus import Triple, write_triples
from tasks.cache.stage import Stage


class ReadCorpus(Stage):
    """`triples.jsonl`, from the job's field named `split`."""

    name = "read"
    split: str = luigi.Parameter()  # type: ignore[assignment]

    @property
    def spec(self) -> str:
        return getattr(self.job, self.split)

    @property
    def described(self) -> str:
        files = self.files()
        names = ", ".join(map(str, files[:3])) + (f" and {len(files) - 3} more" if len(files) > 3 else "")
        return f"--{self.split} ({names})"

    def files(self) -> Sequence[Path]:
        return resolve(self.spec)

    def settings(self) -> dict[str, Any]:
        job = self.job
        return {
            "suffixes": ["".join(path.suffixes[-2:]) for path in self.files()],
            "source_lang": job.source_lang,
            "target_lang": job.target_lang,
            "columns": job.columns,
            "need_mt": job.mt_command is None,
        }

    def build(self, out: Path) -> dict[str, Any]:
        counts = {"triples": 0, "without_mt": 0}
        skipped: Counter[str] = Counter()
        write_triples(out / "triples.jsonl", self._triples(counts, skipped))
        if not counts["triples"]:
            why = f": it has no post-edits, only {tally(skipped)}" if skipped else ""
            raise UserError(f"{self.described} is empty{why}.")
        if skipped:
            log.info("%s: skipped %s", self.label, tally(skipped))
        return {**counts, "skipped": dict(skipped)}

    def _triples(self, counts: dict[str, int], skipped: Counter[str]) -> Iterator[Triple]:
        job = self.job
        triples = read_corpus(
            self.spec,
            job.source_lang,
            job.target_lang,
            columns=job.columns,
            need_mt=job.mt_command is None,
            skipped=skipped,
        )
        for triple in track(triples, f"Reading {self.split}", unit="triples"):
            counts["triples"] += 1
            counts["without_mt"] += triple.mt is None
            yield triple
