import msgspec
import pytest

from apecore.text.spacing import Spacing
from apecore.text.tokens import Tokenizer


@pytest.mark.parametrize(
    ("language", "seen", "unseen"),
    [
        ("es", "¿Existe el tipo «%s»? No: «nada».", "¿Falta «%d»? Sí: «todo»."),
        ("fr", "L'outil «\u00a0gomme\u00a0» est prêt\u202f!", "D'abord «\u00a0%s\u00a0» ici\u202f!"),
        ("de", "Klicken Sie auf „OK“ oder »Nein« hier.", "Erst „Datei“ und »Neu« wählen."),
        ("en", 'It isn\'t "new" or "old", 5% is.', 'Say "yes" and "no", it\'s 10% more.'),
        ("ja", "ファイル %s を開く。", "画像 %d を保存する。"),
        ("zh", "无法打开%s文件。", "保存%d个图像。"),
    ],
)
def test_the_users_conventions_carry_over(language, seen, unseen):
    tokenizer = Tokenizer(language, tokenized=False)
    spacing = Spacing.learn([seen] * 2, tokenizer)
    saved = msgspec.json.decode(msgspec.json.encode(spacing), type=Spacing)
    assert saved.join(tokenizer.words(unseen)) == unseen


@pytest.mark.parametrize(
    ("language", "text"),
    [
        ("en", 'Open the .log file (or "%s"), then <a href="x y">S_ave</a> it...'),
        ("ja", "「PDF」を%sに保存(_S)します。"),
    ],
)
def test_without_examples_spacing_is_the_usual_one(language, text):
    tokenizer = Tokenizer(language, tokenized=False)
    assert Spacing.learn([], tokenizer).join(tokenizer.words(text)) == text


def test_line_breaks_and_slips_are_not_learned():
    tokenizer = Tokenizer("en", tokenized=False)
    assert Spacing.learn(["a\nb\nc\nd ,"], tokenizer).join(["a", "b", ","]) == "a b,"


def test_tokenised_text_stays_tokenised():
    assert Spacing.learn([], Tokenizer("de", tokenized=True)).join(["(", "a", ")", "."]) == "( a ) ."
