import pytest

from apecore.crawl.wellformed import ILL_FORMED, KEPT, TOO_LONG, UNDECODABLE, check_lines


@pytest.mark.parametrize(
    "line",
    [
        "Öffnen Sie die Datei im Editor.",
        "3 Dateien wurden heute gelöscht!",
        "„Öffnen Sie die Datei im Editor.“ ",
        "¿Quiere guardar los cambios ahora?",
        "Откройте файл в текстовом редакторе.",
        "ファイルをエディタで開いてください。",
        "请在编辑器中打开这个文件。",
        "편집기에서 파일을 여십시오.",
        "هل تريد حفظ التغييرات في هذا الملف؟",
        "कृपया इस फ़ाइल को संपादक में खोलें।",
        "กรุณาเปิดไฟล์นี้ในโปรแกรมแก้ไขข้อความ",
        "გთხოვთ გახსნათ ეს ფაილი რედაქტორში.",
    ],
)
def test_sentences_of_any_script_are_kept(line):
    assert check_lines(line + "\n")[0].tolist() == [KEPT]


def test_each_fault_has_its_verdict():
    lines = {
        "": ILL_FORMED,
        "öffnen Sie die Datei im Editor.": ILL_FORMED,
        "Öffnen Sie die Datei im Editor": ILL_FORMED,
        "Zu kurz für uns.": ILL_FORMED,
        "Telefonnummern der Zentrale 030-1234567-890.": ILL_FORMED,
        "Öffnen Sie die\u2028Datei im Editor.": ILL_FORMED,
        "Öffnen Sie die\rDatei im Editor.": ILL_FORMED,
        "ファイルをエディタで開いてください": ILL_FORMED,
        "Schlie\udcdfen Sie die Datei im Editor.": UNDECODABLE,
        "\ufffdffnen Sie die Datei im Editor.": UNDECODABLE,
        "Sehr " * 300 + "lang.": TOO_LONG,
    }
    assert check_lines("\n".join(lines) + "\n")[0].tolist() == list(lines.values())


def test_a_key_survives_tokenising_but_not_another_word():
    raw, tokenised, other = check_lines('Öffne „Datei 1“.\nöffne " Datei 1 " .\nÖffne „Datei 2“.\n')[1]
    assert raw == tokenised != other
