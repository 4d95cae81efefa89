import pytest

from apecore.text.edits import apply_edits
from apecore.text.operations import DEL, EOS, INS, KEEP
from neural.corrector import Decoding, NeuralCorrector
from neural.decoding.frontier import Choices
from neural.decoding.mbr import consensus_edits
from neural.networks.rows import Rows
from neural.networks.vocabulary import END, UNKNOWN
from neural.training.tuning import tune_keep_bias


def consensus(mt, *samples):
    edits = consensus_edits(
        mt.split(), [[word.replace("?", UNKNOWN) for word in each.split()] for each in samples]
    )
    return " ".join(apply_edits(mt.split(), edits)), [edit.confidence for edit in edits]


def test_an_early_end_keeps_the_rest():
    choices = Choices([UNKNOWN, END, "cat"], {})
    assert choices.read(["The", "cats", "is", "grey"], [KEEP, DEL, INS + 2, EOS, DEL]) == [
        "The",
        "cat",
        "is",
        "grey",
    ]


def test_the_consensus_may_be_none_of_the_samples():
    text, _ = consensus("a b c d e", "A b C d e", "A b c d E", "a b C d E")
    assert text == "A b C d E"


def test_samples_that_disagree_leave_the_mt_alone():
    assert consensus("a b c", "a b c", "a x c", "a y c", "a z c") == ("a b c", [])


def test_an_edit_that_more_samples_make_is_surer():
    _, (first, second) = consensus("a b c", *["A b C"] * 3, "A b c", "A b c")
    assert first == 1 > second > 0.5


def test_an_unknown_word_is_never_written():
    assert consensus("a b c", "a ? b C", "a ? b C")[0] == "a b C"


@pytest.mark.parametrize("architecture", ["editor", "chained"])
def test_a_segment_is_edited_alike_whatever_its_neighbours(trained, toy, architecture):
    member, mt, src = trained(architecture), toy.tune.mt, toy.tune.src
    together = member.samples(mt, src, 8, -1.0)
    assert [member.samples([mt[index]], [src[index]], 8, -1.0)[0] for index in range(12)] == together[:12]


def test_sharing_prefixes_changes_no_sample(trained, toy, monkeypatch):
    member = trained("editor")
    shared = member.samples(toy.tune.mt, toy.tune.src, 8, -8.0)
    assert any(len(set(map(tuple, drawn))) > 1 for drawn in shared)
    for name in ("where", "distinct"):
        monkeypatch.setattr(Rows, name, lambda grid: Rows(grid.shape))
    assert member.samples(toy.tune.mt, toy.tune.src, 8, -8.0) == shared


@pytest.mark.parametrize("width", [1, 6, 40])
def test_beams_and_sampling_agree_where_the_model_is_sure(trained, toy, width):
    member, mt = trained("editor"), toy.tune.mt
    assert list(map(apply_edits, mt, member.best_edits(mt, toy.tune.src, width, 0))) == toy.tune.pe


def test_a_large_keep_bias_stops_all_replacing(trained, toy):
    proposals = trained("forced").best_edits(toy.tune.mt, toy.tune.src, 1, 50)
    assert not any(edit.end > edit.start for edits in proposals for edit in edits)


def test_the_keep_bias_walks_to_the_lowest_ter(monkeypatch):
    monkeypatch.setattr(NeuralCorrector, "ter", lambda self, _: abs(self.decoding.keep_bias + 1.5))
    assert tune_keep_bias([], Decoding(1, 1), None) == (Decoding(1, 1, -1.5), 0)


def test_empty_and_overlong_segments_get_no_edits(trained):
    corrector, src = NeuralCorrector([trained("editor")], Decoding(1, 4)), ["he-src", "and", "so"]
    too_long = ["bad"] * (corrector.max_words + 1)
    proposals = corrector.edits(
        [[], too_long, ["w1", "bad", "w2"], ["w1", "bad", "w2"]], [src, src, too_long, src]
    )
    assert [len(edits) for edits in proposals] == [0, 0, 0, 1]
