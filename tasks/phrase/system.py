"""The phrase corrector as the rest of the graph sees it: what is saved, and its output on training data."""

import shutil
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from msgspec.structs import replace

from apecore.progress import log
from apecore.storage.corpus import Words
from apecore.storage.files import write_json
from moses_wrappers.external.tools import check_tools
from moses_wrappers.files import CHAIN
from moses_wrappers.settings import PASSES
from moses_wrappers.widening import Limits, all_limits, first_limits
from tasks.cache.inputs import Output
from tasks.cache.stage import Stage
from tasks.job import Job
from tasks.phrase.training import Jackknife, PhraseCorpus, Tuning


def check(job: Job) -> None:
    if job.engine == "moses":
        check_tools(job.runtime.moses_root)


def _passes(job: Job, limits: Limits) -> list[Tuning]:
    phrase = replace(job.section("phrase"), max_length=limits[0], distortion_limit=limits[1], sweep=False)
    variant = replace(job, recipe=replace(job.recipe, **{"phrase": phrase}))
    return [Tuning(variant, side) for side in PASSES[phrase.system]]


class PhraseSystem(Stage):
    """`model/`, with the best of the limits that were tried, which `limits.json` names."""

    name = "phrase-system"

    def waits_for(self) -> Sequence[Stage]:
        return [_passes(self.job, limits)[-1] for limits in first_limits(self.job.section("phrase"))]

    def inputs(self) -> dict[str, Any]:
        first = self.waits_for()[0]
        pairs = PhraseCorpus(first.job, first.side).json("pairs.json").read()
        tries = []
        for limits in all_limits(
            self.job.section("phrase"), first.json("scores.json").read()["input_ter"], pairs
        ):
            passes = _passes(self.job, limits)
            # A list, since a key does not see the order of a dict.
            models = [[each.side, each.path("model")] for each in passes]
            tries.append({"limits": limits, "scores": passes[-1].json("scores.json"), "passes": models})
        return {"tries": tries}

    @staticmethod
    def build(out: Path, tries: list[dict[str, Any]]) -> None:
        best = min(tries, key=lambda each: each["scores"]["error"])
        for side, model in best["passes"]:
            shutil.copytree(model, out / "model" / side)
        write_json(out / "model" / CHAIN, [side for side, _ in best["passes"]])
        write_json(out / "limits.json", best["limits"])
        names = ("max_length", "distortion_limit")
        rows = [dict(zip(names, each["limits"], strict=True)) | each["scores"] for each in tries]
        write_json(out / "sweep.json", rows)
        for row in rows if len(rows) > 1 else ():
            log.info("Tried: %s", ", ".join(f"{name} {value}" for name, value in row.items()))


def jackknifed_output(job: Job) -> Output[list[Words]]:
    """Known once the system is complete."""
    last = _passes(job, PhraseSystem(job).json("limits.json", Limits).read())[-1]
    return Jackknife(last.job, last.side).words("train.mt")
