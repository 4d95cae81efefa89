"""The phrase stage as the rest of the graph sees it: the saved system, and its output on training data."""

import shutil
from collections.abc import Sequence
from itertools import product
from pathlib import Path
from typing import Any

from msgspec.structs import replace

from apecore.files import write_json
from apecore.progress import log
from moses_wrappers.files import CHAIN
from moses_wrappers.settings import LINKS
from tasks.job import Job
from tasks.manifest import MANIFEST
from tasks.phrase_folds import Jackknife
from tasks.phrase_training import Tuning
from tasks.stage import Stage

SWEPT_LENGTHS, SWEPT_DISTORTIONS = (2, 4, 7), (0, 2, 4)


def _candidates(job: Job) -> list[Tuning]:
    """The last link of the job's own system or, in a sweep, of each system tried."""
    own = job.recipe.phrase
    grid = (
        product(SWEPT_LENGTHS, SWEPT_DISTORTIONS) if own.sweep else [(own.max_length, own.distortion_limit)]
    )
    variants = (
        replace(own, max_length=length, distortion_limit=limit, sweep=False) for length, limit in grid
    )
    jobs = (replace(job, recipe=replace(job.recipe, phrase=phrase)) for phrase in variants)
    return [Tuning(each, LINKS[own.system][-1]) for each in jobs]


def _chosen(job: Job) -> Tuning:
    return min(_candidates(job), key=lambda tuning: tuning.manifest.counts["error"])


class PhraseSystem(Stage):
    """`model/`, for `moses_wrappers.corrector.load`, and `sweep.json`: the tuning scores of each try."""

    name = "phrase-system"

    def requires(self) -> Sequence[Stage]:
        return _candidates(self.job)

    def requires_later(self) -> Sequence[Stage]:
        return [Tuning(_chosen(self.job).job, side) for side in LINKS[self.job.recipe.phrase.system]]

    def settings(self) -> dict[str, Any]:
        return {"system": self.job.recipe.phrase.system}

    def build(self, out: Path) -> dict[str, Any]:
        phrase = self.job.recipe.phrase
        for side, link in zip(LINKS[phrase.system], self.requires_later(), strict=True):
            shutil.copytree(link.directory, out / "model" / side, ignore=shutil.ignore_patterns(MANIFEST))
        write_json(out / "model" / CHAIN, LINKS[phrase.system])
        write_json(out / "sweep.json", rows := list(map(_summary, _candidates(self.job))))
        for row in rows if phrase.sweep else ():
            log.info("sweep: %s", ", ".join(f"{name} {value}" for name, value in row.items()))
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
        return _candidates(self.job)

    def requires_later(self) -> Sequence[Stage]:
        chosen = _chosen(self.job)
        return [Jackknife(chosen.job, chosen.side)]

    def reads(self, upstream: Stage, output: str) -> bool:
        return isinstance(upstream, Jackknife)

    def build(self, out: Path) -> dict[str, Any]:
        shutil.copyfile(self.requires_later()[0].directory / "train.mt", out / "train.mt")
        return {}
