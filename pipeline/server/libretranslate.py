"""LibreTranslate's routes, which translation tools already speak."""

from typing import Literal

import msgspec

from apecore.errors import UserError
from pipeline.server.models import Models
from pipeline.server.routes import EditRequest, Language, LearnRequest, Operation, edit, learn

# Weblate will not save a service until this request succeeds, whatever languages the service lists.
WEBLATE_PROBE = (["test"], "en", "de")


class TranslateRequest(msgspec.Struct):
    """The `source` `auto` stands for the model's own. Tags are protected, whatever the `format`."""

    q: str | list[str]
    source: Language
    target: Language
    format: Literal["text", "html", ""] | None = None


class TranslateReply(msgspec.Struct, rename="camel"):
    translated_text: str | list[str]


class SuggestRequest(msgspec.Struct):
    """`s` is the translator's version of the source `q`."""

    q: str
    s: str
    source: Language
    target: Language


class SuggestReply(msgspec.Struct):
    success: bool


class LanguageEntry(msgspec.Struct):
    code: str
    name: str
    targets: list[str]


async def translate(models: Models, body: TranslateRequest) -> TranslateReply:
    """Translate with the engine, and post-edit."""
    if (body.q, body.source, body.target) == WEBLATE_PROBE and not models.serves(body.target, body.source):
        return TranslateReply(body.q)
    src = [body.q] if isinstance(body.q, str) else body.q
    edited = await edit(models, EditRequest(None, src, _source(body), body.target))
    texts = [result.text for result in edited.results]
    return TranslateReply(texts[0] if isinstance(body.q, str) else texts)


async def suggest(models: Models, body: SuggestRequest) -> SuggestReply:
    """Learn a post-edit of the engine's translation. It is on the disk when this answers."""
    done = await learn(models, LearnRequest(None, [body.q], _source(body), body.target, pe=[body.s]))
    if done.refused:
        raise UserError(f"The suggestion was not learnt: {', '.join(done.refused)}.")
    return SuggestReply(True)


async def languages(models: Models) -> list[LanguageEntry]:
    """List the languages, each with those that it is translated into."""
    targets: dict[str, list[str]] = {}
    for source, target in models.pairs():
        target = target.replace("_", "-")
        if source:
            targets.setdefault(source.replace("_", "-"), []).append(target)
        targets.setdefault(target, [])  # Weblate looks for both languages among the codes.
    return [LanguageEntry(code, code, into) for code, into in targets.items()]


def _source(body: TranslateRequest | SuggestRequest) -> str | None:
    return None if body.source == "auto" else body.source


OPERATIONS = [
    Operation("/translate", translate, forms=True),
    Operation("/suggest", suggest, forms=True),
    Operation("/languages", languages),
]
