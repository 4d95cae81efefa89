"""The `[neural]` section of a recipe. The defaults are those of the `default` recipe."""

from typing import Annotated, Literal

import msgspec

from apecore.settings import Count, Positive, Settings, Share

Chance = Annotated[float, msgspec.Meta(ge=0, lt=1)]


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
    """What one network of an ensemble depends on."""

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
    encoder: str = ""  # A pretrained encoder: a hub name or a folder.
    encoder_layers: Count = 9
    encoder_epochs: Count = 15  # For the member that reads it.


class NeuralSettings(MemberSettings):
    members: Count = 3
    width: Count = 16  # Samples from each member, or the size of the beam.
    fast_width: Count = 12  # The same in fast mode, which uses the first member alone.

    def __post_init__(self) -> None:
        if self.members > 1 and self.search != "sample":
            raise ValueError("an ensemble pools samples, so members above 1 need search = 'sample'")
        if self.encoder and self.architecture != "editor":
            raise ValueError("a pretrained encoder needs architecture = 'editor'")

    def member(self, number: int) -> MemberSettings:
        """The last member alone reads the pretrained encoder: unlike networks make the best ensemble."""
        fields = {name: getattr(self, name) for name in MemberSettings.__struct_fields__}
        if number < self.members or not self.encoder:
            fields = {name: value for name, value in fields.items() if not name.startswith("encoder")}
        return MemberSettings(**fields)
