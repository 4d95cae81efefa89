from random import Random

import pytest

from apecore.metrics.ter import corpus_ter
from apecore.storage.corpus import Corpus
from moses_wrappers.back_translation import back_translate, imitate_mt, train_back_translation

LEXICON = {"Datei": "file", "Ebene": "layer", "Farbe": "colour", "Bild": "image", "neue": "new", "die": "the"}


def post_edits(count, seed):
    rng = Random(seed)
    return [rng.sample(list(LEXICON), rng.randint(2, 5)) for _ in range(count)]


def train(folder, other_side):
    train, tune = ([pe, list(map(other_side, pe))] for pe in (post_edits(300, 1), post_edits(30, 2)))
    train_back_translation(folder, train, tune, rounds=2, threads=1)
    return train


def test_a_source_is_translated_and_takes_no_unknown_word_but_code(tmp_path):
    train(tmp_path, lambda words: [LEXICON[word] for word in words])
    new = [["die", "Bilddatei"], ["neue", "Börse", "{name}"], ["Börse"], []]
    assert back_translate(tmp_path, new, 1) == [["the", "image", "file"], ["new", "{name}"], [], []]


def test_mt_has_the_real_mistakes_at_the_real_rate_though_each_is_unlikely(tmp_path):
    rng = Random(3)
    pe, mt = train(tmp_path, lambda words: [LEXICON[w] if rng.random() < 0.2 else w for w in words])
    new = post_edits(200, 4)
    made = imitate_mt(tmp_path, Corpus(None, mt, pe), 1)(new)
    # With so few distinct mistakes, the TER rises with the bonus in large steps.
    assert corpus_ter(made, new) == pytest.approx(corpus_ter(mt, pe), abs=6)
    assert {word for words in made for word in words} <= {*LEXICON, *LEXICON.values()}
