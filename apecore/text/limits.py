"""How long a file lets a segment be."""

import msgspec


class Limits(msgspec.Struct, frozen=True):
    characters: int | None = None
    bytes: int | None = None
