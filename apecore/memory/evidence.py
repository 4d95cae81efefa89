"""The rules that could be used on a segment, each with its record as numbers that hold for any language."""

import numpy as np

from apecore.hashing import mix
from apecore.kernels import inlined, kernel, search_kernel
from apecore.memory.index import EDITED, LESSON, N_LESSONS, SOURCE, Index, pattern_slot, slot
from apecore.memory.lessons import (
    ANY_WORD,
    ENDING,
    EXTENT,
    FIRST,
    JOINED,
    LAST,
    LIKENESS,
    MARKS,
    MIN_STEM,
    NEW_PLAIN,
    NEW_SIZE,
    OLD_PLAIN,
    PART,
    RULE,
    SAME_CASE,
    SECOND,
)
from apecore.memory.pieces import BASE, CAPITAL, KEY, LETTERS, MASK
from apecore.memory.sightings import (
    FIX,
    KEPT,
    LEFT,
    MAX_SIGHTINGS,
    PLACE,
    RIGHT,
    SHAPE_LEFT,
    SHAPE_RIGHT,
    SIGHTING_COLUMNS,
    find_sightings,
    span,
)

CONTEXTS = 9
N_RECORD, N_RULE, N_FLUENCY, N_SOURCE = 4 * CONTEXTS + 14, 15, 12, 16
FEATURES = N_RECORD + N_RULE + N_FLUENCY + N_SOURCE
# The features that the running record weighs anew: how often a rule held, and what sort it is.
TRAITS = [0, *(N_RECORD + feature for feature in (2, 3, 4, 6, 7, 10, 12))]
SEGMENT, AT, OLD, EXAMPLE, EXAMPLE_LESSON = range(
    5
)  # A candidate: OLD is its pattern, and EXAMPLE its latest fix.
MAX_CANDIDATES = 4  # For each piece of a segment.
MAX_RIVAL_RULES, MIN_VOTE = 2, 0.1
MAX_SOURCES = 6  # Of each outcome, that are compared with the segment's.
FIXED, LEFT_ALONE, OTHER, IRRELEVANT = range(4)
_LOG = np.log1p(np.arange(256)).astype(np.float32)


@kernel
def gather(
    index: Index,
    queries: np.ndarray,
    ends: np.ndarray,
    sources: np.ndarray,
    source_ends: np.ndarray,
    marks: np.ndarray,
) -> tuple[np.ndarray, np.ndarray]:
    """The candidates in some segments, and their features. `marks` is scratch space, all zero."""
    candidates = np.empty((MAX_CANDIDATES * len(queries), 5), np.int64)
    features = np.empty((len(candidates), FEATURES), np.float32)
    found = np.empty((MAX_SIGHTINGS, SIGHTING_COLUMNS), np.int32)
    outcomes, votes = np.empty(MAX_SIGHTINGS, np.int32), np.empty((2, MAX_SIGHTINGS), np.float32)
    tallies = np.empty(max(source_ends[-1], CONTEXTS) + 1, np.int32)
    count = 0
    for segment in range(len(ends) - 1):
        query, source = (
            queries[ends[segment] : ends[segment + 1]],
            sources[source_ends[segment] : source_ends[segment + 1]],
        )
        limit = count + MAX_CANDIDATES * len(query)
        for place in range(len(source)):
            marks[source[place]] = place + 1
        for at in range(1, len(query)):
            for pattern in range(ANY_WORD + 1):
                if not _is_known(index, query, at, pattern):
                    continue
                size, alone = find_sightings(index, query, at, pattern, found)
                _vote(index, found, size, votes)
                for _ in range(MAX_RIVAL_RULES):
                    best = _winner(votes, size)
                    if best < 0 or count == limit:
                        break
                    votes[1, best] = 0
                    latest = _sort_out(index, query, at, found, size, best, outcomes)
                    if latest < 0:
                        continue
                    fix, row = index.fixes[found[latest, FIX]], features[count]
                    row[:] = 0
                    _record(index, found, size, alone, outcomes, votes, tallies, row)
                    _rule(query, at, pattern, fix, row[N_RECORD:])
                    _fluency(index, query, at, pattern, fix, row[N_RECORD + N_RULE :])
                    _source(
                        index, query, at, fix, source, marks, found, size, outcomes, tallies, row[-N_SOURCE:]
                    )
                    candidates[count, SEGMENT], candidates[count, AT], candidates[count, OLD] = (
                        segment,
                        at,
                        pattern,
                    )
                    candidates[count, EXAMPLE] = found[latest, FIX]
                    candidates[count, EXAMPLE_LESSON] = index.pieces[found[latest, PLACE], LESSON]
                    count += 1
        for key in source:
            marks[key] = 0
    return candidates[:count], features[:count]


