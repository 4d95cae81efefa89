"""What every format is read as: units, and the bytes between them."""

from collections.abc import Callable
from typing import NamedTuple

import msgspec

from apecore.errors import UserError
from apecore.languages import declared_language, same_language
from apecore.text.limits import Limits

# Why a segment is left alone.
LOCKED = "locked"
CONFIRMED = "confirmed"
EXACT_MATCH = "exact memory match"
UNTRANSLATED = "untranslated"
OTHER_VARIANT = "only in another variant of the language"
NOT_FUZZY = "not fuzzy (--all edits these too)"
ANNOTATED = "post-edited before"
TOO_LONG = "edit would pass the length limit"
BAD_CHARACTER = "edit has a character that the file cannot hold"


class Request(NamedTuple):
    """What the caller wants from a file."""

    source_lang: str | None = None
    target_lang: str | None = None
    columns: str | None = None
    # Of the text files that have no BOM and declare none.
    encoding: str | None = None
    # Which column is the target, where a table has both.
    side: str = "pe"
    editing: bool = False
    # The MT comes from another file.
    paired: bool = False
    # Offer PO entries that are not fuzzy, too.
    all: bool = False
    # Keep the MT and a note beside each target; make room for the targets that an engine will give.
    annotate: bool = False
    fill: bool = False

    @property
    def marks(self) -> bool:
        """Whether more than the targets is written, so that units must come in `Record`s."""
        return self.annotate or self.fill

    def check_languages(self, label: object, source: str | None, target: str | None) -> None:
        """Refuse a file that declares other languages than those wanted."""
        for side, wanted, found in (
            ("target", self.target_lang, target),
            ("source", self.source_lang, source),
        ):
            code = declared_language(found) if wanted and found and found != wanted else None
            if wanted and code and not same_language(code, wanted):
                raise UserError(f"{label}: its {side} language is {found}, but the model's is {wanted}.")


class Unwritable(Exception):
    """The file cannot hold an edited text. The message is the reason under which that is counted."""


def encode(text: str, encoding: str = "utf-8") -> bytes:
    try:
        return text.encode(encoding)
    except UnicodeEncodeError as error:
        raise Unwritable(BAD_CHARACTER) from error


class Unit(msgspec.Struct, gc=False):
    """A segment as its file holds it."""

    # A name that tells the segment from the file's others or, as a number, its position.
    id: str | int
    src: str | None
    target: str
    # The bytes that hold the target, and a function that gives their replacement for a new text.
    raw: bytes
    render: Callable[[str], bytes]
    # The MT, where the file keeps it beside the target.
    mt: str | None = None
    # What finds the segment in another version of the file: its own id, and its context or original file.
    key: str = ""
    context: str = ""
    job: str = ""  # Where a table holds several.
    # Why the target must not be edited.
    settled: str | None = None
    unreviewed: bool = False
    from_memory: bool = False
    limits: Limits | None = None
    # Set by editing: the text that replaces the target, the engine's MT if that filled it, and what changed.
    new: str | None = None
    filled: str | None = None
    note: str | None = None

    @property
    def before(self) -> str:
        """What the model was given."""
        return self.filled or self.target


class Record(msgspec.Struct, gc=False):
    """A PO entry, an XLIFF unit or a row. `write` gives its bytes, with marks, once its units are edited."""

    units: list[Unit]
    size: int
    write: Callable[[], bytes]


# Joined together, the pieces of a file are that file, byte for byte.
Piece = bytes | Unit | Record
