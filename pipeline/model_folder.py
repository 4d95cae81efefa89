"""A model, or a folder of models: which of them serves a language."""

import re
import shlex
from collections.abc import Callable
from pathlib import Path
from threading import Lock
from typing import NamedTuple

import msgspec

from apecore.errors import UserError
from apecore.languages import LANGUAGE, same_code, same_language
from apecore.storage.files import read_json
from pipeline.model_directory import MODEL, holds_model
from pipeline.post_editor import PostEditor


class Pair(NamedTuple):
    source: str | None
    target: str

    def __str__(self) -> str:
        return f"{self.source} to {self.target}" if self.source else self.target


# Calls `PostEditor.load` with the user's options, of which a term list depends on the languages.
Opener = Callable[[Path, Pair], PostEditor]


class ModelFolder:
    """`path` is a model, or a folder with models directly in it."""

    def __init__(self, path: str | Path, opener: Opener = lambda path, _: PostEditor.load(path)) -> None:
        self.path, self._opener = Path(path), opener
        self.is_one_model = (self.path / MODEL).exists() or holds_model(self.path)
        if self.is_one_model:
            self.pairs = {self.path: _read_pair(self.path)}
        else:
            # A dot marks what is not finished, such as a model that is being written.
            inside = [each for each in sorted(self.path.glob("[!.]*")) if holds_model(each)]
            self.pairs = {each: _pair_or_name(each) for each in inside}
        if not self.pairs:
            raise UserError(f"{path} is not a model, or a folder of them: there is no {self.path / MODEL}.")
        self._loaded: dict[Path, PostEditor | UserError] = {}
        self._loading = Lock()

    def find(self, target: str | None, source: str | None = None) -> Path:
        """The directory of the model for a language. Without a language, there must be only one.

        `de` and `de-AT` pass for each other, but not `pt-BR` and `pt-PT`, or `zh` and `zh-TW`.
        """
        ranks = {
            path: _rank(pair, target, source)
            for path, pair in self.pairs.items()
            if (not target or _same_variant(pair.target, target))
            and (not source or not pair.source or same_language(pair.source, source))
        }
        best = [path for path, rank in ranks.items() if rank == max(ranks.values())]
        if len({self.pairs[path] for path in best}) == 1:
            # `de` is the model, and `de-old` a copy that was put aside.
            best = [path for path in best if same_code(path.name, self.pairs[path].target)] or best
        if len(best) == 1:
            return best[0]
        choices = ", ".join(str(self.pairs[path]) for path in best or self.pairs)
        wanted = Pair(source, target or "any language")
        if not best:
            raise UserError(f"There is no model for {wanted}, only for {choices}.")
        if not target:
            raise UserError(f"The target language is not given, and there are models for {choices}.")
        names = ", ".join(path.name for path in best)
        raise UserError(f"More than one model fits {wanted}: {names} ({choices}).")

    def load(self, model: Path) -> PostEditor:
        """What `find` found. It is opened once, even if that fails."""
        with self._loading:
            if model not in self._loaded:
                try:
                    self._loaded[model] = self._opener(model, self.pairs[model])
                except UserError as error:
                    self._loaded[model] = error
        if isinstance(loaded := self._loaded[model], UserError):
            raise UserError(str(loaded))
        return loaded


def command_for(command: str, language: str) -> str:
    return command.replace(LANGUAGE, shlex.quote(language))


class _Languages(msgspec.Struct):
    source_lang: str | None
    target_lang: str


class _Header(msgspec.Struct):
    text: _Languages


def _read_pair(model: Path) -> Pair:
    """Without reading its weights, as opening it would."""
    text = read_json(model / MODEL, _Header).text
    return Pair(text.source_lang, text.target_lang)


def _pair_or_name(model: Path) -> Pair:
    """A damaged model goes by its folder's name, so that it fails its own language and no other."""
    try:
        return _read_pair(model)
    except UserError, OSError:
        return Pair(None, model.name)


def _rank(pair: Pair, target: str | None, source: str | None) -> tuple[bool, ...]:
    if not target:
        return ()
    return (
        _variant(pair.target) == _variant(target),
        bool(source and pair.source and same_code(pair.source, source)),
        bool(source and pair.source),
    )


def _same_variant(one: str, other: str) -> bool:
    variants = _variant(one), _variant(other)
    return same_language(one, other) and (not all(variants) or variants[0] == variants[1])


def _variant(code: str) -> frozenset[str]:
    """All that a code adds to its language and script, such as a region or `@formal`."""
    _, *parts = re.split(r"[-_@]", re.sub(r"\.[^@]*", "", code.strip().lower()))
    return frozenset(part for part in parts if len(part) != 4 and part not in ("latin", "cyrillic"))
