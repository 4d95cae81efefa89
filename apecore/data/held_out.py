"""The held-out sets: cutting dev from the training triples, for users who have none, and halving it."""

from collections.abc import Iterable

from apecore.data.filters import Overlap, fault, fingerprint
from apecore.data.settings import FilterSettings
from apecore.storage.corpus import Triple

MAX_DEV_TRIPLES = 1000
TRIPLES_PER_DEV_TRIPLE = 5
ENOUGH = MAX_DEV_TRIPLES * TRIPLES_PER_DEV_TRIPLE
# Heavy rewrites stay in: without them, dev would flatter the model.
USABLE = FilterSettings(min_similarity=0)


def cut_dev(train: Iterable[Triple], test: Overlap) -> list[Triple]:
    """The distinct post-edits with the lowest hashes: a sample that the corpus's order cannot change."""
    lowest: dict[int, Triple] = {}
    limit = float("inf")
    for triple in train:
        key = fingerprint(triple.pe)
        if key < limit and key not in lowest and triple not in test and fault(triple, USABLE) is None:
            lowest[key] = triple
            if len(lowest) == 2 * ENOUGH:
                lowest = dict(sorted(lowest.items())[:ENOUGH])
                limit = max(lowest)
    size = min(len(lowest), ENOUGH) // TRIPLES_PER_DEV_TRIPLE
    return [lowest[key] for key in sorted(lowest)[:size]]


def halve_dev(dev: list[Triple]) -> dict[str, list[Triple]]:
    """By position, so that correcting a word never moves a segment to the other half."""
    dev = [triple for triple in dev if (triple.mt or "").strip()]
    return {"tune": dev[::2], "check": dev[1::2]}
