"""Everything that a user asked for, as the one parameter that all stages share."""

from typing import TYPE_CHECKING, Literal

import luigi
import msgspec

from apecore.crawl.settings import SyntheticSettings
from apecore.data.settings import FilterSettings
from apecore.settings import Runtime, Settings
from moses_wrappers.settings import PhraseSettings
from neural.settings import NeuralSettings

if TYPE_CHECKING:
    from apecore.text.tokens import Tokenizer


class Recipe(Settings):
    gate: bool = True
    protect: bool = True
    filter: bool = True
    filters: FilterSettings = FilterSettings()
    phrase: PhraseSettings = PhraseSettings()
    neural: NeuralSettings = NeuralSettings()
    synthetic: SyntheticSettings = SyntheticSettings()


class Job(Settings):
    """Paths are absolute, so that any worker can run a stage."""

    work_dir: str
    train: str
    target_lang: str
    source_lang: str | None = None
    dev: str | None = None
    test: str | None = None
    columns: str | None = None
    tokenized: bool = False
    stages: tuple[Literal["phrase", "neural"], ...] = ("phrase", "neural")
    recipe: Recipe = Recipe()
    engine: Literal["embedded", "moses"] = "embedded"
    mt_command: str | None = None
    mt_version: str = ""
    monolingual: str | None = None
    synthetic: str | None = None
    protected_terms: str | None = None
    seed: int = 1
    runtime: Runtime = Runtime()

    def tokenizers(self) -> tuple["Tokenizer", "Tokenizer"]:
        """For the source side, and for the MT and post-edits."""
        from apecore.text.tokens import Tokenizer

        source = Tokenizer(self.source_lang or self.target_lang, self.tokenized)
        return source, Tokenizer(self.target_lang, self.tokenized)


class JobParameter(luigi.Parameter):
    def parse(self, text: str) -> Job:
        return msgspec.json.decode(text, type=Job)

    def serialize(self, job: Job) -> str:
        return msgspec.json.encode(job).decode()
