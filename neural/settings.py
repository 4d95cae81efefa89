"""The `[neural]` section of a recipe. The defaults are those of the `editors` recipe."""

from typing import Annotated, Literal

import msgspec

from apecore.settings import Count, Positive, Settings, Share

Chance = Annotated[float, msgspec.Meta(ge=0, lt=1)]
AUTO, NONE = "auto", "none"
NEURAL_LIBRARIES = ("torch", "transformers", "tokenizers", "sentencepiece")  # Their versions shape its edits.


class TrainingSettings(Settings):
    """What the trainer reads."""

    epochs: Count = 20
    budget: Positive = 7.0  # The most words to train on, in millions, on a CPU.
    batch_size: Count = 96
    optimizer: Literal["adamw", "sgd"] = "adamw"
    learning_rate: Positive = 0.004
    weight_decay: Share = 0.1
    decay: Share = 0.8  # SGD's learning rate is multiplied by this every `decay_epochs`.
    decay_epochs: Positive = 1.0
    evaluations: Count = 2
    # Evaluations without a gain before stopping; 0 is never.
    patience: Annotated[int, msgspec.Meta(ge=0)] = 0


class MemberSettings(TrainingSettings):
    """What one editor of an ensemble depends on."""

    architecture: Literal["editor", "global", "forced", "chained"] = "editor"
    size: Annotated[int, msgspec.Meta(ge=8, multiple_of=8)] = 192
    dropout: Chance = 0.25
    word_dropout: Chance = 0.1
    vocabulary: Count = 30_000
    max_words: Annotated[int, msgspec.Meta(ge=1, le=250)] = 120
    noise: Share = 0.8  # The share of real triples that get a fresh, noised MT in each epoch.
    noise_rate: Positive = 1.3
    real_share: Annotated[float, msgspec.Meta(gt=0, lt=1)] = 0.32  # Of each epoch, beside synthetic triples.
    search: Literal["sample", "beam"] = "sample"


class SavedSettings(MemberSettings, forbid_unknown_fields=False):
    """Those in a member's folder. In the first format, an editor could read a pretrained encoder."""

    encoder: str = ""


class TranslatorSettings(Settings):
    """What the translator depends on."""

    name: str
    budget: float
    epochs: int
    rate: float
    max_words: int


class NeuralSettings(MemberSettings):
    members: Count = 3  # Editors.
    width: Count = 16  # Samples from each editor, or the size of the beam.
    fast_width: Count = 12  # The same in fast mode, where that uses the first editor alone.
    translator: Annotated[str, msgspec.Meta(min_length=1)] = NONE  # Or AUTO, a folder, or a name on the hub.
    translator_budget: Positive = 2.0  # The most pieces to train on, in millions, on a CPU without bfloat16.
    translator_epochs: Count = 6
    translator_rate: Positive = 0.0015  # Of each tensor's root mean square.
    translator_width: Count = 16

    def __post_init__(self) -> None:
        if self.search != "sample" and (self.members > 1 or self.translator != NONE):
            raise ValueError(
                "an ensemble pools samples, so search = 'beam' needs members = 1 and translator = 'none'"
            )

    def for_editor(self) -> MemberSettings:
        return MemberSettings(**{name: getattr(self, name) for name in MemberSettings.__struct_fields__})

    def for_translator(self) -> TranslatorSettings:
        own = self.translator, self.translator_budget, self.translator_epochs, self.translator_rate
        return TranslatorSettings(*own, self.max_words)
