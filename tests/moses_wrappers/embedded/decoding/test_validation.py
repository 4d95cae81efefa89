import json
import shutil
from pathlib import Path

import numpy as np
import pytest

from apecore.errors import UserError
from apecore.hashing import EMPTY
from apecore.lm.scoring import NO_CONTEXT
from moses_wrappers.embedded.decoding.decoder import Decoder

[SAVED] = Path(__file__).parents[3].glob("pipeline/saved/format-1/editor/weights-*/phrase/mt/decoder")


@pytest.fixture
def folder(tmp_path):
    return shutil.copytree(SAVED, tmp_path / "decoder")


def put(where, value):
    def change(array):
        array[where] = value(array) if callable(value) else value
        return array

    return change


@pytest.mark.parametrize(
    ("name", "change", "cause"),
    [
        ("firsts", lambda a: a + 10**9, "offsets"),
        ("firsts", put(5, 10**9), "offsets"),
        ("firsts", put(5, -1), "offsets"),
        ("firsts", lambda a: a[:-1], "offsets"),
        ("firsts", put(slice(1, None), lambda a: a[-1]), "lacks a word"),
        ("firsts", lambda a: a.astype(float), "wrong type"),
        ("options", lambda a: a[:-1], "offsets"),
        ("options", put("score", np.nan), "score out of range"),
        ("options", put("hope", -np.inf), "score out of range"),
        ("e", put(0, 10**9), "out of range"),
        ("e", lambda a: a[:, :0], "shape"),
        ("e", np.ravel, "shape"),
        ("e", lambda a: np.tile(a, 70), "out of range"),
        ("trie", lambda a: np.where(a == EMPTY, 7, a), "empty slots"),
        ("trie", lambda a: np.roll(a, len(a) // 2), "lacks a word"),
        ("keys", lambda a: np.where(a == EMPTY, 7, a), "empty slots"),
        ("keys", lambda a: np.where(a == NO_CONTEXT << 32, 7, a), "lacks a marker"),
        ("ngrams", lambda a: a[:-1], "differ in length"),
        ("ngrams", put("backoff", np.inf), "score out of range"),
        ("ngrams", put("state", 10**9), "state out of range"),
        ("ngrams", put("shorter", -5), "state out of range"),
        ("ngrams", put("shorter", lambda a: np.arange(len(a))), "circle"),
    ],
)
def test_arrays_that_would_crash_or_hang_the_search_are_refused(folder, name, change, cause):
    np.save(folder / f"{name}.npy", change(np.load(folder / f"{name}.npy")))
    with pytest.raises(UserError, match=f"damaged.*{cause}"):
        Decoder.load(folder)


@pytest.mark.parametrize(("field", "value"), [(0, 1e38), (2, -1), (2, 99), (3, 0), (3, 10**9), (4, -1)])
def test_a_beam_out_of_range_is_refused(folder, field, value):
    beam, words = json.loads((folder / "decoder.json").read_text())
    beam[field] = value
    (folder / "decoder.json").write_text(json.dumps([beam, words]))
    with pytest.raises(UserError, match=r"decoder\.json"):
        Decoder.load(folder)
