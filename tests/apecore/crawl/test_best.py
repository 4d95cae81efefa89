from unittest.mock import patch

import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from apecore.crawl import best


def score(lines, to_beat):
    return np.array([int(line) // 3 for line in lines], float)


def is_even(line):
    return int(line) % 2 == 0


@given(st.lists(st.lists(st.integers(0, 99).map(str))), st.integers(1, 12))
def test_it_equals_a_stable_sort_of_the_accepted_lines(batches, count):
    accepted = [line for batch in batches for line in batch if is_even(line)]
    with patch.object(best, "BUFFER", 4):
        found = best.best_lines(batches, score, is_even, count)
    assert found.lines == sorted(accepted, key=lambda line: -(int(line) // 3))[:count]


def test_only_lines_that_would_get_in_are_tested():
    tested = []
    found = best.best_lines(
        [list(map(str, range(0, 300, 3)))], score, lambda line: tested.append(line) or is_even(line), 2
    )
    assert (tested, found) == (["297", "294", "291", "288"], (["294", "288"], 2))
