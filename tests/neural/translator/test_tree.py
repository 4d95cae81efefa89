from collections import Counter

import numpy as np
import pytest

from neural.translator import tree


def test_samples_are_shared_out_by_chance_and_unlikely_pieces_get_none():
    offsets = np.linspace(0.001, 0.999, 1000)
    chances = np.tile([0.66, 0.33, 0.01], (1000, 1))
    counts = np.diff(tree._share_out(chances, np.full(1000, 4), offsets))
    assert counts.mean(0) == pytest.approx([8 / 3, 4 / 3, 0], abs=0.01)
    assert Counter(map(tuple, counts.tolist())).keys() == {(3, 1, 0), (2, 2, 0)}
