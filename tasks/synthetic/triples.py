"""The synthetic triples: as words to train on, and as text for the user."""

from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import chain, compress, islice
from pathlib import Path
from typing import Any

from apecore.errors import UserError
from apecore.progress import log, track
from apecore.storage.corpus import Triple, read_triples, read_words, write_words
from apecore.storage.files import read_json
from apecore.storage.lines import read_lines, write_lines
from apecore.synthetic.summary import Funnel, funnel_table, profile_table
from tasks.cache.stage import Stage
from tasks.data.preparing import FilterTriples, HeldOut, Tokenise, corpus_stage
from tasks.job import Job
from tasks.synthetic.crawl import Select, held_out_keys
from tasks.synthetic.generation import SIDES, MakeSource, MatchErrors


def _sides(job: Job) -> list[str]:
    return ["src", "mt", "pe"] if Tokenise(job).manifest.counts["has_source"] else ["mt", "pe"]


class GeneratedWords(Stage):
    """The `Corpus` prefix `synthetic` made from `--monolingual`, and `synthetic.txt`, its lines as read."""

    name = "synthetic-triples"

    def requires(self) -> Sequence[Stage]:
        return [MatchErrors(self.job), HeldOut(self.job)]

    def requires_later(self) -> Sequence[Stage]:
        parts = MatchErrors(self.job).parts() if "src" in _sides(self.job) else ()
        return [MakeSource(self.job, part) for part in parts]

    def settings(self) -> dict[str, Any]:
        return {"size": self.job.recipe.synthetic.size}

    def build(self, out: Path) -> dict[str, Any]:
        from apecore.metrics.ter import ter_statistics
        from apecore.synthetic.generation import are_usable
        from apecore.synthetic.matching import error_profile

        matched = MatchErrors(self.job)
        paths = {side: [matched.directory / f"{part}.{side}" for part in matched.parts()] for side in SIDES}
        usable: list[bool] = []
        if sources := [stage.directory / "src" for stage in self.requires_later()]:
            paths["src"], held_out = sources, held_out_keys(self.job)
            usable = [fit for path in sources for fit in are_usable(list(read_words(path)), held_out)]
            if not any(usable):
                raise UserError("The PE→SRC model made no usable source. Raise synthetic.epochs with --set.")
        for side, parts in paths.items():
            lines = chain.from_iterable(map(read_lines, parts))
            kept = compress(lines, usable) if sources else lines
            write_lines(out / f"synthetic.{side}", islice(kept, self.job.recipe.synthetic.size))
        statistics = ter_statistics(*(list(read_words(out / f"synthetic.{side}")) for side in ("mt", "pe")))
        return {
            "triples": len(statistics),
            "unusable": usable.count(False),
            "profile": error_profile(statistics),
        }

    def funnel(self) -> Funnel:
        selected = Select(self.job).manifest.counts["selected"]
        candidates = MatchErrors(self.job).manifest.counts["candidates"]
        unusable, triples = self.manifest.counts["unusable"], self.manifest.counts["triples"]
        return [
            *Select(self.job).funnel(),
            ("too many words, or unusable MT", selected - candidates),
            ("not picked by TER matching", candidates - unusable - triples),
            ("unusable source", unusable),
        ]

    def summary(self) -> str:
        profiles = MatchErrors(self.job).manifest.counts["profiles"] | {
            "Synthetic": self.manifest.counts["profile"]
        }
        return f"{funnel_table(self.funnel(), 'triples kept')}\n\n{profile_table(profiles)}"

    def shortfall(self) -> str | None:
        triples, size = self.manifest.counts["triples"], self.job.recipe.synthetic.size
        if triples == size:
            return None
        return (
            f"Only {triples:,} synthetic triples could be made, fewer than the {size:,} asked for. That left "
            "TER matching no choice: give or select more monolingual text, or ask for fewer triples."
        )


