"""The record that makes a directory a finished stage."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

import msgspec

from apecore.errors import UserError
from apecore.storage.files import file_digest, read_json

MANIFEST = "stage.json"


class Inputs(msgspec.Struct):
    """All that a stage's key hashes."""

    version: int
    settings: dict[str, Any]
    files: list[str]  # The digest of each of the user's files.
    upstream: list[dict[str, str]]  # For each upstream stage, the digest of each file that is read.

    def changes_since(self, old: "Inputs") -> list[str]:
        changes = ["a new version of this stage"] if self.version != old.version else []
        changes += _changed_settings(old.settings, self.settings, "")
        if self.files != old.files:
            changes.append("its input files changed")
        before, now = ({pair for files in each.upstream for pair in files.items()} for each in (old, self))
        return changes + [f"{name} changed" for name in sorted({name for name, _ in before ^ now})]


def _changed_settings(old: Any, new: Any, name: str) -> Iterator[str]:
    if isinstance(old, dict) and isinstance(new, dict):
        for key in old | new:
            yield from _changed_settings(old.get(key), new.get(key), f"{name}.{key}".lstrip("."))
    elif old != new:
        values = [msgspec.json.encode(value).decode() for value in (old, new)]
        yield f"{name} changed" + (f" from {values[0]} to {values[1]}" if max(map(len, values)) < 40 else "")


class Manifest(msgspec.Struct, tag="chained-ape stage", tag_field="kind"):
    stage: str
    label: str  # Tells apart the stages of one name in a run, such as "read dev" and "read test".
    inputs: Inputs
    outputs: dict[str, str]  # The digest of each file.
    counts: dict[str, Any]
    seconds: float
    finished: str

    @classmethod
    def read(cls, directory: Path) -> "Manifest | None":
        try:
            return read_json(directory / MANIFEST, cls)
        except (OSError, UserError):
            return None

    def damaged(self, directory: Path) -> list[str]:
        """The outputs that are no longer as they were written."""
        return [
            name
            for name, digest in self.outputs.items()
            if not (directory / name).is_file() or file_digest(directory / name) != digest
        ]
