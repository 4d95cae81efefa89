"""What an ensemble asks of its members."""

from collections.abc import Sequence
from typing import Protocol

from apecore.storage.corpus import Words

DESIGN = "design.json"  # In each member's folder. Its `kind` is a key of `neural.corrector.LOADERS`.


class Sampler(Protocol):
    """A model that draws post-edits. An ensemble pools them for minimum Bayes risk decoding."""

    @property
    def needs_source(self) -> bool:
        """Whether it reads the source."""

    @property
    def max_words(self) -> int:
        """It is not given a segment with a longer MT, or with a longer source that it needs."""

    def samples(self, mt: Sequence[Words], src: Sequence[Words], width: int) -> list[list[Words]]:
        """For each segment, `width` post-edits in reading order, drawn from the model's distribution.

        They depend on that segment alone. No MT is empty, and `src` has an entry for each, which is empty
        where there is no source. A word that the model cannot spell is `vocabulary.UNKNOWN`.
        Several threads may call this at once, and it changes no global state: see `devices.isolated`.
        """
