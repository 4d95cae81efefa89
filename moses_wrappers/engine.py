"""The one interface of the two engines. Each argument is a folder, holding the files named in `files.py`."""

from collections.abc import Sequence
from pathlib import Path
from typing import Protocol

from apecore.storage.corpus import Words


class Engine(Protocol):
    def align(self, corpus: Path, out: Path) -> None:
        """Write FORWARD and REVERSE."""

    def symmetrise(self, corpus: Path, alignments: Path, out: Path) -> None:
        """Write ALIGNED."""

    def phrase_table(self, corpus: Path, aligned: Path, out: Path) -> dict[str, int]:
        """Write TABLE, and count the pairs written and blocked."""

    def language_model(self, corpus: Path, out: Path) -> None:
        """Write LM."""

    def tune(self, corpus: Path, model: Path) -> None:
        """Beside TABLE and LM, write INI and DECODER."""

    def translate(self, model: Path, segments: Sequence[Words]) -> list[Words]:
        """Decode with the TABLE, LM and INI of either engine."""
