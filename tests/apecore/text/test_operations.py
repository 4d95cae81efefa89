from hypothesis import given
from hypothesis import strategies as st
from rapidfuzz.distance import Indel

from apecore.text.edits import apply_edits, find_edits, group_edits
from apecore.text.operations import DEL, EOS, INS, KEEP, edit_path

sentences = st.lists(st.sampled_from(["a", "b", "c", "KEEP", "DEL", "<unk>"]), max_size=12)


def test_the_papers_example_deletes_before_it_inserts():
    kinds, words = edit_path(["The", "cats", "is", "grey"], ["The", "cat", "is", "grey", "."])
    assert kinds == [KEEP, DEL, INS, KEEP, KEEP, INS, EOS]
    assert words == ["The", "cats", "cat", "is", "grey", "."]


@given(sentences, sentences)
def test_a_path_is_shortest_and_spells_both_sides(mt, pe):
    kinds, words = edit_path(mt, pe)
    steps = list(zip(kinds[:-1], words, strict=True))
    assert [word for kind, word in steps if kind != INS] == mt
    assert [word for kind, word in steps if kind != DEL] == pe
    assert sum(kind != KEEP for kind, _ in steps) == Indel.distance(mt, pe)


@given(sentences, sentences)
def test_found_edits_make_the_new_words(old, new):
    assert apply_edits(old, find_edits(old, new)) == new


def test_both_ends_of_a_move_are_one_group():
    edits = find_edits(list("vabcdex"), list("abcvdey"))
    assert [[edit.start for edit in group] for group in group_edits(edits)] == [[0, 4], [6]]
