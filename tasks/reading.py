"""Reading the user's triples, in whatever format, into the work directory."""

from collections import Counter
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import luigi

from apecore.corpus import Triple, write_triples
from apecore.errors import UserError
from apecore.progress import track
from tasks.stage import Stage


class ReadCorpus(Stage):
    name = "read"
    split: str = luigi.Parameter()  # type: ignore[assignment]

    @property
    def spec(self) -> str:
        return getattr(self.job, self.split)

    def files(self) -> Sequence[Path]:
        from apecore.formats import resolve

        return resolve(self.spec)

    def settings(self) -> dict[str, Any]:
        return {
            "suffixes": [path.suffixes[-2:] for path in self.files()],
            "source_lang": self.job.source_lang,
            "target_lang": self.job.target_lang,
            "translates": self.job.mt_command is not None,
        }

    def build(self, out: Path) -> dict[str, Any]:
        counts = Counter(triples=0, with_source=0, without_mt=0)
        write_triples(out / "triples.jsonl", self._triples(counts))
        if not counts["triples"]:
            raise UserError(f"{self.spec} (--{self.split}) is empty.")
        if counts["without_mt"] and self.job.mt_command is None:
            raise UserError(
                f"{self.spec} (--{self.split}) has no machine translation for {counts['without_mt']:,} of its "
                f"{counts['triples']:,} segments. Add the MT side, or make it with --mt-command."
            )
        return dict(counts)

    def _triples(self, counts: Counter[str]) -> Iterator[Triple]:
        from apecore.formats import read_corpus

        triples = read_corpus(self.spec, self.job.source_lang, self.job.target_lang)
        for triple in track(triples, f"Reading {self.split}", unit="triples"):
            counts["triples"] += 1
            counts["with_source"] += bool(triple.src)
            counts["without_mt"] += triple.mt is None
            yield triple
