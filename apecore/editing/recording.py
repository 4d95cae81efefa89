"""A corrector's proposals, kept so that a later stage need not decode the same segments again."""

from collections.abc import Iterable, Sequence

from apecore.editing.corrector import Corrector, Segment
from apecore.text.edits import WordEdit

Record = tuple[str, str | None, list[WordEdit]]  # The MT, the source and the edits.


class Recording:
    def __init__(self, corrector: Corrector, records: Iterable[Record] = ()) -> None:
        self._corrector, self._known = corrector, {(mt, src): edits for mt, src, edits in records}
        self.needs_source, self.max_words = corrector.needs_source, corrector.max_words

    @property
    def records(self) -> list[Record]:
        return [(mt, src, edits) for (mt, src), edits in self._known.items()]

    def propose(self, segments: Sequence[Segment]) -> list[list[WordEdit]]:
        if new := [each for each in segments if (each.mt, each.src) not in self._known]:
            self._known.update(
                zip(((each.mt, each.src) for each in new), self._corrector.propose(new), strict=True)
            )
        return [self._known[each.mt, each.src] for each in segments]
