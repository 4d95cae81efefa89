"""Giving a model's editor what the user has laid down: a glossary, and rules of their own."""

from collections.abc import Sequence
from functools import cached_property
from pathlib import Path

from apecore.editing.corrector import Segment
from apecore.editing.editor import Editor, Result
from apecore.editing.judge.lexicon import LEXICON
from apecore.editing.loading import TextSettings, load_judge
from apecore.editing.protection import Protection
from apecore.formats.glossary import GLOSSARY, GlossaryTerm, identity, read_glossary
from apecore.glossary.enforcing import Glossary, History
from apecore.glossary.overruling import Rulebook
from apecore.glossary.redrafting import permit
from apecore.progress import log
from apecore.storage.files import read_json
from pipeline.model_directory import RULES, Model


class UsersWord:
    def __init__(
        self,
        directory: Path,
        model: Model,
        text: TextSettings,
        glossary: str | Path | None,
        encoding: str | None,
    ) -> None:
        self._text, self._weights = text, directory / model.weights
        given = (
            [] if glossary is None else read_glossary(glossary, text.source_lang, text.target_lang, encoding)
        )
        saved = read_json(self._weights / GLOSSARY, list[GlossaryTerm]) if GLOSSARY in model.checksums else []
        self._terms = _over(saved, given) if saved else given
        self.needs_source = any(term.source for term in given)
        self._allows = permit(Protection(text.protected_terms) if text.protect else None)
        self._rules = Rulebook(directory / RULES, self._allows)

    def is_empty(self) -> bool:
        return not self._terms and self._rules.is_empty()

    def bind(self, editor: Editor, memory: History) -> None:
        editor.overrule = self._rules.overrule
        if not self._terms:
            return
        lexicon = load_judge(self._text, self._weights / LEXICON).lexicon
        glossary = Glossary(self._terms, editor.tokenizers, lexicon, memory, self._allows)

        def overrule(segments: Sequence[Segment], results: list[Result]) -> list[Result]:
            if segments and segments[0].src is None:
                _ = self._warned
            return glossary.enforce(segments, self._rules.overrule(segments, results))

        editor.guards, editor.overrule = [*editor.guards, glossary.guard], overrule

    @cached_property
    def _warned(self) -> None:
        if any(term.source for term in self._terms):
            log.warning("There is no source to find the terms of the model's glossary in.")


def _over(saved: list[GlossaryTerm], given: list[GlossaryTerm]) -> list[GlossaryTerm]:
    """A term that is given takes the place of the saved one, unless it only forbids more."""
    terms = {identity(term): term for term in saved if term.source}
    for term in (each for each in given if each.source):
        if not term.translations and (old := terms.get(identity(term))):
            allowed = tuple(each for each in old.translations if each not in term.forbidden)
            term = GlossaryTerm(term.source, allowed, old.forbidden + term.forbidden)
        terms[identity(term)] = term
    return [*terms.values(), *(term for term in given + saved if not term.source)]
