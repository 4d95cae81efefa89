from random import Random

import pytest

from apecore.data.noise import Noise
from apecore.metrics.ter import corpus_ter
from apecore.storage.corpus import Corpus


def noised(pairs, text):
    noise = Noise.learn([mt.split() for mt, _ in pairs], [pe.split() for _, pe in pairs])
    rng = Random(1)
    return {" ".join(noise.corrupt(text.split(), rng)) for _ in range(200)}


@pytest.mark.parametrize(
    ("mt", "pe", "text", "wrong"),
    [
        ("x Akte y", "x Datei y", "a Datei b", "a Akte b"),
        ("x y", "x bitte y", "a bitte b", "a b"),
        ("x es y", "x y", "a x b", "a x es b"),
        ("x wird y z w", "x y z wird w", "a b c d wird e", "a b wird c d e"),
        ("x y z wird w", "x wird y z w", "a wird b c d", "a b c wird d"),
    ],
)
def test_each_kind_of_real_edit_is_undone_in_other_sentences(mt, pe, text, wrong):
    assert noised([(mt, pe)] * 5, text) == {text, wrong}


def test_an_ending_is_confused_in_words_that_were_never_edited():
    assert "a blaue b" in noised([("x grüne y", "x grünen y")] * 5, "a blauen b")


def test_without_real_edits_there_is_no_noise():
    assert noised([("a b c", "a b c")], "a b c") == {"a b c"}


def test_noise_is_about_as_bad_as_the_real_mt(shared):
    real = Corpus.load(shared / "data/wmt-en-de-it/train")
    noise, rng, pe = Noise.learn(real.mt, real.pe), Random(1), real.pe[:2000]
    made = [noise.corrupt(words, rng) for words in pe]
    assert corpus_ter(made, pe) == pytest.approx(corpus_ter(real.mt[:2000], pe), abs=6)
