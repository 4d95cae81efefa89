"""Our own routes. Each one's types check its requests, and describe it in OpenAPI."""

from collections.abc import Awaitable, Callable
from typing import Annotated, Any, NamedTuple

import msgspec

from apecore.editing.editor import Violation
from apecore.editing.rewrite import Edit
from apecore.errors import UserError
from pipeline.server.bodies import check_sides
from pipeline.server.models import Models

Language = Annotated[str, msgspec.Meta(max_length=64)]


class Operation(NamedTuple):
    """`answer(models, body)` for a POST, and `answer(models)` for a GET, which needs no key."""

    path: str
    answer: Callable[..., Awaitable[Any]]
    forms: bool = False

    @property
    def body(self) -> type | None:
        return self.answer.__annotations__.get("body")


class EditRequest(msgspec.Struct, forbid_unknown_fields=True):
    """Without `mt`, the engine makes it from `src`. With one model, the languages may be left out."""

    mt: list[str] | None = None
    src: list[str] | None = None
    source_lang: Language | None = None
    target_lang: Language | None = None


class Edited(msgspec.Struct, gc=False):
    """`text` is `mt` with the `edits`, whose offsets count its code points."""

    mt: str
    text: str
    edits: list[Edit]
    too_long: bool
    violations: tuple[Violation, ...]


class EditReply(msgspec.Struct):
    results: list[Edited]


class LearnRequest(EditRequest, kw_only=True):
    """`mt` is the engine's own, and `pe` the translator's final text. Without `mt`, `src` is needed."""

    pe: list[str]


class LearnReply(msgspec.Struct):
    """`refused` counts, by reason, the post-edits that were unfit to learn."""

    learnt: int
    refused: dict[str, int]


class Health(msgspec.Struct):
    """`faults` counts the models on the disk that cannot be opened. The log says why."""

    status: str
    faults: int


async def edit(models: Models, body: EditRequest) -> EditReply:
    """Post-edit segments."""
    _check(body)
    pair, model = models.find(body.target_lang, body.source_lang)
    mt = await models.engine(pair).translate(body.src or []) if body.mt is None else body.mt
    results = zip(mt, await model.edit(mt, body.src), strict=True)
    return EditReply(
        [Edited(own, each.text, each.edits, each.too_long, each.violations) for own, each in results]
    )


async def learn(models: Models, body: LearnRequest) -> LearnReply:
    """Learn post-edits. They are on the disk when this answers."""
    _check(body, pe=body.pe)
    pair, model = models.find(body.target_lang, body.source_lang)
    mt = await models.engine(pair).recall(body.src or []) if body.mt is None else body.mt
    return LearnReply(*await model.learn(mt, body.pe, body.src))


async def health(models: Models) -> Health:
    """Answer, once the models are open."""
    return Health("ok", len(models.faults()))


def _check(body: EditRequest, **others: list[str]) -> None:
    if body.mt is None and body.src is None:
        raise UserError("Invalid request: give mt, src or both.")
    check_sides(mt=body.mt, src=body.src, **others)


OPERATIONS = [Operation("/edit", edit), Operation("/learn", learn), Operation("/health", health)]
