"""From the user's triples to the held-out sets and the words that models train on."""

from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import chain, islice
from pathlib import Path
from typing import Any, TextIO

import msgspec

from apecore.errors import UserError
from apecore.progress import log, tally, track
from apecore.storage.corpus import Triple, read_triples, write_triples, write_words
from apecore.storage.files import write_json
from tasks.cache.stage import Stage
from tasks.data.reading import ReadCorpus
from tasks.job import Job

DEV_PARTS = ("tune", "check")
SPACING_SAMPLE = 50_000


def corpus_stage(job: Job, split: str) -> Stage:
    """The stage whose `triples.jsonl` is this split with its MT side."""
    if job.mt_command is None:
        return ReadCorpus(job, split)
    from tasks.data.mt_command import Translate

    return Translate(job, split)


def _triples(job: Job, split: str) -> Iterator[Triple]:
    return read_triples(corpus_stage(job, split).directory / "triples.jsonl")


class HeldOut(Stage):
    """Dev in two halves, `tune` to tune on and `check` for the gate, and `test`, which is only reported."""

    name = "held-out"

    def requires(self) -> Sequence[Stage]:
        splits = ["dev" if self.job.dev else "train", *(["test"] if self.job.test else [])]
        return [corpus_stage(self.job, split) for split in splits]

    def settings(self) -> dict[str, Any]:
        return {"dev_from_train": self.job.dev is None}

    def triples(self, part: str) -> list[Triple]:
        path = self.directory / f"{part}.jsonl"
        return list(read_triples(path)) if path.name in self.manifest.outputs else []

    def build(self, out: Path) -> dict[str, Any]:
        from apecore.data.filters import Overlap
        from apecore.data.held_out import cut_dev

        test = list(_triples(self.job, "test")) if self.job.test else []
        if self.job.dev:
            dev = [triple for triple in _triples(self.job, "dev") if (triple.mt or "").strip()]
            problem = "needs at least two segments that are not empty."
        else:
            dev = cut_dev(_triples(self.job, "train"), Overlap(test))
            log.info("held-out: there is no --dev, so %s triples of train become dev", f"{len(dev):,}")
            problem = (
                "has too few usable triples to cut a dev set from. That takes 10 distinct ones that are not "
                "empty, too long, of very unequal lengths or also in --test."
            )
        if len(dev) < 2:
            raise UserError(f"{ReadCorpus(self.job, 'dev' if self.job.dev else 'train').described} {problem}")
        # By position, so that correcting a word never moves a segment to the other half.
        parts = {"tune": dev[::2], "check": dev[1::2], **({"test": test} if test else {})}
        for part, triples in parts.items():
            write_triples(out / f"{part}.jsonl", triples)
        return {part: len(triples) for part, triples in parts.items()}


class FilterTriples(Stage):
    """`train.jsonl`, and `dropped.jsonl` with the position and reason of every triple left out."""

    name = "filter"

    def requires(self) -> Sequence[Stage]:
        return [corpus_stage(self.job, "train"), HeldOut(self.job)]

    def settings(self) -> dict[str, Any]:
        recipe = self.job.recipe
        return {"filters": recipe.filters if recipe.filter else None, "dev_from_train": self.job.dev is None}

    def build(self, out: Path) -> dict[str, Any]:
        dropped: Counter[str] = Counter()
        counts: dict[str, Any] = {"read": 0, "kept": 0, "has_source": self._has_source()}
        with (out / "dropped.jsonl").open("w", encoding="utf-8") as record:
            write_triples(out / "train.jsonl", self._kept(counts, dropped, record))
        reasons = tally(dropped)
        if not counts["kept"]:
            raise UserError(
                f"The filters leave {ReadCorpus(self.job, 'train').described} empty: they drop {reasons}. "
                "Check that its sides are in step and that it differs from dev and test, or --set filter=off."
            )
        if dropped:
            where = self.directory / "dropped.jsonl"
            log.info("filter: kept %s triples, dropped %s (see %s)", f"{counts['kept']:,}", reasons, where)
        return {**counts, "dropped": dict(dropped.most_common())}

    def _kept(self, counts: dict[str, Any], dropped: Counter[str], record: TextIO) -> Iterator[Triple]:
        from apecore.data.filters import Overlap, TripleFilter

        recipe = self.job.recipe
        # A dev set that was cut from train has to leave it, filters or not.
        parts = (*DEV_PARTS, "test") if recipe.filter else () if self.job.dev else DEV_PARTS
        held_out = Overlap(chain.from_iterable(map(HeldOut(self.job).triples, parts)))
        filters = TripleFilter(recipe.filters if recipe.filter else None, held_out)
        moved = set() if self.job.dev else set(chain(*map(HeldOut(self.job).triples, DEV_PARTS)))
        for triple in track(_triples(self.job, "train"), "Filtering", unit="triples"):
            counts["read"] += 1
            usable = triple if counts["has_source"] else triple._replace(src=None)
            if reason := "moved to dev" if triple in moved else filters.reason_to_drop(usable):
                dropped[reason] += 1
                entry = {"triple": counts["read"], "reason": reason, **triple._asdict()}
                record.write(msgspec.json.encode(entry).decode() + "\n")
            else:
                counts["kept"] += 1
                yield usable

    def _has_source(self) -> bool:
        """A model can use the source only if it can also be tuned and scored with one."""
        held_out = HeldOut(self.job)
        sets = {"train": _triples(self.job, "train"), "dev": held_out.triples("tune")}
        if self.job.test:
            sets["test"] = held_out.triples("test")
        lacking = [split for split, triples in sets.items() if not any(triple.src for triple in triples)]
        if lacking and "train" not in lacking:
            log.warning("The source side is not used, because --%s has none.", lacking[0])
        return not lacking


class Tokenise(Stage):
    """The `Corpus` prefixes `train` and `tune`, and `spacing.json`."""

    name = "tokenise"

    def requires(self) -> Sequence[Stage]:
        return [FilterTriples(self.job), HeldOut(self.job)]

    def reads(self, upstream: Stage, output: str) -> bool:
        return output in ("train.jsonl", "tune.jsonl")

    def settings(self) -> dict[str, Any]:
        job = self.job
        return {"source_lang": job.source_lang, "target_lang": job.target_lang, "tokenized": job.tokenized}

    def build(self, out: Path) -> dict[str, Any]:
        from apecore.text.spacing import Spacing

        filtered, held_out = FilterTriples(self.job), HeldOut(self.job)
        counts = filtered.manifest.counts
        source, target = self.job.tokenizers()
        sides = {"mt": target, "pe": target, **({"src": source} if counts["has_source"] else {})}
        paths = {"train": filtered.directory / "train.jsonl", "tune": held_out.directory / "tune.jsonl"}
        sizes = {"train": counts["kept"], "tune": held_out.manifest.counts["tune"]}
        for prefix, path in paths.items():
            for side, tokenizer in sides.items():
                triples = track(read_triples(path), f"Tokenising {prefix}.{side}", sizes[prefix], "segments")
                texts = (getattr(triple, side) or "" for triple in triples)
                write_words(out / f"{prefix}.{side}", map(tokenizer.words, texts))
        post_edits = [triple.pe for triple in islice(read_triples(paths["train"]), SPACING_SAMPLE)]
        write_json(out / "spacing.json", Spacing.learn(post_edits, target))
        return {**sizes, "has_source": counts["has_source"]}
