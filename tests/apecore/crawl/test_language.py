import pytest

from apecore.crawl.language import language_test

LINES = {
    "de": "Speichern Sie danach das <b>Dokument</b>.",
    "en": "Then save the document to your disk.",
    "he": "לאחר מכן שמור את המסמך בדיסק שלך.",
    "ja": "ファイルをエディタで開いてください。",
    "nb": "Lagre deretter dokumentet på disken din.",
    "zh": "請在編輯器中開啟這個檔案。",
}


@pytest.mark.parametrize("language", LINES)
def test_only_the_language_asked_for_passes(language):
    assert list(filter(language_test(language), LINES.values())) == [LINES[language]]


def test_a_line_that_the_library_refuses_fails():
    assert not language_test("de")(LINES["de"] + "\ufdd0")


def test_an_unknown_language_lets_all_pass():
    assert all(map(language_test("gsw"), LINES.values()))
