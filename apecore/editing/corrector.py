"""The one interface of everything that proposes edits."""

from collections.abc import Sequence
from typing import Protocol

from apecore.storage.corpus import Words
from apecore.text.edits import WordEdit


class Corrector(Protocol):
    @property
    def needs_source(self) -> bool: ...

    @property
    def max_words(self) -> int:
        """A segment with a longer MT, or a longer source that is needed, gets no edits."""

    def propose(self, mt: Sequence[Words], src: Sequence[Words] | None) -> list[list[WordEdit]]:
        """The edits of each segment, which depend on that segment alone.

        A higher confidence, from 0 to 1, means a surer edit; calibration makes it a probability.
        """
