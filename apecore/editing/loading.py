"""Putting trained correctors together: in one way for calibration, for the gate and for users."""

from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import msgspec

from apecore.editing.calibration import Calibrated, Calibration
from apecore.editing.editor import Editor, Remembering
from apecore.editing.guards import Guard, protecting, within_limits
from apecore.editing.judge.judge import Judge
from apecore.editing.judge.lexicon import Lexicon
from apecore.editing.judge.reconsidering import Reconsidered
from apecore.editing.kinds import Kind
from apecore.editing.protection import Protection
from apecore.editing.respacing import Respaced, Respacing
from apecore.editing.system import System
from apecore.settings import Runtime
from apecore.storage.files import read_json
from apecore.text.spacing import Spacing
from apecore.text.tokens import Tokenizers


class TextSettings(msgspec.Struct, frozen=True):
    source_lang: str | None
    target_lang: str
    tokenized: bool
    protect: bool
    protected_terms: tuple[str, ...]
    judge: bool = True


class Step(NamedTuple):
    """One trained corrector of a system."""

    kind: Kind
    mode: str
    weights: Path
    calibration: Path


def load_system(steps: Sequence[Step], spacing: Path, runtime: Runtime, judge: Judge | None = None) -> System:
    calibrated = [
        Calibrated(kind.load(weights, runtime, mode), read_json(calibration, Calibration), kind.name)
        for kind, mode, weights, calibration in steps
    ]
    correctors = [Reconsidered(each, judge) if judge else each for each in calibrated]
    return System(correctors, read_json(spacing, Spacing))


def load_judge(text: TextSettings, lexicon: Path | None, taught: str | None = None) -> Judge:
    """A model of format 1 has no lexicon, nor has one that was never trained."""
    learnt = read_json(lexicon, Lexicon) if lexicon and lexicon.exists() else Lexicon()
    return Judge(learnt, text.source_lang, text.target_lang, taught)


def load_editor(
    steps: Sequence[Step],
    text: TextSettings,
    spacing: Path,
    runtime: Runtime,
    min_confidence: float = 0.0,
    memory: Remembering | None = None,
    lexicon: Path | None = None,
) -> Editor:
    judge = load_judge(text, lexicon, memory.stage if memory else None)
    system = load_system(steps, spacing, runtime, judge if text.judge else None)
    tokenizers = Tokenizers.of(text.source_lang, text.target_lang, text.tokenized)
    guards: list[Guard] = [within_limits]
    guards += [protecting(Protection(text.protected_terms))] if text.protect else []
    guards += [judge] if text.judge else []
    respacing = read_json(spacing, Respacing)
    corrector = Respaced(system, respacing) if respacing.rules else system
    editor = Editor(corrector, tokenizers, system.spacing, guards, min_confidence)
    editor.refuses_raw_text = judge.lexicon.punctuation_apart
    editor.last, editor.last_learns_from_mt = memory, any(step.kind.is_slow for step in steps)
    return editor
