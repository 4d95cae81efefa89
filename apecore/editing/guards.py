"""What stands between a proposed edit and the user's text."""

from collections.abc import Callable
from typing import NamedTuple, Protocol

from apecore.editing.corrector import Segment
from apecore.editing.protection import Protection
from apecore.editing.rewrite import Edit
from apecore.storage.corpus import Words

LAYOUT, PROTECTED, TOO_LONG = "layout", "protected text", "length limit"


class Draft(NamedTuple):
    """A segment with some of the proposed edits made."""

    text: str
    words: Words
    edits: list[Edit]


Check = Callable[[Draft], str | None]  # Why the draft is refused, if it is.


class Guard(Protocol):
    def __call__(self, segment: Segment) -> Check:
        """The check for one segment, which may be asked about many drafts."""


def protecting(protection: Protection) -> Guard:
    def guard(segment: Segment) -> Check:
        mt, src, tokenized = segment.mt, segment.src or None, segment.tokenizers.target.tokenized
        return lambda draft: None if protection.allows(mt, draft.text, src, tokenized) else PROTECTED

    return guard


def within_limits(segment: Segment) -> Check:
    limits = segment.limits
    return lambda draft: TOO_LONG if limits and not limits.allows(segment.mt, draft.text) else None
