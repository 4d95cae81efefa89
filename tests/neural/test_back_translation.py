from random import Random

from neural.back_translation import BackTranslation, train_back_translation
from neural.networks.vocabulary import END, UNKNOWN


def test_a_translator_learns_a_word_code_and_always_writes_known_words(runtime, tmp_path):
    rng = Random(1)
    source = [rng.sample("abcdef", rng.randint(1, 3)) for _ in range(340)]
    target = [[word.upper() for word in words] for words in source]
    train_back_translation([*source[:300], ["rare"]], [*target[:300], ["RARE"]], 4, 1, runtime, tmp_path)
    model = BackTranslation.load(tmp_path, runtime)

    right = sum(map(list.__eq__, model.translate(source[300:]), target[300:]))
    assert right >= 36
    for words in model.translate([["rare"], ["<unk>"], []]):
        assert words
        assert not {UNKNOWN, END} & set(words)
