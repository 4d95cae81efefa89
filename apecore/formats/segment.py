"""What every format is read as: segments, and the bytes between them."""

from collections.abc import Callable
from typing import NamedTuple

import msgspec

# Why a segment is left alone.
LOCKED = "locked"
CONFIRMED = "confirmed"
EXACT_MATCH = "exact memory match"
UNTRANSLATED = "untranslated"


class Request(NamedTuple):
    """What the caller wants from a file."""

    source_lang: str | None = None
    target_lang: str | None = None
    columns: str | None = None
    # Which column is the target, where a table has both.
    side: str = "pe"
    editing: bool = False


class Unwritable(Exception):
    """The file cannot hold an edited text. The message is the reason under which that is counted."""


class Segment(msgspec.Struct, gc=False):
    # The file's own name for the segment or, as a number, its position.
    id: str | int
    src: str | None
    target: str
    # The bytes that hold the target, and a function that gives their replacement for a new text.
    raw: bytes
    render: Callable[[str], bytes]
    # The MT, where the file keeps it beside the target.
    mt: str | None = None
    # Why the target must not be edited.
    settled: str | None = None
    unreviewed: bool = False
    from_memory: bool = False


# Joined together, the pieces of a file are that file, byte for byte.
Piece = bytes | Segment