@inlined
def _is_known(index: Index, query: np.ndarray, at: int, pattern: int) -> bool:
    if at + span(pattern) >= len(query):
        return False
    if pattern > ENDING and query[at, LETTERS] < (2 if pattern == ANY_WORD else pattern - ENDING + MIN_STEM):
        return False
    return index.patterns[pattern_slot(query, at, pattern)] > 0


@search_kernel
def _vote(index: Index, found: np.ndarray, size: int, votes: np.ndarray) -> None:
    """Each sighting's share of the vote and, at the first sighting of each rule, that rule's share."""
    total = 0.0
    for one in range(size):
        context = (
            1 + found[one, LEFT] + found[one, RIGHT] + 0.5 * found[one, SHAPE_LEFT] * found[one, SHAPE_RIGHT]
        )
        votes[0, one], votes[1, one] = context * context * (1 + 8 / (1 + one) ** 2), 0
        total += votes[0, one]
    for one in range(size):
        votes[0, one] /= total
        if found[one, FIX] >= 0:
            for first in range(one + 1):
                if _has_rule(index, found, first, index.fixes[found[one, FIX], RULE]):
                    votes[1, first] += votes[0, one]
                    break


@inlined
def _has_rule(index: Index, found: np.ndarray, one: int, rule: int) -> bool:
    return found[one, FIX] >= 0 and index.fixes[found[one, FIX], RULE] == rule


@inlined
def _winner(votes: np.ndarray, size: int) -> int:
    best, most = -1, MIN_VOTE
    for one in range(size):
        if votes[1, one] > most:
            best, most = one, votes[1, one]
    return best


@search_kernel
def _sort_out(
    index: Index, query: np.ndarray, at: int, found: np.ndarray, size: int, best: int, outcomes: np.ndarray
) -> int:
    """What each sighting says of the rule at `best`. Returns the latest that bears it out, or -1."""
    fix, latest = index.fixes[found[best, FIX]], -1
    for one in range(size):
        if fix[SAME_CASE] and index.pieces[found[one, PLACE], CAPITAL] != query[at, CAPITAL]:
            outcomes[one] = IRRELEVANT
        elif _has_rule(index, found, one, fix[RULE]):
            outcomes[one] = FIXED
            if latest < 0 or found[one, PLACE] > found[latest, PLACE]:
                latest = one
        else:
            outcomes[one] = LEFT_ALONE if found[one, KEPT] else OTHER
    return latest


@search_kernel
def _record(
    index: Index,
    found: np.ndarray,
    size: int,
    alone: int,
    outcomes: np.ndarray,
    votes: np.ndarray,
    newest: np.ndarray,
    out: np.ndarray,
) -> None:
    """The outcomes in each context, with the last of them; then those of the latest and nearest sightings."""
    newest[:CONTEXTS] = 0
    rest, lessons = out[4 * CONTEXTS :], index.sizes[N_LESSONS]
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
            left > 0 and right > 0, left > 1, right > 1, left + right > 4,
        )  # fmt: skip
        for context in range(CONTEXTS):
            if contexts[context]:
                out[4 * context + outcome] += 1
                if place > newest[context]:
                    newest[context], out[4 * context + 3] = place, sign
        if one < alone:
            rest[0] += 0.4 * quick * sign
            rest[1] += 0.15 * slow * sign
            quick, slow = 0.6 * quick, 0.85 * slow
        rest[2 + outcome] += votes[0, one]
        rest[5 + outcome] = max(rest[5 + outcome], _LOG[left + right] + 0.5)
        lesson = index.pieces[place, LESSON]
        if outcome == FIXED:
            last_fixed, fixed = max(last_fixed, lesson), fixed + 1
            rest[8] += index.lessons[lesson, EDITED] / 1000
        elif outcome == LEFT_ALONE:
            last_kept = max(last_kept, lesson)
            rest[9] = max(rest[9], index.lessons[lesson, EDITED] > 0)
    for context in range(CONTEXTS):
        for outcome in range(3):
            out[4 * context + outcome] = _LOG[int(out[4 * context + outcome])]
    rest[8] /= fixed
    rest[10] = np.log(min(lessons - last_fixed, 2000))
    rest[11] = np.log(min(lessons - last_kept, 2000) if last_kept >= 0 else 2000)
    # How much of late has been edited at all.
    for lesson in range(max(0, lessons - 30), lessons):
        rest[12] += (index.lessons[lesson, EDITED] > 0) / min(lessons, 30)
    rest[13] = np.log(min(lessons, 1000))


