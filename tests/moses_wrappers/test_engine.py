import random

import pytest

from apecore.storage.corpus import Corpus
from apecore.storage.lines import read_lines
from moses_wrappers.embedded.engine import EmbeddedEngine
from moses_wrappers.files import TABLE
from moses_wrappers.settings import PhraseSettings

AWKWARD = [
    "|",
    "a|b",
    "|||",
    "[a]",
    "[",
    "<s>",
    "</s>",
    "<unk>",
    "NULL",
    "&amp;",
    "\x00",
    "x\x07",
    "\\end\\",
    "ü",
]
SETTINGS = PhraseSettings(lmplz_memory="50M")


def noise(seed, segments, longest):
    rng = random.Random(seed)
    return [[f"w{rng.randrange(200)}" for _ in range(rng.randint(1, longest))] for _ in range(segments)]


def test_reserved_characters_are_learnt_from_and_pass_through(engine, train):
    mt = [[word, "the", "colour", other] for word in AWKWARD for other in AWKWARD]
    pe = [[word.replace("colour", "[co|or]") for word in words] for words in mt]
    model = train(mt, pe, engine(SETTINGS))
    untouched = [[], AWKWARD, ["never", "seen|\x01", "<b>"], []]
    assert engine(SETTINGS).translate(model, [*untouched, *mt]) == [*untouched, *pe]


@pytest.mark.parametrize(
    ("mt", "pe"),
    [
        pytest.param([["a"]], [["b"]], id="one word"),
        pytest.param([["a", "b"]] * 300, [["a", "c"]] * 300, id="repetitive"),
        pytest.param(noise(1, 60, 9), noise(1, 60, 9), id="identical"),
        pytest.param(noise(1, 60, 9), noise(2, 60, 9), id="unrelated"),
        pytest.param([["a"] * 100, ["b"], ["d"]], [["c"], ["a"] * 100, ["d"]], id="lopsided"),
        pytest.param([["a"] * 500, []], [["a"] * 500, ["b"]], id="nothing usable"),
    ],
)
def test_any_data_gives_a_model(engine, train, mt, pe):
    model = train(mt, pe, engine(SETTINGS))
    assert engine(SETTINGS).translate(model, [["unseen"]]) == [["unseen"]]
    if mt == pe:
        assert engine(SETTINGS).translate(model, mt) == mt


def test_a_weak_pair_may_replace_a_content_word_but_not_drop_it(engine, train):
    filler = noise(3, 60, 9)
    mt, pe = [["w1", "quickly", "w2"], ["w1", "colour", "w2"]], [["w1", "w2"], ["w1", "color", "w2"]]
    for min_support in (1, 2):
        model = train(
            filler + mt, filler + pe, engine(PhraseSettings(lmplz_memory="50M", min_support=min_support))
        )
        pairs = [line.split(" ||| ")[:2] for line in read_lines(model / TABLE)]
        assert ["colour", "color"] in pairs
        assert (["w1 quickly w2", "w1 w2"] in pairs) == (min_support == 1)


def test_either_engine_decodes_the_model_of_either(engine, moses, train, corpus):
    data, new = Corpus.load(corpus / "train"), Corpus.load(corpus / "test").mt
    model, wide = train(data.mt, data.pe, engine(SETTINGS)), PhraseSettings(beam_size=200, beam_width=10)
    ours = EmbeddedEngine(wide).translate(model, new)
    assert ours != new
    assert ours == moses(wide).translate(model, new)
