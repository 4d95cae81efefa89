"""What all settings are made of, and the options that say how, not what, to compute."""

from typing import Annotated, dataclass_transform

import msgspec

Count = Annotated[int, msgspec.Meta(ge=1)]
Share = Annotated[float, msgspec.Meta(ge=0, le=1)]
Positive = Annotated[float, msgspec.Meta(gt=0)]


@dataclass_transform(frozen_default=True)
class Settings(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    """A typed section of a recipe."""


class Runtime(Settings):
    """Where work runs."""

    device: str = "auto"
    threads: int = 1
    moses_root: str | None = None
