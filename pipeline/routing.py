"""Which model a file goes to: by the language that it declares or else by its path, and never by a guess."""

import re
from collections.abc import Iterable
from contextlib import suppress
from functools import cache
from pathlib import Path

from apecore.errors import UserError
from apecore.formats.listing import absolute
from apecore.formats.suffixes import SIDES, uncompressed
from apecore.languages import language_of_heading, same_code, same_language
from pipeline.model_folder import ModelFolder


class Router:
    """`root` is the folder that holds the `files`, all that the command was given."""

    def __init__(self, models: ModelFolder, root: Path, files: Iterable[Path], encoding: str | None) -> None:
        self._models, self._root, self._encoding = models, root, encoding
        self._targets = [pair.target for pair in models.pairs.values()]
        self._sources = [pair.source for pair in models.pairs.values() if pair.source]
        self._find, self._language = cache(models.find), cache(self._language_of_name)
        # One model takes any file, unless the files are plainly sorted by language.
        self._takes_all = models.is_one_model and not any(
            same_language(code, self._targets[0]) for path in files for code in self._in_path(path)
        )

    def model_for(self, path: Path) -> Path:
        if self._takes_all:
            return self._models.path
        from apecore.formats.declared import declared_languages

        source, declared = declared_languages(path, self._encoding)
        targets = [code for code in declared if len(declared) == 1 or not self._is_only_source(code)]
        named = self._in_path(path)
        if self._models.is_one_model:
            if targets or not named or any(same_language(code, self._targets[0]) for code in named):
                return self._models.path
            raise UserError(
                f"{path}: its path says {named[0]}, but the model's language is {self._targets[0]}."
            )
        # A path can tell which of the file's languages is meant, or which region.
        agreed = [
            code if len(code) > len(target) and _is_bare(target) else target
            for target in targets
            for code in named
            if same_language(code, target)
        ]
        try:
            if len(targets) == 1:
                with suppress(UserError):
                    return self._find(targets[0], source)
            return self._one_model(agreed or targets or named, source)
        except UserError as error:
            raise UserError(f"{path}: {error}") from None

    def _one_model(self, codes: list[str], source: str | None) -> Path:
        if not codes:
            code = self._targets[0]
            raise UserError(
                "neither the file nor its path gives a language. "
                f"Put it in a folder such as {code}/, name it like NAME.{code}.csv, or name one model."
            )
        if all(same_language(code, codes[0]) for code in codes):
            found = {
                self._find(code, source) for code in [each for each in codes if not _is_bare(each)] or codes
            }
            if len(found) == 1:
                return found.pop()
        raise UserError(f"its language could be {' or '.join(dict.fromkeys(codes))}. Name one model.")

    def _in_path(self, path: Path) -> list[str]:
        """From the root's own name down. The folders above it count only as far up as the current one."""
        whole, name = absolute(path), uncompressed(path)
        near = [self._root.name, *whole.parent.relative_to(self._root).parts, *name.stem.split(".")]
        if codes := list(filter(None, map(self._language, near))):
            return codes
        far = self._root.relative_to(Path.cwd()).parts if self._root.is_relative_to(Path.cwd()) else ()
        return list(filter(None, map(self._language, far)))

    def _language_of_name(self, name: str) -> str | None:
        """For `de`, `pt_BR` or `en-de`. Three letters are as often a word, so they need a model."""
        if any(same_code(name, target) for target in self._targets):
            return name
        for cut in re.finditer("[-_]", name):
            source, target = name[: cut.start()], name[cut.end() :]
            is_pair = any(same_code(source, each) or same_code(source[:2], each) for each in self._sources)
            if is_pair and _is_code(source) and _is_code(target) and not target.isupper():
                return target
        return (
            name if _is_code(name) and name.lower() not in SIDES and not self._is_only_source(name) else None
        )

    def _is_only_source(self, code: str) -> bool:
        is_source, is_target = (
            any(same_language(code, each) for each in side) for side in (self._sources, self._targets)
        )
        return is_source and not is_target


def _is_code(name: str) -> bool:
    # Not "it-001", a numbered file.
    shaped = re.fullmatch(r"[A-Za-z]{2}(?:[-_@](?:[A-Za-z]+|419)){0,3}", name)
    return bool(shaped and language_of_heading(name))


def _is_bare(code: str) -> bool:
    return code.isalpha()
