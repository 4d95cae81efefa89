"""Applying a trained model from Python."""

from collections.abc import Iterable
from pathlib import Path
from typing import TYPE_CHECKING

import msgspec

from apecore.editing.loading import Link, TextSettings, load_editor
from apecore.errors import UserError
from pipeline.model_directory import open_model
from pipeline.runtime import make_runtime

if TYPE_CHECKING:
    from apecore.editing.editor import Editor, Result

BATCH_SIZE = 2000


class PostEditor:
    def __init__(self, editor: "Editor", text: TextSettings, idle: str | None) -> None:
        self._editor = editor
        self.needs_source = editor.corrector.needs_source
        self.source_lang, self.target_lang = text.source_lang, text.target_lang
        self.why_unchanged = idle  # Set if the gate let no system through, and all MT comes back as it is.

    @classmethod
    def load(
        cls,
        path: str | Path,
        *,
        mode: str = "best",
        min_confidence: float = 0.0,
        protected_terms: Iterable[str] = (),
        device: str = "auto",
        threads: int | None = None,
        moses_root: str | Path | None = None,
    ) -> "PostEditor":
        """Open a model directory. `protected_terms` are added to those that it was trained with."""
        runtime = make_runtime(device, threads, moses_root)
        if not 0 <= min_confidence <= 1:
            raise UserError(f"The minimum confidence must be from 0 to 1, not {min_confidence}.")
        model = open_model(Path(path))
        if mode not in model.modes:
            raise UserError(f"The mode must be {' or '.join(model.modes)}, not '{mode}'.")
        text, weights, chosen = model.text, Path(path, model.weights), model.modes[mode]
        if terms := tuple(_strings(protected_terms, "protected_terms")):
            text = msgspec.structs.replace(text, protect=True, protected_terms=text.protected_terms + terms)
        links = [
            Link(each.stage, each.mode, weights / each.stage, weights / each.calibration)
            for each in chosen.links
        ]
        editor = load_editor(links, text, weights / "spacing.json", runtime, min_confidence)
        return cls(editor, text, None if links else chosen.reason)

    def edit(self, mt: Iterable[str], src: Iterable[str] | None = None) -> list["Result"]:
        """One result for each segment, with its `.text`, its `.edits`, and whether it was `.too_long`."""
        targets = _strings(mt, "mt")
        sources = None if src is None else _strings(src, "src")
        if sources is None and self.needs_source:
            raise UserError("This model reads the source as well as the MT. Pass it as src.")
        if sources is not None and len(sources) != len(targets):
            raise UserError(f"mt has {len(targets):,} segments, but src has {len(sources):,}.")
        results = []
        for start in range(0, len(targets), BATCH_SIZE):
            batch = slice(start, start + BATCH_SIZE)
            results += self._editor.edit(targets[batch], sources and sources[batch])
        return results


def _strings(values: Iterable[str], name: str) -> list[str]:
    if isinstance(values, str):
        raise TypeError(f"{name} must be a list of strings, not one string")
    strings = list(values)
    for index, value in enumerate(strings):
        if not isinstance(value, str):
            raise TypeError(f"{name}[{index}] must be a string, not {value!r}")
    return strings
