"""From the user's triples to the held-out sets and the words that models train on."""

from collections.abc import Iterator
from itertools import chain
from pathlib import Path
from typing import Any

from apecore.data.filters import Overlap, TripleFilter
from apecore.data.held_out import cut_dev, halve_dev
from apecore.data.settings import FilterSettings
from apecore.errors import UserError
from apecore.progress import log, tally, track
from apecore.storage.corpus import Triple, read_triples, write_triples, write_words
from apecore.storage.files import write_json
from apecore.storage.lines import read_lines
from apecore.text.spacing import Spacing
from apecore.text.tokens import Tokenizers
from tasks.cache.inputs import Output
from tasks.cache.stage import Stage
from tasks.data.mt_command import corpus_stage

Parts = dict[str, list[Triple]]
Filters = FilterSettings | None


class HeldOut(Stage):
    """Dev in two halves, `tune` to tune on and `check` for the gate, and `test`, which is only reported."""

    name = "held-out"

    def triples(self, part: str) -> Output[list[Triple]]:
        return Output(self, f"{part}.jsonl", lambda path: list(read_triples(path)))

    def parts(self) -> dict[str, Output[list[Triple]]]:
        return {part: self.triples(part) for part in ("tune", "check", "test")}

    def inputs(self) -> dict[str, Any]:
        job = self.job
        dev, test = corpus_stage(job, "dev" if job.dev else "train"), corpus_stage(job, "test")
        return {
            "dev": dev.triples,
            "origin": dev.origin,
            "cut": not job.dev,
            "test": test.triples if job.test else [],
            "check": job.recipe.filters.check_alignment,
        }

    @staticmethod
    def build(
        out: Path, dev: Iterator[Triple], origin: str, cut: bool, test: Iterator[Triple], check: bool
    ) -> dict[str, Any]:
        from apecore.data.alignment import check_alignment

        tests = list(test)
        triples = cut_dev(dev, Overlap(tests)) if cut else list(dev)
        if check and not cut:
            check_alignment(triples, len(triples), origin)
        parts = halve_dev(triples) | {"test": tests}
        if not parts["check"] and cut:
            raise UserError(
                f"{origin} has too few usable triples to cut a dev set from. That takes 10 distinct ones "
                "that are not empty, too long, of very unequal lengths or also in --test."
            )
        if not parts["check"]:
            raise UserError(f"{origin} needs at least two segments that are not empty.")
        if cut:
            size = len(parts["tune"]) + len(parts["check"])
            log.info(f"held-out: there is no --dev, so {size:,} triples of train become dev")
        for part, triples in parts.items():
            write_triples(out / f"{part}.jsonl", triples)
        return {part: len(triples) for part, triples in parts.items()}


class FilterTriples(Stage):
    """`train.jsonl`, and `dropped.jsonl` with the position and reason of every triple left out."""

    name = "filter"

    @property
    def triples(self) -> Output[Iterator[Triple]]:
        return Output(self, "train.jsonl", read_triples)

    def inputs(self) -> dict[str, Any]:
        job, train = self.job, corpus_stage(self.job, "train")
        return {
            "train": train.path("triples.jsonl"),
            "origin": train.origin,
            "held_out": HeldOut(job).parts(),
            "filters": job.recipe.filters if job.recipe.filter else None,
            "dev_from_train": not job.dev,
            "check": job.recipe.filters.check_alignment,
        }

    @staticmethod
    def build(
        out: Path,
        train: Path,
        origin: str,
        held_out: Parts,
        filters: Filters,
        dev_from_train: bool,
        check: bool,
    ) -> dict[str, Any]:
        from apecore.data.alignment import check_alignment

        if check:
            check_alignment(read_triples(train), sum(1 for _ in read_lines(train)), origin)
        # A dev set that was cut from train has to leave it, filters or not.
        moved = held_out["tune"] + held_out["check"] if dev_from_train else []
        sieve = TripleFilter(filters, Overlap(chain(*held_out.values()) if filters else moved), moved)
        has_source = any(triple.src for triple in read_triples(train))
        if has_source and not any(triple.src for triple in held_out["tune"]):
            log.warning("The source side is not used, because --dev has none.")
            has_source = False
        with (out / "dropped.jsonl").open("w", encoding="utf-8") as record:
            triples = track(read_triples(train), "Filtering", unit="triples")
            write_triples(out / "train.jsonl", sieve.keep(triples, has_source, record))
        if not sieve.kept:
            raise UserError(
                f"The filters leave {origin} empty: they drop {tally(sieve.dropped)}. "
                "Check that its sides are in step and that it differs from dev and test, or --set filter=off."
            )
        if sieve.dropped:
            where = out.with_suffix("") / "dropped.jsonl"
            log.info(f"filter: kept {sieve.kept:,} triples, dropped {tally(sieve.dropped)} (see {where})")
        return {"kept": sieve.kept, "dropped": dict(sieve.dropped.most_common())}


class Tokenise(Stage):
    """The `Corpus` prefixes `train` and `tune`, and `spacing.json`."""

    name = "tokenise"

    @property
    def has_source(self) -> bool:
        return "train.src" in self.manifest.outputs

    def inputs(self) -> dict[str, Any]:
        train, tune = FilterTriples(self.job).path("train.jsonl"), HeldOut(self.job).path("tune.jsonl")
        return {"train": train, "tune": tune, "text": self.job.tokenizers}

    @staticmethod
    def build(out: Path, train: Path, tune: Path, text: Tokenizers) -> None:
        sides = {"mt": text.target, "pe": text.target}
        if any(triple.src for triple in read_triples(train)):
            sides["src"] = text.source
        for prefix, path in {"train": train, "tune": tune}.items():
            for side, tokenizer in sides.items():
                triples = track(read_triples(path), f"Tokenising {prefix}.{side}", unit="segments")
                texts = (getattr(triple, side) or "" for triple in triples)
                write_words(out / f"{prefix}.{side}", map(tokenizer.words, texts))
        write_json(
            out / "spacing.json", Spacing.learn((triple.pe for triple in read_triples(train)), text.target)
        )
