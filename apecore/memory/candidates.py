"""The rules that could be used at each place of a segment."""

import numpy as np

from apecore.kernels import inlined, kernel, search_kernel
from apecore.memory.evidence import (
    CONTEXTS,
    FEATURES,
    NEED_SOURCE,
    NEW_TERM,
    NEW_TERM_IN_PART,
    OF_FLUENCY,
    OF_RECORD,
    OF_RULE,
    OF_SOURCE,
    describe_fluency,
    describe_record,
    describe_rule,
)
from apecore.memory.index import LESSON, Index, pattern_slot
from apecore.memory.lessons import (
    ANY_WORD,
    ENDING,
    EXTENT,
    IS_TERM,
    MIN_STEM,
    PART,
    RULE,
    SAME_CASE,
)
from apecore.memory.pieces import CAPITAL, LETTERS
from apecore.memory.sightings import (
    ANCHORED,
    FIX,
    FIXED,
    IRRELEVANT,
    KEPT,
    LEFT,
    LEFT_ALONE,
    MAX_SIGHTINGS,
    OTHER,
    PLACE,
    RIGHT,
    SHAPE_LEFT,
    SHAPE_RIGHT,
    SIGHTING_COLUMNS,
    find_sightings,
    span,
)
from apecore.memory.sources import MIN_ASSOCIATION, describe_source, find_anchor, is_new_term

MAX_CANDIDATES = 4  # For each piece of a segment.
MAX_RIVAL_RULES, MIN_VOTE = 2, 0.1


@kernel
def gather(
    index: Index,
    queries: np.ndarray,
    ends: np.ndarray,
    sources: np.ndarray,
    source_ends: np.ndarray,
    marks: np.ndarray,
) -> tuple[np.ndarray, np.ndarray]:
    """The candidates in some segments, and their features. `marks` is scratch space, all zero.

    A candidate is its segment, its place and its pattern, and the number and lesson of its latest fix.
    """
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
                of_term = _has_term(index, found, size)
                association = (
                    find_anchor(index, source, marks, found, size, alone, tallies) if of_term else 0.0
                )
                _vote(index, found, size, votes, of_term)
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
                    describe_rule(query, at, pattern, fix, row[OF_RULE:])
                    describe_fluency(index, query, at, pattern, fix, row[OF_FLUENCY:])
                    describe_record(index, found, size, alone, outcomes, votes, tallies, row[OF_RECORD:])
                    describe_source(
                        index, query, at, fix, source, marks, found, size, outcomes, tallies, row[OF_SOURCE:]
                    )
                    row[-1], clear = association, association >= MIN_ASSOCIATION
                    if fix[IS_TERM]:
                        if clear and not row[NEED_SOURCE + FIXED]:
                            continue  # It was only ever made for another sense of the word.
                        new = is_new_term(index, found, size, outcomes, latest, clear)
                        row[NEW_TERM_IN_PART if fix[EXTENT] == PART else NEW_TERM] = new
                    candidates[count, 0], candidates[count, 1], candidates[count, 2] = segment, at, pattern
                    candidates[count, 3] = found[latest, FIX]
                    candidates[count, 4] = index.pieces[found[latest, PLACE], LESSON]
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


@inlined
def _has_term(index: Index, found: np.ndarray, size: int) -> bool:
    terms = 0
    for one in range(size):
        terms += found[one, FIX] >= 0 and index.fixes[found[one, FIX], IS_TERM] > 0
    return terms > 0


@search_kernel
def _vote(index: Index, found: np.ndarray, size: int, votes: np.ndarray, of_term: bool) -> None:
    """Each sighting's share of the vote and, at the first sighting of each rule, that rule's share."""
    total, latest_anchored = 0.0, -1
    for one in range(size):
        context = (
            1 + found[one, LEFT] + found[one, RIGHT] + 0.5 * found[one, SHAPE_LEFT] * found[one, SHAPE_RIGHT]
        )
        votes[0, one], votes[1, one] = context * context * (1 + 8 / (1 + one) ** 2), 0
        total += votes[0, one]
        if latest_anchored < 0 and found[one, ANCHORED]:
            latest_anchored = one
    for one in range(size):
        votes[0, one] /= total
        if found[one, FIX] >= 0:
            for first in range(one + 1):
                if _has_rule(index, found, first, index.fixes[found[one, FIX], RULE]):
                    # The latest word on a term always gets a hearing.
                    votes[1, first] += votes[0, one] + (of_term and (one == 0 or one == latest_anchored))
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
