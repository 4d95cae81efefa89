from dataclasses import dataclass

import pytest

from apecore.errors import UserError
from apecore.metrics.ter import corpus_ter
from apecore.storage.corpus import Corpus
from apecore.storage.files import write_json
from apecore.text.edits import apply_edits
from neural import corrector as module
from neural.corrector import DECODING, Decoding, NeuralCorrector, load, member_folder
from neural.pictures import attention_pictures
from neural.training.members import Data


@dataclass
class Shouter:
    """A member of another kind."""

    max_words: int
    needs_source: bool = False

    def samples(self, mt, src, width):
        return [[[word.upper() for word in words]] * width for words in mt]


def test_pooled_members_keep_their_own_settings(train, trained, toy, runtime, tmp_path):
    without_source = Data(Corpus(None, toy.real.mt, toy.real.pe), None, toy.tune)
    members = [
        train(tmp_path, without_source, number=2, size=24, max_words=5),
        trained("forced"),
        trained("editor"),
    ]
    assert [member.design.mirrored for member in members] == [True, False, False]
    for number, member in enumerate(members, 1):
        member.save(member_folder(tmp_path, number))
    write_json(tmp_path / DECODING, {"best": Decoding(3, 8), "fast": Decoding(1, 8)})
    pooled, first = (load(tmp_path, runtime, mode) for mode in ("best", "fast"))
    assert (first.needs_source, first.max_words) == (False, 5)
    assert (pooled.needs_source, pooled.max_words) == (True, 120)

    # Only the last member can tell "he" from "she", and the first is given no long segment.
    short, long = ["w1", "bad", "w2", "it"], ["w1", "bad", "w2", "it", "w3", "extra", "w4"]
    assert first.edits([long], None) == [[]]
    for pronoun in ("he", "she"):
        src = [[f"{pronoun}-src", "and", "so"]] * 2
        output = map(" ".join, map(apply_edits, [short, long], pooled.edits([short, long], src), strict=True))
        assert list(output) == [f"w1 good w2 {pronoun}", f"w1 good w2 {pronoun} w3 w4"]
    assert pooled.ter(toy.tune) < 0.1 * corpus_ter(toy.tune.mt, toy.tune.pe)


def test_each_member_votes_on_the_segments_that_fit_it():
    class Keeper(Shouter):
        def samples(self, mt, src, width):
            return [[words] * width for words in mt]

    corrector = NeuralCorrector([Keeper(1), Keeper(3, needs_source=True), Shouter(2)], Decoding(3, 4))
    mt, src = [["a"], ["a", "b"], ["a", "b", "c"]], [["s"], ["s"] * 4, ["s"]]
    assert list(map(apply_edits, mt, corrector.edits(mt, src), strict=True)) == [
        ["a"],
        ["A", "B"],
        ["a", "b", "c"],
    ]


def test_a_members_folder_names_its_kind(runtime, toy, tmp_path, monkeypatch):
    member_folder(tmp_path, 1).mkdir()
    write_json(member_folder(tmp_path, 1) / "design.json", {"kind": "shouter"})
    write_json(tmp_path / DECODING, {"best": Decoding(1, 2)})
    with pytest.raises(UserError, match="member-1 holds a member of the unknown kind 'shouter'"):
        load(tmp_path, runtime)
    monkeypatch.setitem(module.LOADERS, "shouter", lambda folder, runtime: Shouter(9))
    corrector = load(tmp_path, runtime)
    assert apply_edits(["a"], corrector.edits([["a"]], None)[0]) == ["A"]
    assert attention_pictures(corrector, toy.tune) == []


def test_empty_and_overlong_segments_get_no_edits(trained):
    corrector, src = NeuralCorrector([trained("editor")], Decoding(1, 4)), ["he-src", "and", "so"]
    too_long = ["bad"] * (corrector.max_words + 1)
    proposals = corrector.edits(
        [[], too_long, ["w1", "bad", "w2"], ["w1", "bad", "w2"]], [src, src, too_long, src]
    )
    assert [len(edits) for edits in proposals] == [0, 0, 0, 1]
