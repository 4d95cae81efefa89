"""Applying a trained model from Python."""

from collections.abc import Iterable, Sequence
from pathlib import Path

import msgspec

from apecore.editing.editor import Editor, Result
from apecore.editing.loading import Step, TextSettings, load_editor
from apecore.editing.respacing import Respaced
from apecore.errors import UserError
from apecore.text.limits import Limits
from pipeline.kinds import find_kind
from pipeline.model_directory import Model, load_model
from pipeline.runtime import make_runtime

BATCH_SIZE = 2000


class PostEditor:
    """A saved model, ready to post-edit. It may be shared by threads, and used after a fork."""

    def __init__(self, editor: Editor, text: TextSettings, idle: str | None) -> None:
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
        """Open a model directory.

        mode: `best`, or `fast`, which decodes with less.
        min_confidence: Edits that are less likely than this to help are not made.
        protected_terms: Added to those that it was trained with.
        device, threads: Where neural correctors run; by default a GPU if there is one, and all cores.
        moses_root: A Moses to decode phrases with, in place of the embedded engine.
        """
        runtime = make_runtime(device, threads, moses_root)
        if not 0 <= min_confidence <= 1:
            raise UserError(f"The minimum confidence must be from 0 to 1, not {min_confidence}.")
        terms = tuple(_strings(protected_terms, "protected_terms"))

        def load(model: Model) -> "PostEditor":
            if mode not in model.modes:
                raise UserError(f"The mode must be {' or '.join(model.modes)}, not '{mode}'.")
            text, weights, chosen = model.text, Path(path, model.weights), model.modes[mode]
            if terms:
                text = msgspec.structs.replace(
                    text, protect=True, protected_terms=text.protected_terms + terms
                )
            steps = [
                Step(find_kind(each.stage), each.mode, weights / each.stage, weights / each.calibration)
                for each in chosen.steps
            ]
            editor = load_editor(steps, text, weights / "spacing.json", runtime, min_confidence)
            return cls(
                editor, text, None if steps or isinstance(editor.corrector, Respaced) else chosen.reason
            )

        return load_model(Path(path), load)

    def edit(
        self,
        mt: Iterable[str],
        src: Iterable[str] | None = None,
        *,
        ids: Sequence[str | int] | None = None,
        limits: Sequence[Limits | None] | None = None,
    ) -> list[Result]:
        """One result for each segment, with its `.text`, its `.edits`, and whether it was `.too_long`.

        `src` is the source, and `ids` and `limits` are what a file says of each segment.
        """
        targets = _strings(mt, "mt")
        sources = None if src is None else _strings(src, "src")
        if sources is None and self.needs_source:
            raise UserError("This model reads the source as well as the MT. Pass it as src.")
        for name, side in {"src": sources, "ids": ids, "limits": limits}.items():
            if side is not None and len(side) != len(targets):
                raise UserError(f"mt has {len(targets):,} segments, but {name} has {len(side):,}.")
        results = []
        for start in range(0, len(targets), BATCH_SIZE):
            batch = slice(start, start + BATCH_SIZE)
            results += self._editor.edit(
                targets[batch], sources and sources[batch], ids and ids[batch], limits and limits[batch]
            )
        return results


def _strings(values: Iterable[str], name: str) -> list[str]:
    if isinstance(values, str):
        raise TypeError(f"{name} must be a list of strings, not one string")
    strings = list(values)
    for index, value in enumerate(strings):
        if not isinstance(value, str):
            raise TypeError(f"{name}[{index}] must be a string, not {value!r}")
    return strings
