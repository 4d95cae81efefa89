"""The `[phrase]` section of a recipe."""

from typing import Annotated, Literal

from msgspec import Meta

from apecore.settings import Count, Positive, Settings

# What a decoding pass reads: the user's MT, the source, or the output of a pass that read the source.
Side = Literal["mt", "src", "direct"]
PASSES: dict[str, tuple[Side, ...]] = {
    "chained": ("mt",),
    "direct": ("src",),
    "direct-chained": ("src", "direct"),
}


class PhraseSettings(Settings):
    system: Literal["chained", "direct", "direct-chained"] = "chained"
    max_length: Annotated[int, Meta(ge=1, le=10)] = 4
    distortion_limit: Annotated[int, Meta(ge=0, le=12)] = 2
    widen: bool = True
    sweep: bool = False
    lm_order: Annotated[int, Meta(ge=2, le=6)] = 5
    min_support: Count = 2
    metric: Literal["ter", "bleu", "both"] = "both"
    folds: Count = 5
    beam_size: Annotated[int, Meta(ge=1, le=1000)] = 10
    beam_width: Positive = 1.0
    lmplz_memory: Annotated[str, Meta(pattern=r"^\d+[KMG%]$")] = "1G"
    scratch: str | None = None
