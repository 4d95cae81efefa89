"""The one interface of everything that proposes edits, in training as in applying."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property
from itertools import repeat
from typing import Any, Protocol

from apecore.storage.corpus import Words
from apecore.text.edits import WordEdit, text_edits
from apecore.text.limits import Limits
from apecore.text.tokens import Tokenizers


@dataclass
class Segment:
    """`mt` and `src` as the user wrote them, with the file's `id` and `limits`. Edits index `words`."""

    mt: str
    src: str | None
    words: Words
    tokenizers: Tokenizers
    id: str | int | None = None
    limits: Limits | None = None
    refused: list[str] = field(default_factory=list)  # Why each edit was, on its way to the guards.

    @cached_property
    def memo(self) -> dict[Any, Any]:
        """What each guard has worked out about it."""
        return {}

    @cached_property
    def source_words(self) -> Words:
        return self.tokenizers.source.words(self.src or "")

    def edits_to(self, text: str) -> list[WordEdit]:
        """The edits, of words and of spacing, that turn the MT into `text`."""
        return text_edits(self.mt, self.words, text, self.tokenizers.target.words(text))


def make_segments(
    tokenizers: Tokenizers,
    mt: Sequence[str],
    src: Sequence[str | None] | None = None,
    ids: Sequence[str | int] | None = None,
    limits: Sequence[Limits | None] | None = None,
) -> list[Segment]:
    none, words = repeat(None), map(tokenizers.target.words, mt)
    return list(map(Segment, mt, src or none, words, repeat(tokenizers), ids or none, limits or none))


class Corrector(Protocol):
    @property
    def needs_source(self) -> bool: ...

    @property
    def max_words(self) -> int:
        """It is not given a segment with a longer MT, or with a longer source that it needs."""

    def propose(self, segments: Sequence[Segment]) -> list[list[WordEdit]]:
        """One list of edits for each segment, which depends on that segment alone. No segment is empty.

        A higher confidence, from 0 to 1, means a surer edit; calibration makes it a probability.

        A corrector may also have `alternatives(segments, outputs)`, which gives each segment's n-best list
        of words, the best first. The judge takes from it where the output so far is unsafe.
        """


def is_too_long(segment: Segment, corrector: Corrector) -> bool:
    limit = corrector.max_words
    return len(segment.words) > limit or (corrector.needs_source and len(segment.source_words) > limit)


def proposals(corrector: Corrector, segments: Sequence[Segment]) -> list[list[WordEdit]]:
    """`corrector.propose`, with no edits for the segments that it cannot be given."""
    fits = [bool(segment.words) and not is_too_long(segment, corrector) for segment in segments]
    given = [segment for segment, fit in zip(segments, fits, strict=True) if fit]
    answers = iter(corrector.propose(given) if given else [])
    return [next(answers) if fit else [] for fit in fits]