@search_kernel
def _rule(query: np.ndarray, at: int, pattern: int, fix: np.ndarray, out: np.ndarray) -> None:
    size = span(pattern)
    out[0], out[1], out[2], out[3] = _LOG[size], _LOG[fix[NEW_SIZE]], size == 0, fix[NEW_SIZE] == 0
    out[4], out[5] = pattern > ENDING, pattern == ENDING + 1
    out[6], out[7], out[8] = fix[EXTENT] == PART, fix[EXTENT] == JOINED, fix[LIKENESS] / 100
    out[9], out[10] = fix[MARKS] & 1, fix[MARKS] >> 1
    out[11], out[12] = at == 1, size > 0 and query[at, CAPITAL]
    out[13], out[14] = _LOG[min(query[at, LETTERS], 12) * (size > 0)], np.log(min(len(query), 80))


@search_kernel
def _fluency(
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


@search_kernel
def _source(
    index: Index,
    query: np.ndarray,
    at: int,
    fix: np.ndarray,
    source: np.ndarray,
    marks: np.ndarray,
    found: np.ndarray,
    size: int,
    outcomes: np.ndarray,
    shared: np.ndarray,
    out: np.ndarray,
) -> None:
    """How like the sightings' sources this one is, and the source word that best goes with the fix."""
    shared[: len(source) + 1] = 0
    for one in range(size):
        outcome = outcomes[one]
        lesson = index.pieces[found[one, PLACE], LESSON]
        start, end = index.lessons[lesson, SOURCE], index.lessons[lesson + 1, SOURCE]
        if outcome > LEFT_ALONE or out[outcome] == MAX_SOURCES or start == end:
            continue
        common = rarest = 0.0
        for key in index.sources[start:end]:
            if marks[key]:
                common, rarest = common + 1, max(rarest, 1 / index.in_sources[key, 0])
                shared[marks[key]] += 1 << 8 * outcome
        out[outcome] += 1
        out[2 + outcome] = max(out[2 + outcome], 2 * common / (end - start + len(source)))
        out[4 + outcome] = max(out[4 + outcome], np.sqrt(rarest))
    fixed, kept = out[FIXED], out[LEFT_ALONE]
    if not fixed or not len(source):
        out[:] = 0
        return
    out[0], out[1] = 1, 0
    for place in range(len(source)):
        with_fix, with_kept = shared[place + 1] & 255, shared[place + 1] >> 8
        dice = with_fix / fixed * np.sqrt(with_fix / (index.in_sources[source[place], 0] + 1))
        distance = abs((place + 0.5) / len(source) - (at - 0.5) / (len(query) - 1))
        if dice > out[6]:
            out[6], out[7], out[8], out[9] = dice, with_fix / fixed, with_kept / (kept + 1), distance
        out[1] = max(out[1], dice * max(0, 1 - 3 * distance))
        out[10] = max(out[10], (with_fix / (fixed + 1) - with_kept / (kept + 1)) * (dice > 0.2))
        # A name or a mark that the source has, and how near this place.
        if fix[NEW_SIZE] and source[place] == fix[NEW_PLAIN]:
            out[11], out[12] = out[11] + 1, max(out[12], 1 / (1 + 10 * distance))
        if source[place] == fix[OLD_PLAIN]:
            out[13] = 1
    if out[11]:
        for place in range(len(query)):
            out[11] -= query[place, KEY] == fix[FIRST]
        out[14], out[15] = out[12] * (out[11] > 0), out[11] > 0
        out[11] = min(max(out[11], -2), 2)
