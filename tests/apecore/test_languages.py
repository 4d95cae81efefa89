import pytest

from apecore.languages import base_language


@pytest.mark.parametrize("code", ["pt", "pt_BR", "PT-br", "por", "pt_BR.UTF-8", "pt@latin", " por_Latn "])
def test_spellings_of_one_language_agree(code):
    assert base_language(code) == "pt"


def test_a_language_without_a_two_letter_code_stays():
    assert base_language("ast-ES") == "ast"
