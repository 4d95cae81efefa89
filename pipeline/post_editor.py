"""Applying and teaching a model from Python."""

from collections.abc import Iterable, Sequence, Sized
from itertools import repeat
from pathlib import Path

import msgspec

from apecore.editing.editor import Editor, Result
from apecore.editing.judge.lexicon import LEXICON
from apecore.editing.loading import Step, TextSettings, load_editor
from apecore.editing.respacing import Respaced
from apecore.errors import UserError
from apecore.memory.exact import context_of
from apecore.memory.memory import Forgotten, Learnt
from apecore.memory.store import PostEdit
from apecore.text.limits import Limits
from pipeline.kinds import find_kind
from pipeline.model_directory import Model, load_model
from pipeline.runtime import make_runtime
from pipeline.teaching import Teacher, create_model
from pipeline.users_word import UsersWord

BATCH_SIZE = 2000


class PostEditor:
    """A saved model, ready to post-edit. It may be shared by threads, and used after a fork."""

    def __init__(
        self, editor: Editor, text: TextSettings, idle: str | None, teacher: Teacher, user: UsersWord
    ) -> None:
        self._editor, self._idle, self._teacher = editor, idle, teacher
        self._user = user
        self.memory = teacher.memory
        self.needs_source = editor.corrector.needs_source or user.needs_source
        self.source_lang, self.target_lang = text.source_lang, text.target_lang

    @property
    def why_unchanged(self) -> str | None:
        """Set if all MT comes back as it is: the gate let no system through, and the memory is empty."""
        return self._idle if self._idle and self.memory.is_empty() and self._user.is_empty() else None

    @classmethod
    def create(
        cls, path: str | Path, *, source_lang: str | None, target_lang: str, tokenized: bool = False
    ) -> PostEditor:
        """Open the model at `path`, which is made, with nothing but an empty memory, if there is none."""
        create_model(Path(path), source_lang, target_lang, tokenized)
        return cls.load(path)

    @classmethod
    def load(
        cls,
        path: str | Path,
        *,
        mode: str = "best",
        min_confidence: float = 0.0,
        protected_terms: Iterable[str] = (),
        glossary: str | Path | None = None,
        encoding: str | None = None,
        device: str = "auto",
        threads: int | None = None,
        moses_root: str | Path | None = None,
    ) -> PostEditor:
        """Open a model directory.

        mode: `best`, or `fast`, which decodes with less.
        min_confidence: Edits that are less likely than this to help are not made.
        protected_terms: Added to those that it was trained with.
        glossary: A table or TBX file of terms to enforce, over any that it was trained with.
        encoding: The glossary's, if it is text that has no BOM and is not UTF-8.
        device, threads: Where neural correctors run; by default a GPU if there is one, and all cores.
        moses_root: A Moses to decode phrases with, in place of the embedded engine.
        """
        runtime = make_runtime(device, threads, moses_root)
        if not 0 <= min_confidence <= 1:
            raise UserError(f"The minimum confidence must be from 0 to 1, not {min_confidence}.")
        terms = tuple(_strings(protected_terms, "protected_terms"))

        def load(model: Model) -> PostEditor:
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
            teacher = Teacher(Path(path), model)
            editor = load_editor(
                steps,
                text,
                weights / "spacing.json",
                runtime,
                min_confidence,
                teacher.memory,
                weights / LEXICON,
            )
            idle = None if steps or isinstance(editor.corrector, Respaced) else chosen.reason
            user = UsersWord(Path(path), model, text, glossary, encoding)
            user.bind(editor, teacher.memory)
            return cls(editor, text, idle, teacher, user)

        return load_model(Path(path), load)

    def edit(
        self,
        mt: Iterable[str],
        src: Iterable[str] | None = None,
        *,
        ids: Sequence[str | int] | None = None,
        limits: Sequence[Limits | None] | None = None,
    ) -> list[Result]:
        """One result for each segment, with its `.text`, its `.edits`, its `.violations` and `.too_long`.

        `src` is the source, and `ids` and `limits` are what a file says of each segment.
        """
        targets = _strings(mt, "mt")
        sources = None if src is None else _strings(src, "src")
        if sources is None and self.needs_source:
            raise UserError("This model reads the source as well as the MT. Pass it as src.")
        _check_lengths(targets, src=sources, ids=ids, limits=limits)
        results = []
        for start in range(0, len(targets), BATCH_SIZE):
            batch = slice(start, start + BATCH_SIZE)
            results += self._editor.edit(
                targets[batch], sources and sources[batch], ids and ids[batch], limits and limits[batch]
            )
        return results

    def learn(
        self,
        mt: Iterable[str],
        pe: Iterable[str],
        src: Iterable[str] | None = None,
        *,
        ids: Sequence[str | int] | None = None,
    ) -> Learnt:
        """Add post-edits to the memory. They are saved in the model when this returns.

        `mt` is the engine's own, not what `edit` made of it. The result counts those `.learnt` and, by
        reason, those `.refused`.
        """
        return self._teacher.learn(_post_edits(mt, pe, src, ids))

    def forget(self, mt: Iterable[str], pe: Iterable[str], src: Iterable[str] | None = None) -> Forgotten:
        """Take post-edits out of the memory, with all that it drew from them."""
        return self.memory.forget(_post_edits(mt, pe, src, None))


def _post_edits(
    mt: Iterable[str], pe: Iterable[str], src: Iterable[str] | None, ids: Sequence[str | int] | None
) -> list[PostEdit]:
    targets, post_edits = _strings(mt, "mt"), _strings(pe, "pe")
    sources = None if src is None else _strings(src, "src")
    _check_lengths(targets, pe=post_edits, src=sources, ids=ids)
    none = repeat(None)
    return list(
        map(PostEdit, sources or none, targets, post_edits, map(context_of, ids or none), strict=False)
    )


def _check_lengths(mt: Sized, **sides: Sized | None) -> None:
    for name, side in sides.items():
        if side is not None and len(side) != len(mt):
            raise UserError(f"mt has {len(mt):,} segments, but {name} has {len(side):,}.")


def _strings(values: Iterable[str], name: str) -> list[str]:
    if isinstance(values, str):
        raise TypeError(f"{name} must be a list of strings, not one string")
    strings = list(values)
    for index, value in enumerate(strings):
        if not isinstance(value, str):
            raise TypeError(f"{name}[{index}] must be a string, not {value!r}")
    return strings
