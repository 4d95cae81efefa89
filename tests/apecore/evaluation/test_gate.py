import random

import pytest

from apecore.evaluation.gate import assess, assess_spacing, choose
from apecore.metrics.scorer import Scorer

PE, MT, WORSE = "a b c d", "a b c x", "a b x x"


def verdict(better, worse, size=100, **options):
    output = [PE] * better + [WORSE] * worse + [MT] * (size - better - worse)
    return assess([MT] * size, output, [PE] * size, Scorer(), **options)


def test_a_clear_gain_passes():
    result = verdict(better=30, worse=10)
    assert result.passed
    assert result.reason.startswith("On the 100 held-out dev segments, TER went from 25.00 to 20.00")
    assert result.ter == pytest.approx(0.8 * result.mt_ter, abs=0.01)


@pytest.mark.parametrize(
    ("better", "worse", "size", "why"),
    [
        (0, 0, 100, "no edit was likely enough to help"),
        (10, 10, 100, "no gain"),
        (10, 30, 100, "no gain"),
        (22, 20, 100, "could be chance"),
        (3, 0, 5, "too few to trust"),
    ],
)
def test_anything_less_is_withheld_unless_the_gate_is_off(better, worse, size, why):
    result, ungated = verdict(better, worse, size), verdict(better, worse, size, enabled=False)
    assert not result.passed and why in result.reason
    assert ungated.passed and why in ungated.reason and "gate is off" in ungated.reason


def test_perfect_mt_has_nothing_to_fix():
    result = assess([PE] * 50, [MT] * 50, [PE] * 50, Scorer())
    assert not result.passed and "nothing to fix" in result.reason


def test_deleting_words_to_approach_unrelated_post_edits_is_no_gain():
    rng = random.Random(0)
    words = ["open", "close", "save", "the", "a", "file", "folder", "window", "now", "again"]
    mt, pe = ([" ".join(rng.choices(words, k=rng.randrange(3, 15))) for _ in range(60)] for _ in range(2))
    result = assess(mt, [" ".join(text.split()[:5]) for text in mt], pe, Scorer())
    assert result.ter < result.mt_ter and result.p_value < 0.01
    assert not result.passed and "unrelated" in result.reason


def test_the_best_passing_system_is_chosen():
    small, large, lucky = verdict(10, 0), verdict(30, 0), verdict(3, 0, size=4)
    assert choose({"phrase": small, "neural": large, "other": lucky}) == "neural"
    assert choose({"phrase": large, "neural": large}) == "phrase"
    assert choose({"phrase": lucky}) is None


def test_mt_that_is_worse_than_an_empty_line_is_not_improved_by_deleting():
    pe = [f"Satz {number}" for number in range(9)]
    mt, output = ([f"{text} {'und so weiter ' * times}" for text in pe] for times in (2, 1))
    verdict = assess(mt, output, pe, Scorer("de", True))
    assert not verdict.passed and "unrelated" in verdict.reason


@pytest.mark.parametrize(
    ("outputs", "passed"),
    [(["a\u00a0: b", "c : d"], True), (["a : b", "c : d"], False), (["a\u00a0: b", "c: d"], False)],
    ids=["one more is exact", "no change", "TER rises"],
)
def test_spacing_is_judged_by_characters_too(outputs, passed):
    mt, pe = ["a : b", "c : d"], ["a\u00a0: b", "c : x"]
    assert assess_spacing(mt, outputs, pe, Scorer("fr", False)).passed == passed
