"""The memory's seed, and what it makes of the held-out segments on top of the system that ships."""

from collections.abc import Iterator, Sequence
from itertools import chain
from pathlib import Path
from typing import Any

from apecore.editing.judge.lexicon import LEXICON
from apecore.editing.kinds import BEST
from apecore.editing.loading import Step, TextSettings
from apecore.editing.recording import Record, Recording
from apecore.settings import Runtime
from apecore.storage.corpus import Triple
from apecore.storage.files import write_json
from apecore.text.tokens import Tokenizers
from tasks.cache.stage import Stage
from tasks.data.mt_command import corpus_stage
from tasks.data.preparing import HeldOut
from tasks.shipping.calibration import SystemStage
from tasks.shipping.gate import Gate
from tasks.shipping.lexicon import LearnLexicon
from tasks.shipping.systems import Decode, Respace, candidates, decoded, steps, text_settings


class Seed(SystemStage):
    """`model/`, and `check.json` and `test.json`, which are written before it holds any of dev."""

    name = "memory"

    def waits_for(self) -> Sequence[Stage]:
        return [Gate(self.job)]

    def inputs(self) -> dict[str, Any]:
        job, shipped = self.job, Gate(self.job).decision.read().shipped[BEST]
        last = candidates(job).get(shipped or "")
        parts = ("check", "test") if job.test else ("check",)
        decodes = [last, *(Decode(job, last.kind, last.mode, part) for part in parts)] if last else []
        return {
            "proposals": [stage.json("proposals.json", list[Record]) for stage in decodes],
            "train": corpus_stage(job, "train").triples,
            "held_out": HeldOut(job).parts(),
            "dev_from_train": not job.dev,
            "system": [stage.step() for stage in steps(last)] if last else [],
            "text": text_settings(job),
            "tokenizers": job.tokenizers,
            "spacing": Respace(job).path("spacing.json"),
            "lexicon": LearnLexicon(job).path(LEXICON),
            "runtime": self.runtime,
        }

    @staticmethod
    def build(
        out: Path,
        proposals: list[list[Record]],
        train: Iterator[Triple],
        held_out: dict[str, list[Triple]],
        dev_from_train: bool,
        system: list[dict[str, Any]],
        text: TextSettings,
        tokenizers: Tokenizers,
        spacing: Path,
        lexicon: Path,
        runtime: Runtime,
    ) -> None:
        from apecore.editing.loading import load_editor
        from apecore.evaluation.seed_threshold import set_threshold
        from apecore.memory import seeding
        from apecore.memory.memory import Memory

        folder = out / "model"
        folder.mkdir()
        shipped = [Step(**step) for step in system]
        dev = seeding.seed(folder, train, held_out["tune"] + held_out["check"], held_out["test"], tokenizers)
        editor = load_editor(shipped, text, spacing, runtime, memory=Memory(folder), lexicon=lexicon)
        editor.corrector = Recording(editor.corrector, chain(*proposals))
        set_threshold(folder, editor, held_out["tune"])
        editor.last = Memory(folder)
        for part in ("check", "test"):
            write_json(out / f"{part}.json", decoded(editor, held_out[part]))
        if dev_from_train:
            seeding.add_exact(folder, dev)
