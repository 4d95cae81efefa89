"""The record that makes a directory a finished stage."""

from pathlib import Path
from typing import Any

import msgspec

from apecore.errors import UserError
from apecore.files import file_digest, read_json

MANIFEST = "stage.json"


class Manifest(msgspec.Struct, tag="chained-ape stage", tag_field="kind"):
    stage: str
    recipe: dict[str, Any]  # All that the key hashes: version, settings, input files and upstream stages.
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

    def matches(self, directory: Path) -> bool:
        """Whether every output is still as it was written."""
        paths = {directory / name: digest for name, digest in self.outputs.items()}
        return all(path.is_file() and file_digest(path) == digest for path, digest in paths.items())
