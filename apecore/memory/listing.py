"""The memory's rules, for people to read."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from apecore.memory.index import FIXES, LESSON, N_FIXES, N_PIECES, SOURCE, numbers
from apecore.memory.lessons import ANY_WORD, ENDING, EXTENT, RULE, WHOLE
from apecore.memory.pieces import COLUMNS, KEY
from apecore.memory.rules import Rules
from apecore.memory.sightings import FIX, KEPT, MAX_SIGHTINGS, SIGHTING_COLUMNS, find_sightings
from apecore.memory.store import PostEdit

MAX_EXAMPLES = 3


class Rule(NamedTuple):
    """
    old, new: An ending is written "-ing", and a change of any word's first letter "a…" and "A…".
    kind: `words`, `spacing`, `ending` or `case`.
    times: How often translators have made this fix.
    fixed, kept, changed: Its record at the latest places like its last example: made, left alone, or
        edited in another way.
    in_use: Whether it would be made on that example today, and has not been undone since.
    """

    old: str
    new: str
    kind: str
    times: int
    fixed: int
    kept: int
    changed: int
    in_use: bool
    examples: list[PostEdit]


def list_rules(rules: Rules, post_edit: Callable[[int], PostEdit], limit: int) -> list[Rule]:
    """The most frequent, and of equals the latest, first. `post_edit` gives that of a lesson."""
    index = rules.index
    fixes, pieces = index.fixes[: index.sizes[N_FIXES]], index.pieces[: index.sizes[N_PIECES] + 1]
    whole = np.flatnonzero(fixes[:, EXTENT] == WHOLE)[::-1]
    names, firsts, times = np.unique(fixes[whole, RULE], return_index=True, return_counts=True)
    owners, first_fixes, made = pieces[1:-1, LESSON].copy(), pieces[:, FIXES].copy(), fixes[whole, RULE]
    found = np.empty((MAX_SIGHTINGS, SIGHTING_COLUMNS), np.int32)
    listed: list[Rule] = []
    for rule in np.lexsort((firsts, -times)):
        if len(listed) == limit:
            break
        own = whole[made == names[rule]]
        places = np.searchsorted(first_fixes, own, "right") - 1
        lessons = list(dict.fromkeys(pieces[places, LESSON].tolist()))
        start, end = np.searchsorted(owners, [lessons[0], lessons[0] + 1]) + 1
        query, at = pieces[start:end, :COLUMNS].tobytes(), int(places[0] - start)
        source = index.sources[slice(*index.lessons[lessons[0] : lessons[0] + 2, SOURCE])].tobytes()
        pattern, old, new, lead, *_ = rules.rewrite(lessons[0], int(own[0]))
        size, alone = find_sightings(index, numbers([query]).reshape(-1, COLUMNS), at, pattern, found)
        fixed = (found[:size, FIX] >= 0) & (fixes[found[:size, FIX], RULE] == names[rule])
        kept = found[:size, KEPT] > 0
        in_use = not _is_retired(fixed[:alone], kept[:alone]) and any(
            place == at and fixes[fix, RULE] == names[rule]
            for (_, place, _, fix, _), _, _ in rules.worth_making([query], [source])
        )
        if pattern == ANY_WORD:
            texts = f"{old}…", f"{new}…", "case"
        elif pattern > ENDING:
            texts = f"-{old}", f"-{new}", "ending"
        else:
            texts = (old * bool(pattern), new, "words") if pattern or new else (old, str(lead), "spacing")
        # Every fix of an ending or of case is also one of a word, which says the same more plainly.
        if pattern <= ENDING or (in_use and len(set(pieces[places, KEY].tolist())) > 1):
            record = int(fixed.sum()), int(kept.sum()), int((~fixed & ~kept).sum())
            examples = list(map(post_edit, lessons[:MAX_EXAMPLES]))
            listed.append(Rule(*texts, int(times[rule]), *record, in_use, examples))
    return listed


def _is_retired(fixed: np.ndarray, kept: np.ndarray) -> bool:
    """It held in most places, until the latest. One that only held in some is not undone by others."""
    since = int(fixed.argmax()) if len(fixed) else 0
    return bool(kept[:since].sum() >= 2 and 2 * fixed.sum() > len(fixed) - since)
