"""The latest lessons in arrays, where each place is chained to the last one that looked like it."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from apecore.hashing import mix
from apecore.kernels import inlined, kernel
from apecore.memory.lessons import ANY_WORD, ENDING, FIX_COLUMNS, PATTERN, START, Lesson
from apecore.memory.pieces import COLUMNS, GAP, KEY, SHAPE, SOURCE_BUCKETS, TAIL, TAIL_BITS

# The chains: by the next one, two and three keys, by the shapes around the gap, and by the last letter.
UNIGRAM, BIGRAM, TRIGRAM, SHAPES, LAST_LETTER = range(5)
CHAINS = 5
# A piece's further columns. FIXES is the first fix at or after it, and VISIT the last search that found it.
CHANGES, LESSON, FIXES, VISIT, PREVIOUS = range(COLUMNS, COLUMNS + 5)
SOURCE, EDITED = range(2)  # A lesson's: where its source starts, and the thousandths of it that were changed.
N_PIECES, N_FIXES, N_LESSONS, N_VISITS, N_SEEDED = range(5)
BUCKETS, GRAM_BUCKETS = 1 << 20, 1 << 24
ROOM = 200_000, 100_000, 5000, 200_000  # For later pieces, fixes, lessons and source keys.


class Index(NamedTuple):
    """Tables are addressed by hash alone: a chain is checked as it is walked, but a count may be high."""

    pieces: np.ndarray
    fixes: np.ndarray
    lessons: np.ndarray
    sources: np.ndarray
    heads: np.ndarray
    patterns: np.ndarray  # Whether a fix has this old side.
    grams: np.ndarray  # How often post-edits have these one, two or three keys, up to 255.
    in_sources: np.ndarray  # How many sources have this key, and the number after that of the last.
    sizes: np.ndarray

    @classmethod
    def with_room_for(cls, first: Sequence[Lesson]) -> Index:
        """An empty one. The system gives its arrays memory only as they are filled."""
        pieces, fixes, lessons, sources = _needs(first) + ROOM
        return cls(
            np.zeros((pieces, PREVIOUS + CHAINS), np.int32),
            np.zeros((fixes, FIX_COLUMNS), np.int32),
            np.zeros((lessons, 2), np.int32),
            np.zeros(sources, np.int32),
            np.zeros((CHAINS, BUCKETS), np.int32),
            np.zeros(GRAM_BUCKETS, np.uint8),
            np.zeros(GRAM_BUCKETS, np.uint8),
            np.zeros((SOURCE_BUCKETS, 2), np.int32),
            np.array([1, 0, 0, 0, 0]),  # Place 0 ends a chain.
        )

    def has_room_for(self, lessons: Sequence[Lesson]) -> bool:
        used = *self.sizes[:N_VISITS], self.lessons[self.sizes[N_LESSONS], SOURCE]
        return bool((_needs(lessons) + used < list(map(len, self[:4]))).all())

    def add(self, lessons: Sequence[Lesson]) -> None:
        _add(
            self,
            numbers([each.pieces for each in lessons]).reshape(-1, COLUMNS),
            np.frombuffer(b"".join([each.changes for each in lessons]), np.uint8),
            numbers([each.post_edit for each in lessons]),
            numbers([each.source for each in lessons]),
            numbers([each.fixes for each in lessons]).reshape(-1, FIX_COLUMNS),
            _sizes(lessons),
        )


def _sizes(lessons: Sequence[Lesson]) -> np.ndarray:
    sizes = [(len(each.changes), len(each.post_edit), len(each.source), len(each.fixes)) for each in lessons]
    return np.array(sizes, np.int64).reshape(-1, 4) // [1, 4, 4, 4 * FIX_COLUMNS]


def _needs(lessons: Sequence[Lesson]) -> np.ndarray:
    pieces, _, sources, fixes = _sizes(lessons).sum(axis=0)
    return np.array([pieces, fixes, len(lessons), sources])


def numbers(packed: Sequence[bytes]) -> np.ndarray:
    return np.frombuffer(b"".join(packed), "<i4")


@inlined
def bucket(pieces: np.ndarray, at: int, chain: int) -> int:
    if chain == SHAPES:
        return mix(mix(mix(0, pieces[at - 1, SHAPE]), pieces[at, GAP]), pieces[at, SHAPE]) >> 20 & BUCKETS - 1
    if chain == LAST_LETTER:
        return pieces[at, TAIL] & (1 << TAIL_BITS) - 1
    digest = 0
    for place in range(at, at + chain + 1):
        digest = mix(digest, pieces[place, KEY])
    return digest >> 20 & BUCKETS - 1


@inlined
def slot(digest: int) -> int:
    return digest >> 20 & GRAM_BUCKETS - 1


@inlined
def pattern_slot(pieces: np.ndarray, at: int, pattern: int) -> int:
    digest = mix(0, pattern)
    if pattern == ANY_WORD:
        return slot(mix(digest, pieces[at, SHAPE]))
    if pattern > ENDING:
        return slot(mix(digest, pieces[at, TAIL] & (1 << TAIL_BITS * (pattern - ENDING)) - 1))
    for place in range(at, at + pattern):
        digest = mix(digest, pieces[place, KEY])
    return slot(digest)


@inlined
def gap_slot(pieces: np.ndarray, at: int, left: int, right: int) -> int:
    """That of a gap with the piece on its left, on its right, or both."""
    return slot(mix(mix(mix(0, 0), left * pieces[at - 1, KEY]), right * pieces[at, KEY]))


@kernel
def _add(
    index: Index,
    new: np.ndarray,
    changes: np.ndarray,
    post_edits: np.ndarray,
    sources: np.ndarray,
    fixes: np.ndarray,
    sizes: np.ndarray,
) -> None:
    pieces, grams, heads = index.pieces, index.grams, index.heads
    read = post_edit = source = fix = 0
    for size, post_edit_size, source_size, fix_count in sizes:
        first, stored, lesson = index.sizes[N_PIECES], index.sizes[N_FIXES], index.sizes[N_LESSONS]
        changed = 0
        for at in range(size):
            for column in range(COLUMNS):
                pieces[first + at, column] = new[read + at, column]
            pieces[first + at, CHANGES], pieces[first + at, LESSON] = changes[read + at], lesson
            changed += changes[read + at] > 0
        last_fix = fix + fix_count
        for at in range(first, first + size):
            pieces[at, FIXES] = stored
            while fix < last_fix and fixes[fix, START] == at - first:
                for column in range(FIX_COLUMNS):
                    index.fixes[stored, column] = fixes[fix, column]
                index.patterns[pattern_slot(pieces, at, fixes[fix, PATTERN])] = 1
                for sides in range(1, 4 if fixes[fix, PATTERN] == 0 else 1):
                    index.patterns[gap_slot(pieces, at, sides & 1, sides >> 1)] = 1
                stored, fix = stored + 1, fix + 1
            for chain in range(CHAINS):
                if at + chain < first + size if chain <= TRIGRAM else at > first:
                    head = bucket(pieces, at, chain)
                    pieces[at, PREVIOUS + chain], heads[chain, head] = heads[chain, head], at
        pieces[first + size, FIXES] = stored
        for at in range(post_edit, post_edit + post_edit_size):
            digest = 0
            for place in range(at, min(at + 3, post_edit + post_edit_size)):
                digest = mix(digest, post_edits[place])
                grams[slot(digest)] += grams[slot(digest)] < 255
        end = index.lessons[lesson, SOURCE]
        for key in sources[source : source + source_size]:
            if index.in_sources[key, 1] <= lesson:
                index.in_sources[key, 0] += 1
                index.sources[end], index.in_sources[key, 1], end = key, lesson + 1, end + 1
        index.lessons[lesson, EDITED] = 1000 * changed // size
        index.lessons[lesson + 1, SOURCE] = end
        index.sizes[N_PIECES], index.sizes[N_FIXES], index.sizes[N_LESSONS] = first + size, stored, lesson + 1
        read, post_edit, source = read + size, post_edit + post_edit_size, source + source_size
