import pytest

from apecore.text.content_words import ContentWords

CONTENT = ContentWords(frozenset({"the", "a", "of"}))


def test_function_words_are_frequent_and_short():
    content = ContentWords.learn([["The", "directory", "の", "ファイル", "."]] * 9 + [["cat", "42"]])
    found = [
        word for word in ["the", "The", "の", ".", "directory", "ファイル", "cat", "42"] if word in content
    ]
    assert found == ["directory", "ファイル", "cat", "42"]


@pytest.mark.parametrize(
    ("old", "new", "dropped"),
    [
        ("the standard output", "the - output", ["standard"]),
        ("a red file", "the file", ["red"]),
        ("very very big", "very big", ["very"]),
        ("the file ,", "file", []),
        ("the file", "the folder", []),
        ("file", "a", []),
        ("file name", "name of the file", []),
        ("Farbe Modus", "Farbmodus", []),
    ],
)
def test_only_a_loss_counts_as_dropping(old, new, dropped):
    assert CONTENT.dropped(old.split(), new.split()) == dropped
