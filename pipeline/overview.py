"""overview.json: what the report opens with, and what the next training needs to compare itself with this."""

import tempfile
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

import msgspec
from msgspec.structs import asdict, replace

from apecore.editing.loading import TextSettings
from apecore.errors import UserError
from apecore.evaluation.effort import Comparison, Effort, compare
from apecore.formats.glossary import GLOSSARY
from apecore.languages import same_language
from apecore.progress import log
from apecore.settings import Runtime
from apecore.storage.corpus import Triple
from apecore.storage.files import read_json, value_digest
from pipeline.model_directory import MODEL, OVERVIEW, Model, model_bytes

if TYPE_CHECKING:
    from apecore.metrics.scorer import Scorer


class Data(msgspec.Struct, frozen=True):
    """One split, as it was when training first read it."""

    files: list[str]
    triples: int
    day: str  # In UTC.


class Replaced(msgspec.Struct, frozen=True):
    """The model that was at the output. Without a `comparison`, `obstacle` says why."""

    model: str
    comparison: Comparison | None = None
    obstacle: str | None = None
    day: str | None = None  # That of its training data.
    unseen: bool = False  # Whether the same segments are known to have been kept out of its training.


class Overview(msgspec.Struct, frozen=True):
    model: str  # Its `identity`.
    data: dict[str, Data]
    segments: str  # A digest of the held-out segments that are scored,
    unseen: bool  # and whether they were removed from its training data.
    before: Effort
    after: Effort
    replaced: Replaced | None


def identity(model: Model) -> str:
    """The same for models that edit alike."""
    return value_digest([model.text, model.modes, model.checksums])


class Earlier(NamedTuple):
    """What a model directory holds, before its model is replaced."""

    directory: Path
    header: bytes
    model: Model | None
    overview: Overview | None

    @classmethod
    def at(cls, directory: Path) -> Earlier:
        header, model, overview = b"", None, None
        with suppress(OSError, msgspec.DecodeError, UnicodeError):
            header = (directory / MODEL).read_bytes()
            model = msgspec.json.decode(header, type=Model)
        with suppress(OSError, UserError):
            overview = read_json(directory / OVERVIEW, Overview)
        return cls(directory, header, model, overview)

    def replaced_by(self, model: str, segments: str) -> Replaced | None:
        """Not yet scored, unless `model` is already in place: then it is what was found when it came."""
        if self.model and identity(self.model) != model:
            return Replaced(identity(self.model))
        overview = self.overview
        return (
            overview.replaced
            if overview and (overview.model, overview.segments) == (model, segments)
            else None
        )

    def score(
        self, triples: list[Triple], new: list[str], text: TextSettings, scorer: Scorer, runtime: Runtime
    ) -> Replaced:
        assert self.model
        name, own = identity(self.model), self.model.text
        if not same_language(own.target_lang, text.target_lang):
            return Replaced(name, obstacle=f"it is for another language ({own.target_lang})")
        try:
            texts = self._edit(triples, runtime)
        except Exception as error:  # Nothing that is wrong with it may keep a new model from its place.
            log.warning("The earlier model in %s is not compared: %s", self.directory, error)
            return Replaced(name, obstacle="it could not be run on these segments")
        comparison = compare(texts, new, [triple.pe for triple in triples], scorer)
        if (overview := self.overview) and overview.model == name:
            unseen = overview.unseen and overview.segments == value_digest(triples)
            return Replaced(name, comparison, day=overview.data["train"].day, unseen=unseen)
        return Replaced(name, comparison)

    def _edit(self, triples: list[Triple], runtime: Runtime) -> list[str]:
        """As it was trained. What it was taught since stays in the directory, and serves either model."""
        from pipeline.post_editor import PostEditor

        assert self.model
        with tempfile.TemporaryDirectory() as folder:
            # The new model's scores leave out its glossary too.
            model = replace(self.model, checksums=dict(self.model.checksums))
            Path(folder, MODEL).write_bytes(
                model_bytes(model) if model.checksums.pop(GLOSSARY, None) else self.header
            )
            Path(folder, model.weights).symlink_to(self.directory / self.model.weights)
            editor = PostEditor.load(folder, **asdict(runtime))
            sources = [triple.src or "" for triple in triples] if any(each.src for each in triples) else None
            return [result.text for result in editor.edit([triple.mt or "" for triple in triples], sources)]
