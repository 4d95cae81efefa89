"""A rule's record, as numbers that mean the same in any language."""

import numpy as np

from apecore.hashing import mix
from apecore.kernels import inlined, search_kernel
from apecore.memory.index import EDITED, LESSON, N_LESSONS, Index, slot
from apecore.memory.lessons import (
    ENDING,
    EXTENT,
    FIRST,
    JOINED,
    LAST,
    LIKENESS,
    MARKS,
    NEW_SIZE,
    PART,
    SECOND,
)
from apecore.memory.pieces import BASE, CAPITAL, KEY, LETTERS, MASK
from apecore.memory.sightings import (
    ANCHORED,
    FIXED,
    IRRELEVANT,
    LEFT,
    LEFT_ALONE,
    PLACE,
    RIGHT,
    SHAPE_LEFT,
    SHAPE_RIGHT,
    span,
)

CONTEXTS, N_OVERALL = 10, 14
# Where each group of features starts. From the last context on, they are all zero without a source.
OF_RULE, OF_FLUENCY, OF_RECORD = 0, 17, 29
OF_SOURCE = OF_RECORD + N_OVERALL + 4 * CONTEXTS
FEATURES, NEED_SOURCE = OF_SOURCE + 17, OF_SOURCE - 4
NEW_TERM, NEW_TERM_IN_PART = 15, 16
TIMES_FIXED = OF_RECORD + N_OVERALL  # Like all counts, as log(1 + n).
# The features that the running record weighs anew: what sort of rule it is, and how often it held.
TRAITS = [2, 3, 4, 6, 7, 10, 12, TIMES_FIXED]
_LOG = np.log1p(np.arange(256)).astype(np.float32)


@search_kernel
def describe_record(
    index: Index,
    found: np.ndarray,
    size: int,
    alone: int,
    outcomes: np.ndarray,
    votes: np.ndarray,
    newest: np.ndarray,
    out: np.ndarray,
) -> None:
    """The outcomes of the latest and the nearest sightings; then those in each context, with their last."""
    newest[:CONTEXTS] = 0
    tally, lessons = out[N_OVERALL:], index.sizes[N_LESSONS]
    quick = slow = 1.0
    last_fixed = last_kept = -1
    fixed = 0
    for one in range(size):
        outcome, place, left, right = outcomes[one], found[one, PLACE], found[one, LEFT], found[one, RIGHT]
        if outcome == IRRELEVANT:
            continue
        sign = 1 if outcome == FIXED else -1 if outcome == LEFT_ALONE else 0
        contexts = (
            one < alone, found[one, SHAPE_LEFT] > 0, found[one, SHAPE_RIGHT] > 0, left > 0, right > 0,
            left > 0 and right > 0, left > 1, right > 1, left + right > 4, found[one, ANCHORED] > 0,
        )  # fmt: skip
        for context in range(CONTEXTS):
            if contexts[context]:
                tally[4 * context + outcome] += 1
                if place > newest[context]:
                    newest[context], tally[4 * context + 3] = place, sign
        if one < alone:
            out[0] += 0.4 * quick * sign
            out[1] += 0.15 * slow * sign
            quick, slow = 0.6 * quick, 0.85 * slow
        out[2 + outcome] += votes[0, one]
        out[5 + outcome] = max(out[5 + outcome], _LOG[left + right] + 0.5)
        lesson = index.pieces[place, LESSON]
        if outcome == FIXED:
            last_fixed, fixed = max(last_fixed, lesson), fixed + 1
            out[8] += index.lessons[lesson, EDITED] / 1000
        elif outcome == LEFT_ALONE:
            last_kept = max(last_kept, lesson)
            out[9] = max(out[9], index.lessons[lesson, EDITED] > 0)
    for context in range(CONTEXTS):
        for outcome in range(3):
            tally[4 * context + outcome] = _LOG[int(tally[4 * context + outcome])]
    out[8] /= fixed
    out[10] = np.log(min(lessons - last_fixed, 2000))
    out[11] = np.log(min(lessons - last_kept, 2000) if last_kept >= 0 else 2000)
    # How much of late has been edited at all.
    for lesson in range(max(0, lessons - 30), lessons):
        out[12] += (index.lessons[lesson, EDITED] > 0) / min(lessons, 30)
    out[13] = np.log(min(lessons, 1000))


@search_kernel
def describe_rule(query: np.ndarray, at: int, pattern: int, fix: np.ndarray, out: np.ndarray) -> None:
    size = span(pattern)
    out[0], out[1], out[2], out[3] = _LOG[size], _LOG[fix[NEW_SIZE]], size == 0, fix[NEW_SIZE] == 0
    out[4], out[5] = pattern > ENDING, pattern == ENDING + 1
    out[6], out[7], out[8] = fix[EXTENT] == PART, fix[EXTENT] == JOINED, fix[LIKENESS] / 100
    out[9], out[10] = fix[MARKS] & 1, fix[MARKS] >> 1
    out[11], out[12] = at == 1, size > 0 and query[at, CAPITAL]
    out[13], out[14] = _LOG[min(query[at, LETTERS], 12) * (size > 0)], np.log(min(len(query), 80))


@search_kernel
def describe_fluency(
    index: Index, query: np.ndarray, at: int, pattern: int, fix: np.ndarray, out: np.ndarray
) -> None:
    """How often post-edits have the old text and the new: alone, and with their neighbours."""
    size = span(pattern)
    first, second, last = np.int64(fix[FIRST]), np.int64(fix[SECOND]), np.int64(fix[LAST])
    if pattern > ENDING:
        for _ in range(query[at, LETTERS] - (pattern - ENDING)):
            first = first * BASE & MASK
        first = second = last = query[at, KEY] + first & MASK
    left, right = query[at - 1, KEY], query[at + size, KEY]
    old_second = query[at + (size > 1), KEY]
    _grams(index.grams, left, query[at, KEY], old_second, query[at + size - 1, KEY], right, size, out)
    _grams(index.grams, left, first, second, last, right, fix[NEW_SIZE], out[4:])
    out[8], out[9] = _LOG[index.grams[slot(mix(0, left))]], _LOG[index.grams[slot(mix(0, right))]]
    for place in range(len(query) if fix[NEW_SIZE] else 0):  # The segment may have the new word already.
        if query[place, KEY] == first and not at <= place < at + size:
            out[10], out[11] = 1, max(out[11], 1 / max(at - place, place - at - size + 1))


@inlined
def _grams(
    grams: np.ndarray, left: int, first: int, second: int, last: int, right: int, size: int, out: np.ndarray
) -> None:
    if size == 0:
        out[1] = out[2] = out[3] = _LOG[grams[slot(mix(mix(0, left), right))]]
        return
    own, after_left = mix(0, first), mix(mix(0, left), first)
    out[0] = _LOG[grams[slot(mix(own, second) if size > 1 else own)]]
    out[1], out[2] = _LOG[grams[slot(after_left)]], _LOG[grams[slot(mix(mix(0, last), right))]]
    out[3] = _LOG[grams[slot(mix(after_left, second if size > 1 else right))]]