class ReadyMadeWords(Stage):
    """The `Corpus` prefix `synthetic` read from `--synthetic`, and filtered like the real triples."""

    name = "synthetic-tokenise"

    def requires(self) -> Sequence[Stage]:
        return [corpus_stage(self.job, "synthetic"), HeldOut(self.job), Tokenise(self.job)]

    def reads(self, upstream: Stage, output: str) -> bool:
        return not isinstance(upstream, Tokenise)

    def settings(self) -> dict[str, Any]:
        recipe = self.job.recipe
        filters = recipe.filters if recipe.filter else None
        return Tokenise(self.job).settings() | {"filters": filters, "sides": _sides(self.job)}

    def build(self, out: Path) -> dict[str, Any]:
        source, target = self.job.tokenizers()
        dropped: Counter[str] = Counter()
        triples = list(self._kept(dropped))
        reasons = ", ".join(f"{count:,} {reason}" for reason, count in dropped.most_common())
        if not triples:
            raise UserError(f"The filters leave nothing of {self.job.synthetic} (--synthetic): {reasons}.")
        if dropped:
            log.info("%s: kept %s triples, dropped %s", self.name, f"{len(triples):,}", reasons)
        for side in _sides(self.job):
            texts = (
                getattr(triple, side) or ""
                for triple in track(triples, f"Tokenising {side}", len(triples), "segments")
            )
            write_words(out / f"synthetic.{side}", map((source if side == "src" else target).words, texts))
        return {"triples": len(triples), "dropped": dict(dropped)}

    def _kept(self, dropped: Counter[str]) -> Iterator[Triple]:
        from apecore.data.filters import Overlap, TripleFilter

        held_out = Overlap(chain.from_iterable(map(HeldOut(self.job).triples, ("tune", "check", "test"))))
        filters = TripleFilter(self.settings()["filters"], held_out)
        for triple in read_triples(corpus_stage(self.job, "synthetic").directory / "triples.jsonl"):
            if reason := filters.reason_to_drop(triple):
                dropped[reason] += 1
            else:
                yield triple


class SyntheticWords(Stage):
    """The `Corpus` prefix `synthetic`: all that `--monolingual` and `--synthetic` give."""

    name = "synthetic-words"

    def requires(self) -> Sequence[Stage]:
        given = {GeneratedWords: self.job.monolingual, ReadyMadeWords: self.job.synthetic}
        return [stage(self.job) for stage, spec in given.items() if spec]

    def build(self, out: Path) -> dict[str, Any]:
        for side in _sides(self.job):
            paths = (stage.directory / f"synthetic.{side}" for stage in self.requires())
            write_lines(out / f"synthetic.{side}", chain.from_iterable(map(read_lines, paths)))
        if self.job.monolingual and (shortfall := GeneratedWords(self.job).shortfall()):
            log.warning(shortfall)
        return {"triples": sum(stage.manifest.counts["triples"] for stage in self.requires())}


class SyntheticText(Stage):
    """`synthetic.src`, `.mt` and `.pe`, in the form of the user's own triples."""

    name = "synthetic-text"

    def requires(self) -> Sequence[Stage]:
        return [GeneratedWords(self.job), Tokenise(self.job), FilterTriples(self.job)]

    def settings(self) -> dict[str, Any]:
        return Tokenise(self.job).settings()

    def build(self, out: Path) -> dict[str, Any]:
        from apecore.synthetic.style import mt_text, one_line
        from apecore.text.spacing import Spacing

        folder = GeneratedWords(self.job).directory
        post_edits = folder / ("synthetic.pe" if self.job.tokenized else "synthetic.txt")
        write_lines(out / "synthetic.pe", read_lines(post_edits))
        spacing = read_json(Tokenise(self.job).directory / "spacing.json", Spacing)
        rows = zip(
            read_lines(post_edits),
            *(read_words(folder / f"synthetic.{side}") for side in ("pe", "mt")),
            strict=True,
        )
        write_lines(out / "synthetic.mt", (mt_text(line, pe, mt, spacing) for line, pe, mt in rows))
        if "src" in _sides(self.job):
            real = read_triples(FilterTriples(self.job).directory / "train.jsonl")
            spacing = Spacing.learn((triple.src or "" for triple in real), self.job.tokenizers()[0])
            write_lines(
                out / "synthetic.src",
                (one_line(spacing.join(src)) for src in read_words(folder / "synthetic.src")),
            )
        return {"triples": GeneratedWords(self.job).manifest.counts["triples"]}
