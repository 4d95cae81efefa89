"""Putting trained stages together as an editor: in one way for the gate and for users, and without Luigi."""

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

import msgspec

from apecore.editing.calibration import Calibrated, Calibration
from apecore.editing.corrector import Corrector
from apecore.editing.system import System
from apecore.settings import Runtime
from apecore.storage.files import read_json
from apecore.storage.lines import read_lines

if TYPE_CHECKING:
    from apecore.editing.editor import Editor


class TextSettings(msgspec.Struct, frozen=True):
    source_lang: str | None
    target_lang: str
    tokenized: bool
    protect: bool
    protected_terms: tuple[str, ...]


class Link(NamedTuple):
    """One trained stage of a system."""

    stage: str
    mode: str
    weights: Path
    calibration: Path


def read_terms(path: Path | str | None) -> tuple[str, ...]:
    return tuple(filter(None, map(str.strip, read_lines(Path(path))))) if path else ()


def load_stage(stage: str, mode: str, weights: Path, runtime: Runtime) -> Corrector:
    if stage == "phrase":
        from moses_wrappers.corrector import load as load_phrase

        return load_phrase(weights, runtime)
    from neural.corrector import load as load_neural

    return load_neural(weights, runtime, mode)


def load_editor(
    links: Sequence[Link], text: TextSettings, spacing: Path, runtime: Runtime, min_confidence: float = 0.0
) -> "Editor":
    from apecore.editing.editor import Editor
    from apecore.editing.protection import Protection
    from apecore.text.spacing import Spacing
    from apecore.text.tokens import Tokenizers

    correctors = [
        Calibrated(load_stage(stage, mode, weights, runtime), read_json(calibration, Calibration), stage)
        for stage, mode, weights, calibration in links
    ]
    gaps, tokenizers = (
        read_json(spacing, Spacing),
        Tokenizers.of(text.source_lang, text.target_lang, text.tokenized),
    )
    protection = Protection(text.protected_terms) if text.protect else None
    return Editor(System(correctors, gaps), tokenizers, gaps, protection, min_confidence)
