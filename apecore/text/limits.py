"""How long a file lets a segment be."""

import unicodedata
from typing import Literal

import msgspec


class Limits(msgspec.Struct, frozen=True):
    """The most characters and bytes that a text may have. A limit of 0 only forbids it to grow."""

    characters: int | None = None
    bytes: int | None = None
    # Bytes are counted in this encoding, and both sizes in this Unicode form.
    encoding: str = "utf-8"
    form: Literal["NFC", "NFD"] | None = None
    # Each inline tag of the text, such as `<x1/>`, and the characters and bytes that it counts for.
    tags: tuple[tuple[str, int, int], ...] = ()
    # A start tag, its end tag, and the limits of the text between them.
    spans: tuple[tuple[str, str, Limits], ...] = ()

    def allows(self, old: str, new: str) -> bool:
        """An edit may not take a text past a limit, nor lengthen one that is already past it."""
        sizes = zip((self.characters, self.bytes), self.size(old), self.size(new), strict=True)
        return all(limit is None or after <= max(limit, before) for limit, before, after in sizes) and all(
            limits.allows(*(text.partition(start)[2].partition(end)[0] for text in (old, new)))
            for start, end, limits in self.spans
        )

    def size(self, text: str) -> tuple[int, int]:
        """In characters, and in bytes."""
        characters = stored = 0
        for tag, its_characters, its_bytes in self.tags:
            if tag in text:
                text = text.replace(tag, "")
                characters, stored = characters + its_characters, stored + its_bytes
        if self.form:
            text = unicodedata.normalize(self.form, text)
        return characters + len(text), stored + len(text.encode(self.encoding, "replace"))
