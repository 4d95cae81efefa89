import pytest

from apecore.crawl.sentences import split_sentences


@pytest.mark.parametrize(
    ("language", "sentences", "gap"),
    [
        (
            "de",
            [
                "Das gilt z. B. für Dr. Meier bzw. Frau Roth.",
                "Am 3. Mai (z.B. Montag) auch!",
                "„Wann?“",
                "Ähm.",
            ],
            " ",
        ),
        ("en", ['He said "Stop."', "Mr. Smith paid 3.50 at example.com. and left.", "Why?"], "  "),
        ("es", ["Ya está.", "¿Seguro?"], " "),
        ("ja", ["「開きます。」", "保存しますか？", "はい。"], ""),
        ("hi", ["फ़ाइल खोलें।", "फिर सहेजें।"], " "),
        ("ka", ["გახსენით ფაილი.", "შეინახეთ."], " "),
    ],
)
def test_a_paragraph_splits_only_between_sentences(language, sentences, gap):
    assert split_sentences(gap.join(sentences) + "\n", language) == "\n".join(sentences) + "\n"
