"""Putting trained correctors together: in one way for calibration, for the gate and for users."""

from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple, Protocol

import msgspec

from apecore.editing.calibration import Calibrated, Calibration
from apecore.editing.corrector import Corrector, Segment
from apecore.editing.editor import Editor, Result
from apecore.editing.guards import protecting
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


class Step(NamedTuple):
    """One trained corrector of a system."""

    kind: Kind
    mode: str
    weights: Path
    calibration: Path


class Remembering(Corrector, Protocol):
    """A corrector that also knows some segments by heart."""

    def recall(self, segments: Sequence[Segment]) -> list[Result | None]: ...


def load_system(steps: Sequence[Step], spacing: Path, runtime: Runtime) -> System:
    correctors = [
        Calibrated(kind.load(weights, runtime, mode), read_json(calibration, Calibration), kind.name)
        for kind, mode, weights, calibration in steps
    ]
    return System(correctors, read_json(spacing, Spacing))


def load_editor(
    steps: Sequence[Step],
    text: TextSettings,
    spacing: Path,
    runtime: Runtime,
    min_confidence: float = 0.0,
    memory: Remembering | None = None,
) -> Editor:
    system = load_system(steps, spacing, runtime)
    if memory:
        system = System([*system.correctors, memory], system.spacing)
    tokenizers = Tokenizers.of(text.source_lang, text.target_lang, text.tokenized)
    guards = [protecting(Protection(text.protected_terms))] if text.protect else []
    respacing = read_json(spacing, Respacing)
    corrector = Respaced(system, respacing) if respacing.rules else system
    editor = Editor(corrector, tokenizers, system.spacing, guards, min_confidence)
    if memory:
        editor.recall = memory.recall
    return editor
