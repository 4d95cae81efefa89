import numpy as np

from apecore.synthetic.matching import error_profile, match


def statistics(count, edits, seed):
    rng = np.random.default_rng(seed)
    return np.column_stack(
        [rng.poisson(edits * rng.gamma(2, 0.5, (count, 1)), (count, 4)), rng.integers(8, 30, count)]
    )


def test_each_real_triple_takes_the_nearest_that_is_left():
    candidates = np.array([[edits, 0, 0, 0, 10] for edits in (9, 3, 0, 2, 6)])
    assert match(np.array([[2, 0, 0, 0, 10]]), candidates, 99, 1000, 1).tolist() == [3, 1, 2, 4, 0]


def test_the_picks_are_distinct_repeatable_and_like_the_real_triples():
    real, candidates = statistics(500, 1, 1), statistics(20_000, 2, 2)
    picks = match(real, candidates, 2000, 1000, 1).tolist()
    assert len(set(picks)) == 2000
    assert (
        picks
        == match(real, candidates, 2000, 1000, 1).tolist()
        != match(real, candidates, 2000, 1000, 2).tolist()
    )
    wanted, before, after = (
        error_profile(rows)["corpus TER"] for rows in (real, candidates, candidates[picks])
    )
    assert abs(after - wanted) < 1 < 15 < before - wanted


def test_subsets_are_drawn_evenly_from_the_whole_pool():
    picks = match(statistics(10, 1, 1), statistics(40_000, 1, 2), 4000, 1, 1)
    assert np.bincount(picks // 10_000).min() > 900
