import msgspec
import numpy as np
import pytest

from apecore.editing.calibration import Calibrated, Calibration
from apecore.evaluation.calibrate import calibrate, fit, label
from apecore.storage.corpus import Corpus
from apecore.text.edits import WordEdit


class Guesser:
    """Always turns the second word into "b", with the first word as its confidence."""

    needs_source, max_words = False, 7

    def propose(self, segments):
        return [guess(segment.words) for segment in segments]


def guess(words):
    return [WordEdit(1, 2, ("b",), 0, float(words[0]))]


def calibrated_on(tune):
    return calibrate(list(map(guess, tune.mt)), tune)


def corpus(chance_of_helping, size=600, seed=0):
    """Where the guess does not help, it harms."""
    rng = np.random.default_rng(seed)
    raw = rng.random(size).tolist()
    pe = [[str(value), "b" if rng.random() < chance_of_helping(value) else "a"] for value in raw]
    return Corpus(None, [[str(value), "a"] for value in raw], pe)


def test_confidences_become_probabilities_and_only_paying_edits_stay(propose):
    calibration = calibrated_on(corpus(lambda raw: raw**2, size=2000))
    for raw in (0.1, 0.5, 0.7, 0.9):
        assert calibration.probability(raw) == pytest.approx(raw**2, abs=0.07)
    assert 0.72 < calibration.threshold < 0.9  # Edits break even at 0.71, and must do better.

    saved = msgspec.json.decode(msgspec.json.encode(calibration), type=Calibration)
    calibrated = Calibrated(Guesser(), saved, "guess")
    sure = WordEdit(1, 2, ("b",), 0, calibration.probability(0.9), "guess")
    assert propose(calibrated, [["0.9", "a"], ["0.6", "a"]]) == [[sure], []]
    assert (calibrated.needs_source, calibrated.max_words) == (False, 7)


def test_the_threshold_hardly_depends_on_the_sample():
    thresholds = [calibrated_on(corpus(lambda raw: raw, 500, seed)).threshold for seed in range(10)]
    assert np.std(thresholds) < 0.04


def test_a_system_that_mostly_helps_keeps_every_edit():
    assert calibrated_on(corpus(lambda raw: 0.8)).threshold == 0


@pytest.mark.parametrize("size", [0, 1, 5, 600])
def test_a_system_that_only_harms_makes_no_edit(propose, size):
    calibrated = Calibrated(Guesser(), calibrated_on(corpus(lambda raw: 0, size)), "guess")
    assert propose(calibrated, [["1.0", "a"]]) == [[]]


def test_misleading_confidences_are_ignored():
    calibration = calibrated_on(corpus(lambda raw: 1 - raw / 2))
    assert calibration.probability(0) == calibration.probability(1) == pytest.approx(0.75, abs=0.05)


def test_a_corrector_with_one_confidence_is_all_or_nothing():
    assert fit(np.ones(100), np.array([1] * 70 + [-1] * 30)).threshold == 0
    assert fit(np.ones(100), np.array([1] * 30 + [-1] * 70)).threshold > 1


def test_groups_are_labelled_whole_and_surest_first():
    mt, pe = ["x", "a", "b", "c", "d"], ["a", "b", "c", "d", "x"]
    edits = [WordEdit(0, 1, (), 0, 0.6), WordEdit(2, 3, ("y",), 1, 0.9), WordEdit(5, 5, ("x",), 0, 0.6)]
    confidences, gains = label([[], edits], Corpus(None, [pe, mt], [pe, pe]))
    assert (confidences.tolist(), gains.tolist()) == ([0.9, 0.6], [-1, 1])


def test_probabilities_are_interpolated_and_clamped():
    calibration = Calibration((0.2, 0.6), (0.3, 0.5), 0.0)
    assert [calibration.probability(raw) for raw in (0, 0.2, 0.4, 0.6, 1)] == pytest.approx(
        [0.3, 0.3, 0.4, 0.5, 0.5]
    )


@pytest.mark.parametrize(
    ("lowest", "highest", "keeps_all"), [(0.53, 0.95, True), (0.3, 1.5, False), (0.52, 0.62, False)]
)
def test_a_corrector_that_weighs_risk_keeps_a_few_doubtful_edits_that_pay(lowest, highest, keeps_all):
    tune = corpus(lambda raw: lowest + raw * (highest - lowest), size=4000)
    proposed = list(map(guess, tune.mt))
    assert calibrate(proposed, tune).threshold > 0
    assert (calibrate(proposed, tune, weighs_risk=True).threshold == 0) == keeps_all
