"""Which training triples to drop, and why."""

from collections import Counter
from collections.abc import Iterable, Iterator
from typing import TextIO

import msgspec
from rapidfuzz.distance import Indel
from xxhash import xxh3_64_intdigest

from apecore.data.settings import FilterSettings
from apecore.storage.corpus import Triple

# A short segment can rightly triple in length, or share nothing with its post-edit.
SHORT_SEGMENT_CHARACTERS = 30
RATIO_SLACK_CHARACTERS = 10
# Unrelated sentences of one language stay well below this, and it is far cheaper than counting n-grams.
SURELY_RELATED = 0.6


def fingerprint(*texts: str | None) -> int:
    """Equal for texts that differ only in their spacing."""
    return xxh3_64_intdigest("\n".join(" ".join((text or "").split()) for text in texts).encode())


def is_empty(triple: Triple) -> bool:
    return not (triple.mt and triple.mt.strip() and triple.pe.strip())


class Overlap:
    """The triples that would give away a held-out one: they have its MT or its post-edit."""

    def __init__(self, held_out: Iterable[Triple]) -> None:
        pairs = [(fingerprint(triple.mt), fingerprint(triple.pe)) for triple in held_out]
        self._mt = {mt for mt, _ in pairs}
        self._pe = {pe for _, pe in pairs}

    def __contains__(self, triple: Triple) -> bool:
        return bool(self._pe) and (fingerprint(triple.mt) in self._mt or fingerprint(triple.pe) in self._pe)


class TripleFilter:
    """With no `settings`, drops only what is empty, in `held_out`, or among those that `moved` to dev."""

    def __init__(
        self, settings: FilterSettings | None, held_out: Overlap, moved: Iterable[Triple] = ()
    ) -> None:
        self._settings, self._held_out, self._moved = settings, held_out, set(moved)
        self._seen: set[int] = set()
        self.kept, self.dropped = 0, Counter[str]()

    def keep(
        self, triples: Iterable[Triple], use_source: bool = True, record: TextIO | None = None
    ) -> Iterator[Triple]:
        """`record` gets the position and reason of each triple that is dropped, as JSON Lines."""
        for position, triple in enumerate(triples, 1):
            usable = triple if use_source else triple._replace(src=None)
            if reason := "moved to dev" if triple in self._moved else self.reason_to_drop(usable):
                self.dropped[reason] += 1
                if record:
                    entry = {"triple": position, "reason": reason, **triple._asdict()}
                    record.write(msgspec.json.encode(entry).decode() + "\n")
            else:
                self.kept += 1
                yield usable

    def reason_to_drop(self, triple: Triple) -> str | None:
        if is_empty(triple):
            return "empty"
        if triple in self._held_out:
            return "overlap with dev or test"
        if self._settings is None:
            return None
        key = fingerprint(*triple)
        if key in self._seen:
            return "duplicate"
        self._seen.add(key)
        return fault(triple, self._settings)


def fault(triple: Triple, settings: FilterSettings) -> str | None:
    """What makes a triple, seen alone, unfit to learn from."""
    src, mt, pe = triple.src, triple.mt or "", triple.pe
    sides = (mt, pe) if src is None else (src, mt, pe)
    if not all(map(str.strip, sides)):
        return "empty"
    if any(len(side) > settings.max_characters or len(side.split()) > settings.max_words for side in sides):
        return "too long"
    if _ratio(mt, pe) > settings.max_ratio or (src and _ratio(src, pe) > settings.max_source_ratio):
        return "length ratio"
    if max(len(mt), len(pe)) > SHORT_SEGMENT_CHARACTERS and not _related(mt, pe, settings.min_similarity):
        return "unrelated"
    return None


def _ratio(first: str, second: str) -> float:
    shorter, longer = sorted((len(first), len(second)))
    return (longer + RATIO_SLACK_CHARACTERS) / (shorter + RATIO_SLACK_CHARACTERS)


def _related(mt: str, pe: str, min_similarity: float) -> bool:
    mt, pe = mt.casefold(), pe.casefold()
    if Indel.normalized_similarity(mt, pe) >= max(SURELY_RELATED, min_similarity):
        return True
    # Four bytes are four Latin letters but under two Chinese characters: about a morpheme in either.
    first, second = (
        {text[at : at + 4] for at in range(len(text) - 3)} for text in (mt.encode(), pe.encode())
    )
    return 2 * len(first & second) >= min_similarity * (len(first) + len(second))
