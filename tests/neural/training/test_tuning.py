from neural.corrector import Decoding, NeuralCorrector
from neural.training.tuning import tune_keep_bias


def test_the_keep_bias_walks_to_the_lowest_ter(monkeypatch):
    monkeypatch.setattr(NeuralCorrector, "ter", lambda self, _: abs(self.decoding.keep_bias + 1.5))
    assert tune_keep_bias(None, Decoding(1, 1), None) == (Decoding(1, 1, -1.5), 0)
