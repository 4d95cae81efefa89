from itertools import pairwise

from hypothesis import given
from hypothesis import strategies as st

from apecore.editing.system import System, compose
from apecore.text.edits import WordEdit, apply_edits, find_edits
from apecore.text.spacing import Spacing

sentences = st.lists(st.sampled_from("abcdefg"), max_size=12)


def edits(old, new, stage, confidence):
    return [edit._replace(confidence=confidence, stage=stage) for edit in find_edits(old, new)]


@given(sentences, sentences, sentences)
def test_composed_edits_do_what_both_stages_did(words, middle, final):
    composed = compose(words, edits(words, middle, "phrase", 0.9), edits(middle, final, "neural", 0.6))
    assert apply_edits(words, composed) == final
    assert all(before.end < after.start for before, after in pairwise(composed))
    assert len({(edit.group, edit.confidence) for edit in composed}) == len({edit.group for edit in composed})


def test_separate_edits_keep_their_stage_and_confidence():
    words, middle, final = (text.split() for text in ("a b c d", "x y b c d", "x y b c z"))
    assert compose(words, edits(words, middle, "phrase", 0.9), edits(middle, final, "neural", 0.6)) == [
        WordEdit(0, 1, ("x", "y"), 0, 0.9, "phrase"),
        WordEdit(3, 4, ("z",), 1, 0.6, "neural"),
    ]


def test_an_edit_that_is_undone_disappears():
    words, middle = ["a", "b"], ["a", "x"]
    assert compose(words, edits(words, middle, "phrase", 0.9), edits(middle, words, "neural", 0.6)) == []


def test_editing_one_end_of_a_move_joins_its_group():
    words, middle, final = (text.split() for text in ("m a b c", "a b c m", "a b c m z"))
    composed = compose(words, edits(words, middle, "phrase", 0.9), edits(middle, final, "neural", 0.6))
    assert [(edit.group, edit.confidence) for edit in composed] == [(0, 0.6), (0, 0.6)]


def test_the_second_corrector_sees_the_output_of_the_first(propose):
    class Replace:
        needs_source, max_words = False, 9

        def __init__(self, old, new):
            self.old, self.new = old, new

        def propose(self, segments):
            return [segment.edits_to(segment.mt.replace(self.old, self.new)) for segment in segments]

    [proposed] = propose(
        System([Replace("a", "b"), Replace("b", "c")], Spacing(tokenized=True)), [["a", "x"]]
    )
    assert apply_edits(["a", "x"], proposed) == ["c", "x"]
