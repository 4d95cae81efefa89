import re

import numpy as np
import pytest

from apecore.storage.corpus import read_words
from apecore.storage.lines import read_lines
from apecore.text.moses_escapes import escape, unescape
from moses_wrappers.config import DECODER_FEATURES, LANGUAGE_MODEL, Config
from moses_wrappers.embedded.decoding.decoder import Decoder, beam_for
from moses_wrappers.embedded.decoding.model import Model
from moses_wrappers.embedded.decoding.options import rank
from moses_wrappers.embedded.training.tuning import path_features
from moses_wrappers.files import INI, LM
from moses_wrappers.settings import PhraseSettings

EXHAUSTIVE = PhraseSettings(beam_size=300, beam_width=100)


def segments(path):
    return list(map(unescape, read_words(path)))


def find_paths(folder, rivals):
    model, config = Model.read(folder), Config.read(folder / INI)
    options, rows = rank(model.trie, model.entries, config)
    decoder = Decoder(model.words, options, model.lm, beam_for(config, EXHAUSTIVE))
    found = decoder.find_paths(decoder.encode(segments(folder / "dev100.mt")), rivals)
    outputs = decoder.outputs(found.paths, found.steps)
    words = [
        [model.words[w] if w >= 0 else "?" * 9 for w in row]
        for row in np.split(outputs.words, outputs.offsets[1:-1])
    ]
    return found.paths["segment"], words, path_features(found, outputs, model.entries.scores[rows])


@pytest.mark.parametrize(("settings", "search_errors"), [(EXHAUSTIVE, 0), (PhraseSettings(), 2)])
def test_gives_the_output_of_moses(reference, settings, search_errors):
    decoder = Model.read(reference).decoder(Config.read(reference / INI), settings)
    pairs = zip(
        decoder.best(segments(reference / "dev100.mt")), segments(reference / "dev100.best"), strict=True
    )
    assert sum(ours != theirs for ours, theirs in pairs) <= search_errors


def test_gives_the_features_of_moses(reference):
    theirs = [[] for _ in range(100)]
    for number, _, features, *_ in (
        line.split(" ||| ") for line in read_lines(reference / "dev100.nbest.gz")
    ):
        named = dict(re.findall(r"(\w+)=([-\d.e ]+)", features))
        theirs[int(number)].append(
            [float(v) for name in (*DECODER_FEATURES, "TranslationModel0") for v in named[name].split()]
        )
    for ours, rows in zip(find_paths(reference, 1)[2], theirs, strict=True):
        assert np.abs(np.array(rows) - ours).max(axis=1).min() < 0.01


def test_rivals_are_distinct_and_scored_as_kenlm_does(reference, monkeypatch):
    monkeypatch.setattr("moses_wrappers.embedded.fields.BLOCK_BYTES", 5000)
    numbers, outputs, features = find_paths(reference, 5)
    assert (
        len({(number, *words) for number, words in zip(numbers, outputs, strict=True)}) == len(outputs) > 450
    )
    oracle = pytest.importorskip("kenlm").Model(str(reference / LM))
    assert features[:, LANGUAGE_MODEL] == pytest.approx(
        [oracle.score(escape(w)) * np.log(10) for w in outputs], abs=0.01
    )


@pytest.mark.parametrize("limit", [0, 1, 3, 6])
def test_other_distortion_limits_work_as_in_moses(reference, moses, limit):
    Config.read(reference / INI)._replace(distortion_limit=limit, table_limit=5).write(reference / INI)
    short = [words[:7] for words in segments(reference / "dev100.mt")]
    decoder = Model.read(reference).decoder(Config.read(reference / INI), EXHAUSTIVE)
    assert decoder.best(short) == moses(PhraseSettings(beam_size=1000)).translate(reference, short)
