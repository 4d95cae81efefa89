import pytest

from apecore.languages import base_language, language_of_heading, same_language


@pytest.mark.parametrize("code", ["pt", "pt_BR", "PT-br", "por", "pt_BR.UTF-8", "pt@latin", " por_Latn "])
def test_spellings_of_one_language_agree(code):
    assert base_language(code) == "pt"


def test_a_language_without_a_two_letter_code_stays():
    assert base_language("ast-ES") == "ast"


@pytest.mark.parametrize(
    ("one", "other", "same"),
    [
        ("de", "de-AT", True),
        ("mlt", "mt", True),
        ("nor", "nb_NO", True),
        ("zh", "zh-Hans-SG", True),
        ("zh-HK", "zh_TW.Big5", True),
        ("zh-CHT", "zho_Hant", True),
        ("sr@latin", "sr-Latn-RS", True),
        ("de_DE@euro", "de", True),
        ("ca@valencia", "ca", True),
        ("zh", "zh-TW", False),
        ("zh-CN", "zh-Hant", False),
        ("sr-Latn", "sr-Cyrl", False),
        ("sr_RS.UTF-8@latin", "sr", False),
        ("de", "nl", False),
    ],
)
def test_regions_may_differ_but_not_scripts(one, other, same):
    assert same_language(one, other) == same_language(other, one) == same


@pytest.mark.parametrize(
    ("heading", "code"),
    [
        (" GERMAN", "de"),
        ("de_DE", "de_DE"),
        ("Deutsch (de)", "de"),
        ("English (US)", "en-US"),
        ("Portuguese (Brazil)", "pt-BR"),
        ("Traditional Chinese", "zh-Hant"),
        ("Serbian (Latin)", "sr-Latn"),
        ("German notes", None),
        ("pos", None),
        ("", None),
    ],
)
def test_headings_name_languages(heading, code):
    assert language_of_heading(heading) == code
