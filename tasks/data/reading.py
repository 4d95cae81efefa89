"""Reading the user's triples, in whatever format, into the work directory."""

from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import luigi

from apecore.editing.composing import composed
from apecore.errors import UserError
from apecore.formats import read_corpus, resolve
from apecore.progress import log, tally, track
from apecore.storage.corpus import Triple, read_triples, write_triples
from apecore.storage.lines import read_lines
from tasks.cache.inputs import Given, Output
from tasks.cache.stage import Stage


class SplitStage(Stage):
    """A stage for the job's field named `split`."""

    split: str = luigi.Parameter()  # type: ignore[assignment]

    @property
    def triples(self) -> Output[Iterator[Triple]]:
        return Output(self, "triples.jsonl", read_triples)

    @property
    def origin(self) -> Given:
        """The split and its files, for messages."""
        files = resolve(getattr(self.job, self.split))
        names = ", ".join(map(str, files[:3])) + (f" and {len(files) - 3} more" if len(files) > 3 else "")
        return Given(f"--{self.split} ({names})")


class ReadCorpus(SplitStage):
    name = "read"

    def inputs(self) -> dict[str, Any]:
        job, spec = self.job, getattr(self.job, self.split)
        return {
            "files": Given(spec, [["".join(path.suffixes[-2:]), path] for path in resolve(spec)]),
            "origin": self.origin,
            "source_lang": job.source_lang,
            "target_lang": job.target_lang,
            "columns": job.columns,
            "encoding": job.encoding,
            "need_mt": job.mt_command is None,
        }

    @staticmethod
    def build(out: Path, files: str, origin: str, **options: Any) -> dict[str, Any]:
        skipped: Counter[str] = Counter()
        triples = track(read_corpus(files, skipped=skipped, **options), f"Reading {origin}", unit="triples")
        # Models learn composed accents (NFC), and are shown them whatever form a job has.
        write_triples(
            out / "triples.jsonl",
            (Triple(src and composed(src), mt and composed(mt), composed(pe)) for src, mt, pe in triples),
        )
        if not (out / "triples.jsonl").stat().st_size:
            why = f": it has no post-edits, only {tally(skipped)}" if skipped else ""
            raise UserError(f"{origin} is empty{why}.")
        if skipped:
            log.info("%s: skipped %s", origin, tally(skipped))
        names, count = (
            [path.name for path in resolve(files)],
            sum(1 for _ in read_lines(out / "triples.jsonl")),
        )
        return {"triples": count, "skipped": dict(skipped), "files": names}
