from apecore.text.edits import apply_edits
from neural.decoding.mbr import Samples, mbr_edits
from neural.networks.vocabulary import UNKNOWN


def decoded(mt, *samples):
    edits = mbr_edits(
        mt.split(), Samples([[word.replace("?", UNKNOWN) for word in each.split()] for each in samples])
    )
    return " ".join(apply_edits(mt.split(), edits)), [edit.confidence for edit in edits]


def test_the_output_may_be_none_of_the_samples():
    text, _ = decoded("a b c d e", "A b C d e", "A b c d E", "a b C d E")
    assert text == "A b C d E"


def test_samples_that_disagree_leave_the_mt_alone():
    assert decoded("a b c", "a b c", "a x c", "a y c", "a z c") == ("a b c", [])


def test_an_edit_that_more_samples_make_is_surer():
    _, (first, second) = decoded("a b c", *["A b C"] * 3, "A b c", "A b c")
    assert first == 1 > second > 0.5


def test_an_unknown_word_is_never_written():
    assert decoded("a b c", "a ? b C", "a ? b C")[0] == "a b C"


def test_the_nbest_list_is_by_risk_and_can_undo_what_every_sample_does():
    drawn = ["a B c D"] * 4 + ["a B c E"] * 2 + ["F B c D"]
    nbest = Samples(map(str.split, drawn)).nbest(["a", "b", "c", "d"], ["a", "B", "c", "D"])
    assert list(map(" ".join, nbest)) == ["a B c D", "a B c E", "F B c D", "a B c d", "a b c D"]
