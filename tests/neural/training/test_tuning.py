from types import SimpleNamespace

import pytest

from apecore.metrics.ter import corpus_ter
from neural.corrector import Decoding, NeuralCorrector
from neural.settings import NeuralSettings
from neural.training.tuning import tune_fast, tune_keep_bias, tune_votes


def test_the_keep_bias_walks_to_the_lowest_ter(monkeypatch):
    monkeypatch.setattr(NeuralCorrector, "ter", lambda self, _: abs(self.decoding.keep_bias + 1.5))
    assert tune_keep_bias(None, Decoding(1, 1), None) == (Decoding(1, 1, -1.5), 0)


@pytest.mark.parametrize(("translator_is_right", "votes"), [(True, 8), (False, 4)])
def test_the_translator_gets_more_votes_only_if_they_help(toy, translator_is_right, votes):
    def member(is_right):
        answers = toy.tune.pe if is_right else toy.tune.mt
        return SimpleNamespace(
            needs_source=False, max_words=20, samples=lambda mt, src, width: [[pe] * width for pe in answers]
        )

    members = [member(False), member(False), member(translator_is_right)]
    decoding, ter = tune_votes(members, NeuralSettings(members=2, width=6, translator_width=3), toy.tune)
    assert decoding.draws == ((6, 1), (6, 1), (3, votes))
    assert NeuralCorrector(members, decoding).ter(toy.tune) == ter and (ter == 0) == translator_is_right


@pytest.mark.parametrize("share", [0.7, 0.8])
def test_fast_mode_has_the_translator_only_if_the_editor_keeps_too_little(toy, share):
    alone, best = Decoding(1, 12), Decoding(3, 6, draws=((6, 1), (6, 1), (3, 16)))
    editor = SimpleNamespace(decoding=alone, ter=lambda tune: (1 - share) * corpus_ter(tune.mt, tune.pe))
    pooled = Decoding(3, 6, draws=((4, 1), (8, 2)), narrow=True)
    assert tune_fast(editor, best, 0, toy.tune) == (alone if share > 0.75 else pooled)
