"""Large inputs for the phrase benchmarks, made by recombining real segments."""

import random
from collections.abc import Iterator, Sequence
from pathlib import Path

from apecore.storage.corpus import Corpus, Words
from apecore.text.edits import differences


def _cut(mt: Words, pe: Words, rng: random.Random) -> tuple[int, int]:
    """A place in the MT that no edit spans, and the same place in the post-edit."""
    place, shift = rng.randint(len(mt) // 3, 2 * len(mt) // 3), 0
    for start, end, _, new_end in differences(mt, pe):
        if start < place:
            place, shift = max(place, end), new_end - end
    return place, place + shift


def recombined(prefixes: Sequence[Path], count: int) -> Iterator[tuple[str, str]]:
    """Pairs of MT and post-edit with distinct MT: the head of one real pair, and the tail of another."""
    rng, seen = random.Random(1), set[int]()
    pairs = [pair for c in map(Corpus.load, prefixes) for pair in zip(c.mt, c.pe, strict=True)]
    while len(seen) < count:
        head, tail = rng.sample(pairs, 2)
        cuts = zip(head, _cut(*head, rng), tail, _cut(*tail, rng), strict=True)
        mt, pe = (" ".join(first[:end] + second[start:]) for first, end, second, start in cuts)
        if hash(mt) not in seen:
            seen.add(hash(mt))
            yield mt, pe
