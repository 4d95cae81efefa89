"""What the source says of a rule."""

import numpy as np

from apecore.kernels import search_kernel
from apecore.memory.index import LESSON, N_LESSONS, N_SEEDED, SOURCE, Index
from apecore.memory.lessons import (
    FIRST,
    NEW_PLAIN,
    NEW_SIZE,
    OLD_PLAIN,
)
from apecore.memory.pieces import IS_CONTENT, KEY
from apecore.memory.sightings import (
    ANCHORED,
    FIXED,
    LEFT_ALONE,
    MAX_ALONE,
    OTHER,
    PLACE,
    SHARES_SOURCE,
)

MAX_SOURCES = 6  # Of each outcome, that are compared with the segment's.
MIN_ASSOCIATION = 0.3


@search_kernel
def find_anchor(
    index: Index,
    source: np.ndarray,
    marks: np.ndarray,
    found: np.ndarray,
    size: int,
    alone: int,
    counts: np.ndarray,
) -> float:
    """Mark the sightings that translate the same source word as this place probably does.

    Returns how reliably that word comes with the pattern, or 0 if it is too early to say.
    """
    counts[: len(source) + 1] = 0
    lesson, starts = -1, index.lessons[:, SOURCE]
    for one in range(alone):
        if lesson != index.pieces[found[one, PLACE], LESSON]:
            lesson = index.pieces[found[one, PLACE], LESSON]
            for key in index.sources[starts[lesson] : starts[lesson + 1]]:
                counts[marks[key]] += key & IS_CONTENT
    # Where sightings are many, they go back only so far.
    covered = 1 - lesson / index.sizes[N_LESSONS] if alone == MAX_ALONE else 1.0
    anchor, best, association = -1, 0.0, 0.0
    for place in range(len(source)):
        count = counts[place + 1]
        share = count / max(count, covered * index.in_sources[source[place], 0], 1)
        if count * share > best:
            anchor, best, association = source[place], count * share, share * (count > 1)
    for one in range(size):
        lesson = index.pieces[found[one, PLACE], LESSON]
        keys = index.sources[starts[lesson] : starts[lesson + 1]]
        found[one, SHARES_SOURCE] = not (len(keys) and len(source))
        for key in keys:
            found[one, ANCHORED] |= key == anchor
            found[one, SHARES_SOURCE] |= (marks[key] > 0) & key & IS_CONTENT
    return association


@search_kernel
def is_new_term(
    index: Index, found: np.ndarray, size: int, outcomes: np.ndarray, latest: int, anchored: bool
) -> bool:
    """Whether a term's fix is the translators' last word on it, and they have not said otherwise more often.

    What they taught overrules the seed. If the anchor is clear, other senses of the word do not count.
    """
    seeded = index.sizes[N_SEEDED]
    first = seeded if index.pieces[found[latest, PLACE], LESSON] >= seeded else 0
    balance = shared = 0
    for one in range(size):
        place = found[one, PLACE]
        if index.pieces[place, LESSON] >= first and (found[one, ANCHORED] or not anchored):
            if outcomes[one] == FIXED:
                balance, shared = balance + 1, max(shared, place * found[one, SHARES_SOURCE])
            elif outcomes[one] == LEFT_ALONE:
                balance -= 1
    for one in range(size):
        undone = outcomes[one] == LEFT_ALONE or outcomes[one] == OTHER
        if undone and found[one, PLACE] > shared and (found[one, ANCHORED] or not anchored):
            return False
    return shared > 0 and balance >= 0


@search_kernel
def describe_source(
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
    starts = index.lessons[:, SOURCE]
    for one in range(size):
        outcome = outcomes[one]
        lesson = index.pieces[found[one, PLACE], LESSON]
        keys = index.sources[starts[lesson] : starts[lesson + 1]]
        if outcome > LEFT_ALONE or out[outcome] == MAX_SOURCES or not len(keys):
            continue
        common = rarest = 0.0
        for key in keys:
            if marks[key]:
                common, rarest = common + 1, max(rarest, 1 / index.in_sources[key, 0])
                shared[marks[key]] += 1 << 8 * outcome
        out[outcome] += 1
        out[2 + outcome] = max(out[2 + outcome], 2 * common / (len(keys) + len(source)))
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
