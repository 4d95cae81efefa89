"""Everything that a user asked for, as the one parameter that all stages share."""

from collections.abc import Iterable
from functools import cache
from pkgutil import resolve_name
from typing import Any, Literal

import luigi
import msgspec

from apecore.crawl.settings import SyntheticSettings
from apecore.data.settings import FilterSettings
from apecore.editing.kinds import Kind
from apecore.settings import Runtime, Settings
from apecore.text.tokens import Tokenizers
from tasks.cache.inputs import Given, versions
from tasks.secret import conceal, reveal


class Recipe(Settings):
    """The sections that every recipe has. `recipe_type` adds one for each kind of corrector."""

    gate: bool = True
    protect: bool = True
    judge: bool = True
    filter: bool = True
    filters: FilterSettings = FilterSettings()
    synthetic: SyntheticSettings = SyntheticSettings()


@cache
def recipe_type(*kinds: Kind) -> Any:
    sections = [(kind.name, kind.settings, kind.settings()) for kind in kinds]
    return msgspec.defstruct("Recipe", sections, bases=(Recipe,))


class Job(Settings):
    """Paths are absolute, so that any worker can run a stage."""

    work_dir: str
    train: str
    target_lang: str
    source_lang: str | None = None
    dev: str | None = None
    test: str | None = None
    columns: str | None = None
    encoding: str | None = None
    tokenized: bool = False
    kinds: tuple[tuple[str, str], ...] = ()  # The `module:name` and version of each kind in the recipe.
    stages: tuple[str, ...] = ()  # The names of those to train, in order.
    recipe: Recipe = Recipe()
    engine: Literal["embedded", "moses"] = "embedded"
    mt_command: str | None = None
    mt_version: str = ""
    monolingual: str | None = None
    synthetic: str | None = None
    protected_terms: str | None = None
    glossary: str | None = None
    seed: int = 1
    runtime: Runtime = Runtime()
    is_one_of_several: bool = False  # Then the log names its language.
    umask: int = 0  # The permissions that the inputs withhold, and so all that is made of them.

    @property
    def tokenizers(self) -> Given:
        languages = self.source_lang, self.target_lang, self.tokenized
        key = dict(zip(("source_lang", "target_lang", "tokenized"), languages, strict=True))
        return Given(Tokenizers.of(*languages), key | versions(["sudachidict-small"]))

    def kind(self, name: str) -> Kind:
        return self.given_kind(name).value

    def given_kind(self, name: str) -> Given:
        """The kind, as an input that changes with all the code behind it."""
        kind, version = _by_name(self.kinds)[name]
        return Given(kind, [name, version, versions(kind.libraries), kind.programs(self.runtime)])

    def section(self, name: str) -> Any:
        return getattr(self.recipe, name)


def _by_name(kinds: Iterable[tuple[str, str]]) -> dict[str, tuple[Kind, str]]:
    found = [(resolve_name(reference), version) for reference, version in kinds]
    return {kind.name: (kind, version) for kind, version in found}


class JobParameter(luigi.Parameter):
    def parse(self, text: str) -> Job:
        fields = msgspec.json.decode(text)
        fields["mt_command"] = reveal(fields["mt_command"])
        kinds = (kind for kind, _ in _by_name(fields["kinds"]).values())
        recipe = msgspec.convert(fields.pop("recipe"), recipe_type(*kinds))
        return msgspec.structs.replace(msgspec.convert(fields, Job), recipe=recipe)

    def serialize(self, job: Job) -> str:
        return msgspec.json.encode(msgspec.structs.replace(job, mt_command=conceal(job.mt_command))).decode()
