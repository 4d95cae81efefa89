"""Triples, as raw text and as words, and how stages store them."""

import sys
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

import msgspec

from apecore.storage.lines import read_lines, write_lines

# The tokens of one segment. None is empty or holds white space, so they can be stored joined by spaces.
Words = list[str]


class Triple(NamedTuple):
    """One segment as the user wrote it; it may hold line breaks. A side that the data lacks is None."""

    src: str | None
    mt: str | None
    pe: str


def write_triples(path: Path, triples: Iterable[Triple]) -> None:
    write_lines(path, (msgspec.json.encode(triple).decode() for triple in triples))


def read_triples(path: Path) -> Iterator[Triple]:
    return map(msgspec.json.Decoder(Triple).decode, read_lines(path))


def write_words(path: Path, segments: Iterable[Words]) -> None:
    write_lines(path, map(" ".join, segments))


def read_words(path: Path) -> Iterator[Words]:
    # Interning stores each distinct word once, which is most of the memory of a large corpus.
    return (list(map(sys.intern, line.split())) for line in read_lines(path))


@dataclass(frozen=True)
class Corpus:
    """Tokenised triples, stored as `PREFIX.src`, `PREFIX.mt` and `PREFIX.pe`."""

    src: list[Words] | None
    mt: list[Words]
    pe: list[Words]

    def __len__(self) -> int:
        return len(self.pe)

    @classmethod
    def load(cls, prefix: Path) -> Corpus:
        src, mt, pe = (Path(f"{prefix}.{side}") for side in ("src", "mt", "pe"))
        return cls(
            list(read_words(src)) if src.exists() else None, list(read_words(mt)), list(read_words(pe))
        )

    def save(self, prefix: Path) -> None:
        for side, segments in vars(self).items():
            if segments is not None:
                write_words(Path(f"{prefix}.{side}"), segments)
