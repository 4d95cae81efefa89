"""The record that makes a directory a finished stage."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

import msgspec

from apecore.errors import UserError
from apecore.storage.files import file_digest, read_json

MANIFEST = "stage.json"


def changes(old: Any, new: Any, name: str = "") -> Iterator[str]:
    """How two keys differ, in words."""
    if isinstance(old, dict) and isinstance(new, dict):
        for key in old | new:
            yield from changes(old.get(key), new.get(key), f"{name}.{key}".lstrip("."))
    elif old != new:
        values = [msgspec.json.encode(value).decode() for value in (old, new)]
        yield f"{name} changed" + (f" from {values[0]} to {values[1]}" if max(map(len, values)) < 32 else "")


class Manifest(msgspec.Struct, tag="chained-ape stage", tag_field="kind"):
    stage: str
    label: str  # Tells apart the stages of one name in a run, such as "read dev" and "read test".
    inputs: dict[str, Any]  # All that its key hashes.
    outputs: dict[str, str]  # The digest of each file.
    counts: dict[str, Any]  # For people to read. What a later stage acts on is an output.
    seconds: float
    finished: str

    @classmethod
    def read(cls, directory: Path) -> Manifest | None:
        try:
            return read_json(directory / MANIFEST, cls)
        except OSError, UserError:
            return None

    def damaged(self, directory: Path) -> list[str]:
        """The outputs that are no longer as they were written."""
        return [
            name
            for name, digest in self.outputs.items()
            if not (directory / name).is_file() or file_digest(directory / name) != digest
        ]
