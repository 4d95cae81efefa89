import py3langid
import pytest

from apecore.crawl.language import language_test
from apecore.storage.lines import read_lines

# Model-written.
LINES = {
    "cs": "Potom dokument uložte na disk a zavřete okno.",
    "sk": "Potom dokument uložte na disk a zatvorte okno.",
    "es": "Después guarde el documento en el disco y cierre la ventana.",
    "pt": "Depois guarde o documento no disco e feche a janela.",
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


def test_the_compiled_loop_agrees_with_the_library(corpus):
    lines = [line for line in read_lines(corpus / "mono.txt") if len(line) > 10][:300]
    lines += [*LINES.values(), *map(str.upper, LINES.values()), LINES["de"] + "\ufdd0"]
    assert list(map(language_test("de"), lines)) == [py3langid.classify(line)[0] == "de" for line in lines]


def test_an_unknown_language_lets_all_pass():
    assert all(map(language_test("gsw"), LINES.values()))
