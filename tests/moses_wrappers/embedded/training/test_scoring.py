import math

import pytest

from apecore.storage.lines import read_lines, write_lines
from moses_wrappers.embedded.engine import EmbeddedEngine
from moses_wrappers.embedded.training.scoring import SCORES
from moses_wrappers.files import ALIGNED, TABLE, TRAIN_E, TRAIN_F
from moses_wrappers.settings import PhraseSettings

ENGINE = EmbeddedEngine(PhraseSettings(min_support=1))


def table(folder):
    rows = (line.split("|||") for line in read_lines(folder / TABLE))
    return {(r[0].strip(), r[1].strip()): (list(map(float, r[2].split())), r[4].split()) for r in rows}


def test_has_the_pairs_counts_and_scores_of_moses(reference, tmp_path):
    ENGINE.phrase_table(reference, reference, tmp_path)
    ours, theirs = table(tmp_path), table(reference)
    assert {pair for pair, (_, counts) in ours.items() if counts[2] != "0"} == theirs.keys()
    for pair, (scores, counts) in theirs.items():
        assert ours[pair][1] == counts
        # Where a pair is aligned in several ways, Moses weighs the commonest and we the best.
        comparable = range(4) if counts[2] == "1" else (0, 2)
        assert all(math.isclose(ours[pair][0][i], scores[i], rel_tol=0.011) for i in comparable), pair


def test_post_editing_scores(tmp_path):
    write_lines(tmp_path / TRAIN_F, ["a teh", "b teh", "c teh", "a dog"])
    write_lines(tmp_path / TRAIN_E, ["a the", "b the", "c the", "a cat"])
    write_lines(tmp_path / ALIGNED, ["0-0 1-1"] * 4)
    ENGINE.phrase_table(tmp_path, tmp_path, tmp_path)
    scores = {
        pair: dict(zip(SCORES, map(math.log, row), strict=True)) for pair, (row, _) in table(tmp_path).items()
    }
    names = ("is an edit", "words kept", "support of the edit", "edit seen once")
    for pair, expected in {
        ("a teh", "a the"): [1, 1, math.log(3), 0],
        ("a dog", "a cat"): [1, 1, 0, 1],
        ("teh", "teh"): [0, 1, 0, 0],
    }.items():
        assert [scores[pair][name] for name in names] == pytest.approx(expected, abs=0.01)


def test_an_alignment_without_links_leaves_only_copying(tmp_path):
    for name, line in ((TRAIN_F, "a b"), (TRAIN_E, "c"), (ALIGNED, "")):
        write_lines(tmp_path / name, [line])
    ENGINE.phrase_table(tmp_path, tmp_path, tmp_path)
    assert list(table(tmp_path)) == [("a", "a"), ("b", "b")]
