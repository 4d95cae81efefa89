import pytest

from apecore.synthetic.style import Style, mt_text
from apecore.text.spacing import Spacing

LINE = 'The „Aspirin“ label & <a href="x">.'


@pytest.mark.parametrize(
    ("post_edit", "start"),
    [
        ("The „ Label “ & the", "The „ Aspirin “ label &"),
        ('the " Label " &', 'the " Aspirin " label &'),
        ("the &quot; label &quot; &amp;", "the &quot; aspirin &quot; label &amp;"),
    ],
)
def test_tokenised_text_follows_the_conventions_of_the_post_edits(post_edit, start):
    words = Style("en", True, [post_edit.split()]).words(LINE)
    assert " ".join(words) == start + ' <a href="x"> .'


def test_raw_mt_differs_from_the_line_only_where_its_words_do():
    line = "The  „Aspirin“ label , 5\u00a0mg."
    pe = Style("en", False, [["the", '"']]).words(line)
    mt = ["tag" if word == "label" else word for word in pe]
    assert mt_text(line, pe, mt, Spacing()) == line.replace("label", "tag")
