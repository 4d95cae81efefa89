"""The phrase stage as the rest of the graph sees it: the saved system, and its output on training data."""

import shutil
from collections.abc import Sequence
from itertools import product
from pathlib import Path
from typing import Any

from msgspec.structs import replace

from apecore.progress import log
from apecore.storage.files import write_json
from moses_wrappers.files import CHAIN
from moses_wrappers.settings import PASSES
from tasks.cache.manifest import MANIFEST
from tasks.cache.stage import Stage
from tasks.job import Job
from tasks.phrase.folds import Jackknife
from tasks.phrase.training import Tuning

SWEPT_LENGTHS, SWEPT_DISTORTIONS = (2, 4, 7), (0, 2, 4)
PAPER_LIMITS, WIDE_LIMITS = (4, 2), (7, 4)
LEAST_TER_TO_WIDEN = 40
MOST_TRIPLES_TO_WIDEN = 250_000  # Longer phrases take more memory.


def _variant(job: Job, length: int, limit: int) -> Tuning:
    """The last link of the job's system, with these limits."""
    phrase = replace(job.recipe.phrase, max_length=length, distortion_limit=limit, sweep=False)
    return Tuning(replace(job, recipe=replace(job.recipe, phrase=phrase)), PASSES[phrase.system][-1])


def _first_candidates(job: Job) -> list[Tuning]:
    own = job.recipe.phrase
    if own.sweep:
        return [_variant(job, *limits) for limits in product(SWEPT_LENGTHS, SWEPT_DISTORTIONS)]
    return [_variant(job, own.max_length, own.distortion_limit)]


def _candidates(job: Job) -> list[Tuning]:
    """Once the first are complete: MT that needs rewriting more than mending also gets wider limits."""
    own, first = job.recipe.phrase, _first_candidates(job)
    widens = (
        own.widen
        and not own.sweep
        and (own.max_length, own.distortion_limit) == PAPER_LIMITS
        and first[0].manifest.counts["input_ter"] >= LEAST_TER_TO_WIDEN
        and first[0].corpus.manifest.counts["train"] <= MOST_TRIPLES_TO_WIDEN
    )
    return [*first, _variant(job, *WIDE_LIMITS)] if widens else first


def _links(last: Tuning) -> list[Tuning]:
    return [Tuning(last.job, side) for side in PASSES[last.job.recipe.phrase.system]]


def _chosen(job: Job) -> Tuning:
    return min(_candidates(job), key=lambda tuning: tuning.manifest.counts["error"])


class PhraseSystem(Stage):
    """`model/`, for `moses_wrappers.corrector.load`, and `sweep.json`: the tuning scores of each try."""

    name = "phrase-system"

    def requires(self) -> Sequence[Stage]:
        return _first_candidates(self.job)

    def requires_later(self) -> Sequence[Stage]:
        return [link for last in _candidates(self.job) for link in _links(last)]

    def settings(self) -> dict[str, Any]:
        return {"system": self.job.recipe.phrase.system}

    def build(self, out: Path) -> dict[str, Any]:
        phrase = self.job.recipe.phrase
        for link in _links(_chosen(self.job)):
            shutil.copytree(
                link.directory, out / "model" / link.side, ignore=shutil.ignore_patterns(MANIFEST)
            )
        write_json(out / "model" / CHAIN, PASSES[phrase.system])
        write_json(out / "sweep.json", rows := list(map(_summary, _candidates(self.job))))
        for row in rows if len(rows) > 1 else ():
            log.info("Tried: %s", ", ".join(f"{name} {value}" for name, value in row.items()))
        return _summary(_chosen(self.job))


def _summary(tuning: Tuning) -> dict[str, Any]:
    phrase = tuning.job.recipe.phrase
    return {
        "max_length": phrase.max_length,
        "distortion_limit": phrase.distortion_limit,
        **tuning.manifest.counts,
    }


class JackknifedOutput(Stage):
    """`train.mt`: the system's output for each training segment, from a model that has not seen it."""

    name = "phrase-output"

    def requires(self) -> Sequence[Stage]:
        return [PhraseSystem(self.job)]

    def requires_later(self) -> Sequence[Stage]:
        chosen = _chosen(self.job)
        return [Jackknife(chosen.job, chosen.side)]

    def reads(self, upstream: Stage, output: str) -> bool:
        return isinstance(upstream, Jackknife)

    def build(self, out: Path) -> dict[str, Any]:
        shutil.copyfile(self.requires_later()[0].directory / "train.mt", out / "train.mt")
        return {}
