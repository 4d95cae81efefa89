import numpy as np

from apecore.memory.listing import _is_retired


def test_a_rule_never_seen_alone_is_not_retired():
    assert not _is_retired(np.zeros(0, bool), np.zeros(0, bool))


def test_a_rule_that_held_until_the_latest_places_is_retired():
    fixed = np.array([False, False, True, True, True])
    assert _is_retired(fixed, ~fixed)
