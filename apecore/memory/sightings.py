"""Finding the earlier places that look like one in a new segment, and what the post-editor did at each."""

import numpy as np

from apecore.kernels import inlined, search_kernel
from apecore.memory import lessons
from apecore.memory.index import (
    CHANGES,
    FIXES,
    LAST_LETTER,
    N_VISITS,
    PREVIOUS,
    SHAPES,
    TRIGRAM,
    VISIT,
    Index,
    bucket,
    gap_slot,
)
from apecore.memory.lessons import ANY_WORD, ENDING, GAP_CHANGED, MIN_STEM, PATTERN, PIECE_CHANGED
from apecore.memory.pieces import CAPITAL, GAP, KEY, LETTERS, SHAPE, TAIL, TAIL_BITS

# The latest sightings that are looked at: of the pattern, and of it with each neighbour and with both.
MAX_ALONE, MAX_IN_CONTEXT, MAX_STEPS = 32, 8, 48
MAX_SIGHTINGS = MAX_ALONE + 3 * MAX_IN_CONTEXT
MAX_CONTEXT = 8
# A sighting: its place, the fix made there or -1, whether it was left alone, and how many pieces agree.
PLACE, FIX, KEPT, LEFT, RIGHT, SHAPE_LEFT, SHAPE_RIGHT = range(7)
ANCHORED, SHARES_SOURCE = 7, 8  # Its source has this place's source word; any content word of this source.
SIGHTING_COLUMNS = 9
FIXED, LEFT_ALONE, OTHER, IRRELEVANT = range(4)  # What a sighting says of one rule.


span = inlined(lessons.span)


@search_kernel
def find_sightings(
    index: Index, query: np.ndarray, at: int, pattern: int, found: np.ndarray
) -> tuple[int, int]:
    """Fills `found`. Returns how many there are, and how many of those, the first, are simply the latest."""
    pieces, size = index.pieces, span(pattern)
    index.sizes[N_VISITS] = visit = index.sizes[N_VISITS] % (1 << 30) + 1
    literal = pattern <= ENDING
    count = alone = 0
    fixed = False
    for search in range(4):
        left, right = search & 1, search >> 1
        if search == 0 and not (literal and size):
            chain, offset = LAST_LETTER if ENDING < pattern < ANY_WORD else SHAPES, 0
        elif literal:
            chain, offset = min(left + size + right - 1, TRIGRAM), -left
        elif search < 3:
            chain, offset = 0, right - left
        else:
            break
        # Gaps are many and seldom fixed. A neighbour's are worth a look only if one of them was.
        if pattern == 0 and search and not fixed and not (index.patterns[gap_slot(query, at, left, right)]):
            continue
        place = index.heads[chain, bucket(query, at + offset, chain)]
        wanted = MAX_IN_CONTEXT if search else MAX_ALONE if literal and size else MAX_ALONE // 2
        steps = MAX_STEPS if literal or not search else MAX_STEPS // 3
        while place and wanted and steps:
            start, place, steps = place - offset, pieces[place, PREVIOUS + chain], steps - 1
            if not _matches(pieces, start, query, at, pattern) or (
                (left and pieces[start - 1, KEY] != query[at - 1, KEY])
                or (right and pieces[start + size, KEY] != query[at + size, KEY])
            ):
                continue
            wanted -= 1
            if pieces[start, VISIT] != visit:
                pieces[start, VISIT], found[count, PLACE] = visit, start
                found[count, FIX], found[count, ANCHORED] = -1, 0
                for fix in range(pieces[start, FIXES], pieces[start + 1, FIXES]):
                    if index.fixes[fix, PATTERN] == pattern:
                        found[count, FIX], fixed = fix, True
                _compare(pieces, start, query, at, size, found, count)
                count += 1
        if search == 0:
            alone = count
            if not place and size and chain != SHAPES:  # Those were all.
                break
            if not (literal or fixed):  # A rule this general has to hold more often than that.
                break
    return count, alone


@inlined
def _matches(pieces: np.ndarray, start: int, query: np.ndarray, at: int, pattern: int) -> bool:
    if start < 2:
        return False
    if pattern == 0:
        return pieces[start, GAP] == query[at, GAP]
    if pattern == ANY_WORD:
        return pieces[start, SHAPE] == query[at, SHAPE]
    if pattern > ENDING:
        letters = pattern - ENDING
        differing = (pieces[start, TAIL] ^ query[at, TAIL]) & (1 << TAIL_BITS * letters) - 1
        return not differing and pieces[start, LETTERS] >= letters + MIN_STEM
    for step in range(pattern):
        if pieces[start + step, KEY] != query[at + step, KEY] or (
            step
            and (
                pieces[start + step, CAPITAL] != query[at + step, CAPITAL]
                or pieces[start + step, GAP] != query[at + step, GAP]
            )
        ):
            return False
    return True


@inlined
def _compare(
    pieces: np.ndarray, start: int, query: np.ndarray, at: int, size: int, found: np.ndarray, row: int
) -> None:
    changes = 0 if size else pieces[start, CHANGES] & GAP_CHANGED
    for step in range(size):
        changes |= pieces[start + step, CHANGES] & (GAP_CHANGED | PIECE_CHANGED if step else PIECE_CHANGED)
    found[row, KEPT] = not changes and found[row, FIX] < 0
    end, query_end = start + size, at + size
    same_before, same_after = pieces[start, GAP] == query[at, GAP], pieces[end, GAP] == query[query_end, GAP]
    found[row, SHAPE_LEFT] = same_before and pieces[start - 1, SHAPE] == query[at - 1, SHAPE]
    found[row, SHAPE_RIGHT] = same_after and pieces[end, SHAPE] == query[query_end, SHAPE]
    left = right = 0
    while (
        same_before
        and left < min(at, MAX_CONTEXT)
        and pieces[start - 1 - left, KEY] == query[at - 1 - left, KEY]
    ):
        left += 1
    while (
        same_after
        and right < min(len(query) - query_end, MAX_CONTEXT)
        and pieces[end + right, KEY] == query[query_end + right, KEY]
    ):
        right += 1
    found[row, LEFT], found[row, RIGHT] = left, right
