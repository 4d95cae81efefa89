import random

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sacrebleu.metrics.lib_ter import translation_edit_rate

from apecore.metrics.ter import corpus_ter, edit_counts, ter_of_pairs, ter_statistics
from apecore.storage.corpus import Corpus


def assert_as_sacrebleu(hyps, refs):
    statistics = ter_statistics(hyps, refs)
    ours = list(zip(edit_counts(statistics).tolist(), statistics[:, 4].tolist(), strict=True))
    assert ours == list(map(translation_edit_rate, hyps, refs, strict=True))


def distinct(count, prefix="w"):
    return [f"{prefix}{index}" for index in range(count)]


def scrambled(words, rng, longest):
    """`words` with a few blocks moved, dropped or replaced."""
    words = list(words)
    for _ in range(rng.randrange(1, 4)):
        start = rng.randrange(len(words) + 1)
        block = words[start : start + rng.randrange(longest)]
        del words[start : start + len(block)]
        target = rng.randrange(len(words) + 1)
        words[target:target] = rng.choice([block, block, [], ["new"] * len(block)])
    return words


@pytest.mark.parametrize(
    ("hyp", "ref", "expected"),
    [
        ("a b c", "a b c", [0, 0, 0, 0, 3]),
        ("a c", "a b c", [1, 0, 0, 0, 3]),
        ("a b c", "a c", [0, 1, 0, 0, 2]),
        ("a B c", "a b c", [0, 0, 1, 0, 3]),
        ("c d e a b", "a b c d e", [0, 0, 0, 1, 5]),
        ("", "a b", [2, 0, 0, 0, 2]),
        ("a b", "", [0, 2, 0, 0, 0]),
        ("", "", [0, 0, 0, 0, 0]),
    ],
)
def test_edits_are_counted_by_kind(hyp, ref, expected):
    assert ter_statistics([hyp.split()], [ref.split()]).tolist() == [expected]


short = st.lists(st.sampled_from("abcdA"), max_size=14)


@given(short, short)
def test_short_segments_score_as_in_sacrebleu(hyp, ref):
    assert_as_sacrebleu([hyp], [ref])


@pytest.mark.parametrize("seed", range(30))
def test_long_segments_score_as_in_sacrebleu(seed):
    rng = random.Random(seed)
    words = rng.choices(distinct(300), k=rng.choice([24, 25, 40, 63, 64, 65, 100]))
    other = scrambled(words, rng, rng.choice([4, 14, 40]))
    assert_as_sacrebleu([words, other], [other, words])


@pytest.mark.parametrize("gap", range(22, 28))
def test_the_edge_of_the_beam(gap):
    words = distinct(36)
    late, early = distinct(gap, "x") + words, words + distinct(gap, "y")
    assert_as_sacrebleu([late[:60], early[: gap + 4], words, late], [early[:60], late[-4:], late, words])


@pytest.mark.parametrize("size", [49, 50, 51, 52])
def test_the_limit_on_shift_distance(size):
    assert_as_sacrebleu([["far", *distinct(size)]], [[*distinct(size), "far"]])


@pytest.mark.parametrize("size", [10, 11])
def test_the_limit_on_shift_size(size):
    assert_as_sacrebleu([distinct(size, "x") + distinct(12)], [distinct(12) + distinct(size, "x")])


@pytest.mark.parametrize("seed", range(3))
def test_the_limit_on_candidates(seed):
    rng = random.Random(seed)
    assert_as_sacrebleu([rng.choices("ab", k=36)], [rng.choices("ab", k=36)])
    assert_as_sacrebleu([["a"] * 12 + ["b"] * 12], [["b"] * 12 + ["a"] * 12])


def test_very_unequal_lengths_widen_the_beam():
    words = distinct(230)
    few = [words[90:91], words[3::100], words[200::-190]]
    assert_as_sacrebleu(few + [words] * 3, [words] * 3 + few)


def test_a_megabyte_segment():
    ref = distinct(150_000)
    hyp = list(ref)
    for at in range(1000, 11_000, 1000):
        hyp.insert(at + 5, hyp.pop(at))
    assert ter_statistics([hyp], [ref]).tolist() == [[0, 0, 0, 10, 150_000]]


def test_pairs_of_any_ids():
    ids, offsets = np.array([-1, 2**31 - 1, 7, -1, 7], np.int32), np.array([0, 3, 5])
    statistics = ter_of_pairs(ids, offsets, np.array([0, 1, 1]), np.array([1, 0, 1]))
    assert statistics.tolist() == [[0, 1, 0, 0, 2], [1, 0, 0, 0, 3], [0, 0, 0, 0, 2]]


def test_corpora_without_reference_words():
    assert (corpus_ter([], []), corpus_ter([[]], [[]]), corpus_ter([["a"]], [[]])) == (0, 0, 100)


def test_unequal_sides_are_refused():
    with pytest.raises(ValueError, match="2 hypotheses for 1 references"):
        corpus_ter([["a"], ["b"]], [["a"]])


@pytest.mark.parametrize(
    ("name", "ter"),
    [
        ("wmt-en-de-it", 20.43),
        ("wmt-de-en-medical", 26.43),
        ("mlqe-en-de", 17.38),
        ("mlqe-et-en", 31.67),
        ("apertium-en-es", 64.33),
    ],
)
def test_real_corpora(shared, name, ter):
    corpus = Corpus.load(shared / "data" / name / "test")
    assert round(corpus_ter(corpus.mt, corpus.pe), 2) == ter
    assert_as_sacrebleu(corpus.mt[:200], corpus.pe[:200])
