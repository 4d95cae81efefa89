import pytest

from apecore.synthetic.unknown_words import StandIns

KNOWN = ["die", "Datei", "Auswahl", "Symbol", "öffnen", "speichern", "PDF", "2.0", "Ebene"]
SOURCE = ["the", "file", "Symbol", "PDF", "Gnome", "shadow", "window", "showing", "growing", "throwing"]


@pytest.mark.parametrize(
    ("word", "expected"),
    [
        ("Öffnen", "öffnen"),
        ("speichert", "speichern"),
        ("Dateiauswahl", "Datei Auswahl"),
        ("Ebenenauswahl", "Ebene Auswahl"),
        ("PDF-Dateien", "PDF Datei"),
        ("Gnome-Symbol", "Gnome Symbol"),
        ("Börse", ""),
        ("Kriminalromandatei", ""),
        ("कंप्यूटर", ""),
        ("datei" * 1000, ""),
    ],
    ids=range(10),
)
def test_an_unknown_word_becomes_known_ones_or_nothing(word, expected):
    assert StandIns(KNOWN, SOURCE)(["die", word]) == ["die", *expected.split()]


def test_names_and_code_stay():
    words = "Gnome LibreOffice XCF UTF-8 PDF-X 3,5 main.c {name} <b> %d → x_y shadowing".split()  # noqa: SIM905
    assert StandIns(KNOWN, SOURCE)(words) == words


def test_only_words_that_no_source_has_are_untranslated():
    assert list(filter(StandIns(KNOWN, SOURCE).is_untranslated, ["Datei", "Symbol", "2.0", "XCF"])) == [
        "Datei"
    ]
