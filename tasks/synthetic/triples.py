"""The synthetic triples: as words to train on, and as text for the user."""

from collections.abc import Iterator, Sequence
from itertools import chain, compress, islice
from pathlib import Path
from typing import Any

from apecore.data.filters import Overlap, TripleFilter
from apecore.data.settings import FilterSettings
from apecore.errors import UserError
from apecore.languages import base_language
from apecore.progress import log, tally, track
from apecore.storage.corpus import Triple, read_words, write_words
from apecore.storage.lines import read_lines, write_lines
from apecore.synthetic.summary import Funnel, funnel_table, profile_table
from apecore.text.spacing import Spacing
from apecore.text.tokens import Tokenizers
from tasks.cache.inputs import Given
from tasks.cache.stage import Stage
from tasks.data.mt_command import corpus_stage
from tasks.data.preparing import FilterTriples, HeldOut, Parts, Tokenise
from tasks.synthetic.crawl import Select, held_out_keys
from tasks.synthetic.generation import SIDES, MakeSource, MatchErrors


class GeneratedWords(Stage):
    """The `Corpus` prefix `synthetic` made from `--monolingual`, and `synthetic.txt`, its lines as read."""

    name = "synthetic-triples"

    def waits_for(self) -> Sequence[Stage]:
        return [MatchErrors(self.job)]

    def inputs(self) -> dict[str, Any]:
        job, matched = self.job, MatchErrors(self.job)
        sides = {side: [matched.path(f"{part}.{side}") for part in matched.parts()] for side in SIDES}
        if Tokenise(job).has_source:
            sides["src"] = [MakeSource(job, part).path("src") for part in matched.parts()]
        settings = {"size": job.recipe.synthetic.size, "language": base_language(job.target_lang)}
        return {"sides": sides, "held_out": HeldOut(job).parts(), **settings}

    @staticmethod
    def build(
        out: Path, sides: dict[str, list[Path]], held_out: Parts, size: int, language: str
    ) -> dict[str, Any]:
        from apecore.metrics.ter import ter_statistics
        from apecore.synthetic.generation import are_usable
        from apecore.synthetic.matching import error_profile

        keys = held_out_keys(held_out, language)
        usable = [fit for path in sides.get("src", []) for fit in are_usable(list(read_words(path)), keys)]
        if usable and not any(usable):
            raise UserError("The PE→SRC model made no usable source. Give --train more triples with one.")
        for side, parts in sides.items():
            lines = chain.from_iterable(map(read_lines, parts))
            write_lines(out / f"synthetic.{side}", islice(compress(lines, usable) if usable else lines, size))
        errors = ter_statistics(*(list(read_words(out / f"synthetic.{side}")) for side in ("mt", "pe")))
        return {"triples": len(errors), "unusable": usable.count(False), "profile": error_profile(errors)}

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

    def waits_for(self) -> Sequence[Stage]:
        return [corpus_stage(self.job, "synthetic"), Tokenise(self.job)]

    def inputs(self) -> dict[str, Any]:
        job, ready = self.job, corpus_stage(self.job, "synthetic")
        return {
            "ready": ready.triples,
            "origin": ready.origin,
            "held_out": HeldOut(job).parts(),
            "filters": job.recipe.filters if job.recipe.filter else None,
            "text": job.tokenizers,
            "has_source": Tokenise(job).has_source,
        }

    @staticmethod
    def build(
        out: Path,
        ready: Iterator[Triple],
        origin: str,
        held_out: Parts,
        filters: FilterSettings | None,
        text: Tokenizers,
        has_source: bool,
    ) -> None:
        sieve = TripleFilter(filters, Overlap(chain(*held_out.values())))
        triples = list(sieve.keep(ready))
        if not triples:
            raise UserError(f"The filters leave nothing of {origin}: {tally(sieve.dropped)}.")
        if sieve.dropped:
            log.info(f"{origin}: kept {sieve.kept:,} triples, dropped {tally(sieve.dropped)}")
        for side in ("src", "mt", "pe") if has_source else ("mt", "pe"):
            texts = (
                getattr(each, side) or "" for each in track(triples, f"Tokenising {side}", unit="segments")
            )
            write_words(
                out / f"synthetic.{side}", map((text.source if side == "src" else text.target).words, texts)
            )


class SyntheticWords(Stage):
    """The `Corpus` prefix `synthetic`: all that `--monolingual` and `--synthetic` give."""

    name = "synthetic-words"

    def waits_for(self) -> Sequence[Stage]:
        given = {GeneratedWords: self.job.monolingual, ReadyMadeWords: self.job.synthetic}
        return [stage(self.job) for stage, spec in given.items() if spec]

    def inputs(self) -> dict[str, Any]:
        warning = self.job.monolingual and GeneratedWords(self.job).shortfall()
        return {
            "prefixes": [stage.path("synthetic") for stage in self.waits_for()],
            "warning": Given(warning),
        }

    @staticmethod
    def build(out: Path, prefixes: list[Path], warning: str | None) -> None:
        for side in ("src", "mt", "pe"):
            paths = [prefix.with_suffix(f".{side}") for prefix in prefixes]
            if paths[0].exists():
                write_lines(out / f"synthetic.{side}", chain.from_iterable(map(read_lines, paths)))
        if warning:
            log.warning(warning)


class SyntheticText(Stage):
    """`synthetic.src`, `.mt` and `.pe`, in the form of the user's own triples."""

    name = "synthetic-text"

    def inputs(self) -> dict[str, Any]:
        job, spacing = self.job, Tokenise(self.job).json("spacing.json", Spacing)
        real = FilterTriples(job).triples
        return {
            "folder": GeneratedWords(job).path(),
            "spacing": spacing,
            "real": real,
            "text": job.tokenizers,
        }

    @staticmethod
    def build(out: Path, folder: Path, spacing: Spacing, real: Iterator[Triple], text: Tokenizers) -> None:
        from apecore.synthetic.style import mt_text, one_line

        post_edits = folder / ("synthetic.pe" if text.target.tokenized else "synthetic.txt")
        write_lines(out / "synthetic.pe", read_lines(post_edits))
        words = (read_words(folder / f"synthetic.{side}") for side in ("pe", "mt"))
        rows = zip(read_lines(post_edits), *words, strict=True)
        write_lines(out / "synthetic.mt", (mt_text(line, pe, mt, spacing) for line, pe, mt in rows))
        if (sources := folder / "synthetic.src").exists():
            spacing = Spacing.learn((triple.src or "" for triple in real), text.source)
            write_lines(out / "synthetic.src", (one_line(spacing.join(src)) for src in read_words(sources)))
