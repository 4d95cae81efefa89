"""The systems that a job could ship, and their output on held-out segments."""

from collections import Counter
from collections.abc import Iterator
from itertools import chain
from pathlib import Path
from typing import Any

import luigi
import msgspec

from apecore.editing.editor import Editor, Result
from apecore.editing.judge.lexicon import LEXICON
from apecore.editing.kinds import BEST, MODES
from apecore.editing.loading import Step, TextSettings, load_editor
from apecore.editing.recording import Recording
from apecore.editing.respacing import SPACING, Respacing
from apecore.formats.terms import read_terms
from apecore.progress import log
from apecore.settings import Runtime
from apecore.storage.corpus import Triple
from apecore.storage.files import read_json, write_json
from apecore.text.tokens import Tokenizer
from tasks.cache.stage import Stage
from tasks.data.preparing import FilterTriples, HeldOut, Tokenise
from tasks.job import Job
from tasks.shipping.calibration import Calibrate, CorrectorStage, chained_before, trained
from tasks.shipping.lexicon import LearnLexicon


def candidates(job: Job, *modes: str) -> dict[str, Calibrate]:
    """The last corrector of each system that could serve these modes, or any, by the system's name."""
    stages = [
        Calibrate(job, kind, mode if mode in job.kind(kind).modes else BEST)
        for mode in modes or MODES
        for kind in job.stages
        if job.kind(kind).gated
    ]
    return {stage.system: stage for stage in stages}


def ungated(job: Job) -> dict[str, Stage]:
    """The stage of each kind that follows whatever the gate ships."""
    return {kind: trained(job, kind) for kind in job.stages if not job.kind(kind).gated}


def steps(last: CorrectorStage) -> list[Calibrate]:
    """The system that ends with this corrector."""
    return [*chained_before(last.job, last.kind), Calibrate(last.job, last.kind, last.mode)]


def text_settings(job: Job) -> TextSettings:
    terms = read_terms(job.protected_terms, job.source_lang, job.target_lang, job.encoding)
    return TextSettings(
        job.source_lang, job.target_lang, job.tokenized, job.recipe.protect, terms, job.recipe.judge
    )


class Respace(Stage):
    """The model's `spacing.json`, with the rules for edits of spacing alone if they pass the gate."""

    name = "respace"

    def inputs(self) -> dict[str, Any]:
        job = self.job
        return {
            "train": FilterTriples(job).triples,
            "check": HeldOut(job).triples("check"),
            "spacing": Tokenise(job).json("spacing.json"),
            "text": text_settings(job),
            "gate": job.recipe.gate,
        }

    @staticmethod
    def build(
        out: Path,
        train: Iterator[Triple],
        check: list[Triple],
        spacing: dict[str, Any],
        text: TextSettings,
        gate: bool,
    ) -> None:
        from apecore.evaluation.gate import assess_spacing
        from apecore.metrics.scorer import Scorer

        path, tokenizer = out / "spacing.json", Tokenizer(text.target_lang, text.tokenized)
        respacing = Respacing.learn(((triple.src, triple.mt or "", triple.pe) for triple in train), tokenizer)
        write_json(path, spacing | msgspec.to_builtins(respacing))
        if gate and (output := respaced(check, text, path)):
            mt, pe = [triple.mt or "" for triple in check], [triple.pe for triple in check]
            verdict = assess_spacing(mt, output[SPACING], pe, Scorer(tokenizer.language, text.tokenized))
            if not verdict.passed:
                log.info(f"respace: withheld. {verdict.reason}")
                write_json(path, spacing)


def respaced(triples: list[Triple], text: TextSettings, spacing: Path) -> dict[str, list[str]]:
    """The output of the system that only respaces, by its name, if there is one."""
    if not read_json(spacing, Respacing).rules:
        return {}
    mt, src = [triple.mt or "" for triple in triples], [triple.src or "" for triple in triples]
    return {SPACING: [result.text for result in load_editor([], text, spacing, Runtime()).edit(mt, src)]}


class Decode(CorrectorStage):
    """`texts.json`: what users would get from a system for `part` of the held-out segments.

    There are none if it needs a source that they lack.
    """

    name = "decode"
    part: str = luigi.Parameter(default="check")  # type: ignore[assignment]

    @property
    def label(self) -> str:
        return f"{self.name} {self.system} {self.part}"

    def inputs(self) -> dict[str, Any]:
        return {
            "system": [stage.step() for stage in steps(self)],
            "triples": HeldOut(self.job).triples(self.part),
            "text": text_settings(self.job),
            "spacing": Respace(self.job).path("spacing.json"),
            "lexicon": LearnLexicon(self.job).path(LEXICON),
            "runtime": self.runtime,
        }

    @staticmethod
    def build(out: Path, system: list[dict[str, Any]], triples: list[Triple], **options: Any) -> None:
        editor = load_editor([Step(**step) for step in system], **options)
        editor.corrector = recording = Recording(editor.corrector)
        results = edited(editor, triples)
        write_json(out / "proposals.json", recording.records)
        write_json(out / "texts.json", [result.text for result in results])
        write_json(
            out / "refused.json", Counter(sorted(chain.from_iterable(each.refused for each in results)))
        )


def decoded(editor: Editor, triples: list[Triple]) -> list[str]:
    return [result.text for result in edited(editor, triples)]


def edited(editor: Editor, triples: list[Triple]) -> list[Result]:
    sources = [triple.src or "" for triple in triples] if any(triple.src for triple in triples) else None
    able = sources is not None or not editor.corrector.needs_source
    return editor.edit([triple.mt or "" for triple in triples], sources) if able else []


def outputs(job: Job, part: str, file: str = "texts.json") -> list[list[Any]]:
    """Each system's name and its texts, or another of its files, in order, as inputs."""
    systems = candidates(job).items()
    return [[name, Decode(job, last.kind, last.mode, part).json(file)] for name, last in systems]
