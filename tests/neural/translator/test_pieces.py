import pytest
from hypothesis import example, given
from hypothesis import strategies as st
from transformers import AutoTokenizer

from neural.translator.pieces import STAND_INS, Loans, Pieces

HARD = [
    "</s>",
    "<extra_id_0>",
    "de_DE",
    '<g id="1">',
    "%1$s",
    "{name}",
    "usw.",
    ".",
    ",",
    "..",
    ".5",
    "1,5",
    "▁",
]
HARD += [
    "a▁b",
    "ﬁn",
    "e\u0301",
    "Ñandú",
    "日本語",
    "🙂",
    "a\xa0b",
    "\ud800",
    "\x00",
    "qxii",
    "aqxba",
    "x" * 500,
]
WORDS = st.lists(
    st.sampled_from(HARD) | st.text("abw01.,Ññ<▁ ", min_size=1) | st.text(min_size=1), max_size=8
)


@pytest.fixture(scope="module", params=["t5", "marian", "m2m100", "nllb", "mbart50"])
def pieces(request, tiny_translator):
    tokenizer = AutoTokenizer.from_pretrained(tiny_translator(request.param))
    return Pieces(
        tokenizer, Pieces(tokenizer, Loans()).borrow([["he"]], [["año", "usw.", "ß"]] * 5 + [["ø"]], [])
    )


@given(src=WORDS, mt=WORDS)
@example(src=HARD, mt=HARD[::-1])
def test_words_come_back_whole(pieces, src, mt):
    cut = pieces.cut(src, mt)
    assert [pieces.join(side, cut.stand_ins) for side in cut.sides] == [src, mt]


def test_a_common_character_can_be_written_and_a_rare_one_copied(pieces):
    assert not pieces.cut([], ["niño"]).stand_ins
    assert list(pieces.cut(["ø"], ["sø", "ø"]).stand_ins.values()) == ["ø"]


def test_a_tag_is_one_piece_and_a_full_stop_has_no_space_mark(pieces):
    tag, stop = pieces.cut([], ['<a href="x">', "."]).sides[1]
    assert (tag in pieces.loans.initial, pieces.texts[stop]) == (True, ".")


def test_a_segment_with_too_much_unknown_text_is_not_cut(pieces):
    assert pieces.cut([], [chr(0x4E00 + index) for index in range(STAND_INS + 1)]) is None


@given(data=st.data())
def test_any_pieces_make_words(pieces, data):
    words = pieces.join(data.draw(st.lists(st.sampled_from(sorted(pieces.texts)))), {})
    assert " ".join(words).split() == words
