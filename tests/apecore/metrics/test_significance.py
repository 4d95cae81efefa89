import numpy as np
import pytest

from apecore.metrics.scorer import Scorer
from apecore.metrics.significance import MAX_BLOCKS, bootstrap

TER = Scorer().metrics["ter"]


def estimate(errors):
    """The bootstrap of ten-word segments with so many substitutions each."""
    statistics = np.zeros((len(errors), 5), int)
    statistics[:, 2], statistics[:, 4] = errors, 10
    return bootstrap(TER, statistics)


@pytest.mark.parametrize("count", [400, 3 * MAX_BLOCKS + 7])
def test_intervals_agree_with_the_normal_approximation(count):
    errors = np.random.default_rng(0).integers(6, size=count)
    low, high = estimate(errors).interval()
    assert low < 10 * errors.mean() < high
    assert high - low == pytest.approx(2 * 1.96 * 10 * errors.std() / count**0.5, rel=0.1)


def test_pairing_finds_a_gain_that_is_small_beside_the_intervals():
    errors = np.random.default_rng(0).integers(1, 9, size=300)
    baseline, system = estimate(errors), estimate(errors - (np.arange(300) < 12))
    assert system.interval()[1] > baseline.interval()[0]
    assert system.p_better_than(baseline) < 0.01
    assert baseline.p_better_than(system) == 1
    assert baseline.p_different_from(system) == system.p_different_from(baseline) < 0.01


def test_a_system_is_not_better_than_itself():
    same = estimate([1, 2, 3])
    assert same.p_better_than(same) == same.p_different_from(same) == 1


def test_equally_good_systems_seldom_look_different():
    rng = np.random.default_rng(0)
    baseline = estimate(np.full(100, 3))
    passes = sum(estimate(3 + rng.integers(-1, 2, 100)).p_better_than(baseline) < 0.1 for _ in range(60))
    assert 1 <= passes <= 12
