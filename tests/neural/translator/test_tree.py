from collections import Counter
from types import SimpleNamespace

import numpy as np
import pytest

from neural.translator import tree


def test_samples_are_shared_out_by_chance_and_unlikely_pieces_get_none():
    offsets = np.linspace(0.001, 0.999, 1000)
    chances = np.tile([0.66, 0.33, 0.01], (1000, 1))
    counts = np.diff(tree._share_out(chances, np.full(1000, 4), offsets, 0.02))
    assert counts.mean(0) == pytest.approx([8 / 3, 4 / 3, 0], abs=0.01)
    assert Counter(map(tuple, counts.tolist())).keys() == {(3, 1, 0), (2, 2, 0)}


TEXTS = {(1, 2, 3, 4, 5, 6): 6, (1, 7, 3, 4, 5, 6): 1, (1, 3, 4, 5, 6): 1, (1, 8, 9, 2, 3, 4, 5, 6): 2}


class Scripted:
    """A search whose model draws the `TEXTS` as often as they say, and then piece 0."""

    def __init__(self):
        self.pasts, self.rows = [()], 0

    def advance(self, rows):
        self.pasts = [(*self.pasts[parent], piece) for parent, piece in rows]
        self.rows += len(rows)

    def choices(self):
        counts = np.zeros((len(self.pasts), 10))
        for row, past in enumerate(self.pasts):
            for text, count in TEXTS.items():
                if text[: len(past)] == past:
                    counts[row, (*text, 0)[len(past)]] += count
        return [range(10)] * len(counts), counts / counts.sum(1, keepdims=True)


def test_branches_recombine_after_any_kind_of_edit_and_lose_no_piece(monkeypatch):
    def rows(min_odds):
        search = Scripted()
        monkeypatch.setattr(tree, "Search", lambda *_: search)
        prompt, draws = SimpleNamespace(end=0), [np.full((12, 10), 0.5)]
        assert Counter(tree.sample_tree(None, None, prompt, draws, tree.Pruning(0.02, min_odds))[0]) == TEXTS
        return search.rows

    assert rows(min_odds=3) < 0.8 * rows(min_odds=99)
