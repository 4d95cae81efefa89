"""Deciding what ships, on the half of dev that nothing was tuned on; then scoring, which decides nothing."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import msgspec

from apecore.evaluation.scores import Verdict
from apecore.storage.corpus import read_words
from apecore.storage.files import read_json, write_json
from neural.settings import MODES
from tasks.cache.stage import Stage
from tasks.data.preparing import HeldOut, Tokenise
from tasks.job import Job
from tasks.shipping.systems import Decode, all_systems, candidates


class Decision(msgspec.Struct):
    verdicts: dict[str, Verdict]  # By system.
    shipped: dict[str, str | None]  # The system of each mode; None returns the MT as it is.


def _decoders(job: Job, part: str) -> list[Decode]:
    return [Decode(job, system, part) for system in all_systems(job)]


def _sides(job: Job, part: str) -> tuple[list[str], list[str]]:
    triples = HeldOut(job).triples(part)
    return [triple.mt or "" for triple in triples], [triple.pe for triple in triples]


class Gate(Stage):
    name = "gate"

    @property
    def decision(self) -> Decision:
        return read_json(self.directory / "decision.json", Decision)

    def requires(self) -> Sequence[Stage]:
        return [HeldOut(self.job), *_decoders(self.job, "check")]

    def reads(self, upstream: Stage, output: str) -> bool:
        return output in ("check.jsonl", "texts.json")

    def settings(self) -> dict[str, Any]:
        job = self.job
        return {
            "gate": job.recipe.gate,
            "systems": list(all_systems(job)),
            "target_lang": job.target_lang,
            "tokenized": job.tokenized,
        }

    def build(self, out: Path) -> dict[str, Any]:
        from apecore.evaluation.gate import choose, judge
        from apecore.metrics.scorer import Scorer

        job = self.job
        scorer = Scorer(job.target_lang, job.tokenized)
        mt, pe = _sides(job, "check")
        verdicts = {
            decoded.system: judge(mt, decoded.texts, pe, scorer, enabled=job.recipe.gate)
            for decoded in _decoders(job, "check")
        }
        shipped = {}
        for mode in MODES:
            names = list(candidates(job, mode))
            shipped[mode] = choose({name: verdicts[name] for name in names}) if job.recipe.gate else names[-1]
        write_json(out / "decision.json", Decision(verdicts, shipped))
        return dict(shipped)


class Evaluate(Stage):
    """`scores.json`."""

    name = "evaluate"

    @property
    def parts(self) -> list[str]:
        return ["check", "test"] if self.job.test else ["check"]

    def requires(self) -> Sequence[Stage]:
        decoders = [decoder for part in self.parts for decoder in _decoders(self.job, part)]
        return [HeldOut(self.job), Tokenise(self.job), Gate(self.job), *decoders]

    def reads(self, upstream: Stage, output: str) -> bool:
        return output in ("check.jsonl", "test.jsonl", "train.pe", "decision.json", "texts.json")

    def settings(self) -> dict[str, Any]:
        return {"target_lang": self.job.target_lang, "tokenized": self.job.tokenized}

    def build(self, out: Path) -> dict[str, Any]:
        from apecore.evaluation.evaluate import evaluate, summarise
        from apecore.metrics.scorer import Scorer
        from apecore.text.content_words import ContentWords

        job = self.job
        decision = Gate(job).decision
        shipped = decision.shipped["best"]
        scorer = Scorer(job.target_lang, job.tokenized)
        words = job.tokenizers()[1].words
        content = ContentWords.learn(read_words(Tokenise(job).directory / "train.pe"))
        results = {}
        for part in self.parts:
            outputs = {decoded.system: decoded.texts for decoded in _decoders(job, part)}
            results[part] = evaluate(
                *_sides(job, part), outputs, shipped=shipped, scorer=scorer, words=words, content=content
            )
        scores = summarise(
            gates=decision.verdicts,
            shipped=shipped,
            scorer=scorer,
            dev=results["check"],
            test=results.get("test"),
        )
        write_json(out / "scores.json", scores)
        return {"shipped": shipped}
