import pytest

from apecore.editing.judge.judge import (
    NEGATION_ADDED,
    NEGATION_LOST,
    PAIR_BROKEN,
    UNEXPLAINED,
    UNTRANSLATED,
    VERBATIM,
    Judge,
)
from apecore.editing.judge.lexicon import Lexicon
from apecore.editing.judge.pairs import breaks_single_quotes
from apecore.text.tokens import Tokenizers


@pytest.mark.parametrize(
    ("src", "mt", "new", "fault"),
    [
        (
            "Clusters are compatible",
            "Los grupos son compatibles",
            "Los grupos son incompatibles",
            NEGATION_ADDED,
        ),
        ("the file was found", "la lima fue encontrado", "no se encontró el archivo", NEGATION_ADDED),
        ("but was not found", "pero no fue encontrado", "pero se encontró", NEGATION_LOST),
        ("the file wasn’t found", "la lima no fue encontrado", "se encontró el archivo", NEGATION_LOST),
        ("invalid client", "El cliente nulo", "el cliente válido", NEGATION_LOST),
        ("invalid tables", "Mesas nulas", "Mesas válidas", NEGATION_LOST),
        ('invalid binary "%s"', 'Nulo binario "%s"', "el binario «%s»", NEGATION_LOST),
        (
            "not found: invalid file",
            "no encontrado: lima nulo",
            "no encontrado: archivo válido",
            NEGATION_LOST,
        ),
        ("incompatible server", "servidor incompatible", "servidor compatible", NEGATION_LOST),
        (None, "la lima no fue encontrado", "se encontró el archivo", NEGATION_LOST),
        (None, "cliente nulo", "cliente válido", NEGATION_LOST),
        ("run as root", "corrido tan raíz", "corrido tan «raíz", PAIR_BROKEN),
        ('"%s"', '"%s"', '"%s»', PAIR_BROKEN),
        ("file (server)", "lima (servidor)", "lima )servidor(", PAIR_BROKEN),
        ('"file" type', '"lima" tipo', "archivo «» tipo", PAIR_BROKEN),
        ('try "%s --help"', 'prueba "%s --ayuda"', "prueba --help «%s»", PAIR_BROKEN),
        ("server", "servidor", "¿servidor", PAIR_BROKEN),
        ("TOAST method", "método TOAST", "método toast", VERBATIM),
        ("max_size of file", "max_size de lima", "min_size de archivo", VERBATIM),
        ("table of server", "mesa de servidor", "tabla", UNTRANSLATED),
        ("bumblebee of server", "abejorro de servidor", "de servidor", UNTRANSLATED),
        ("table", "mesa", "tabla de registro", UNEXPLAINED),
        ("lime", "lima", "archivo", UNEXPLAINED),
    ],
)
def test_an_edit_that_changes_the_meaning_is_faulted(faults, src, mt, new, fault):
    assert faults(src, mt, new)[0] == fault


@pytest.mark.parametrize(
    ("src", "mt", "new"),
    [
        ("invalid client", "cliente nulo", "cliente no válido"),
        ("the file was not found", "la lima no fue encontrado", "no se encontró el archivo"),
        ("the file was not found", "la lima fue encontrado", "no se encontró el archivo"),
        ("the file was found", "la lima no fue encontrado", "se encontró el archivo"),
        ("not compatible", "no compatibles", "incompatibles"),
        ('file "%s"', 'lima "%s"', "archivo «%s»"),
        ("file (server)", "lima (servidor", "archivo (servidor)"),
        ("ik server", "servidor ik", "servidor-ik"),
        ("write FILE", "escribir FILE", "escribir ARCHIVO"),
        (None, "lima nulo de mesa", "archivo no válido de tabla"),
    ],
)
def test_an_edit_that_keeps_or_restores_it_is_not(faults, src, mt, new):
    assert faults(src, mt, new) == []


@pytest.mark.parametrize(
    ("language", "mt", "new"),
    [
        ("de", "Es ist keine Datei da.", "Es ist eine Datei da."),
        ("fr", "Ce n'est pas un fichier.", "C'est un fichier."),
        ("ru", "Это не файл.", "Это файл."),
        ("ja", "ファイルではありません", "ファイルです"),
        ("zh-TW", "這不是檔案", "這是檔案"),
    ],
)
def test_the_lists_need_no_training(faults, language, mt, new):
    judge, text = Judge(Lexicon(), "en", language), Tokenizers.of("en", language, False)
    assert faults("It isn't a file.", mt, new, judge, text) == [NEGATION_LOST]
    assert faults("It is a file.", new, mt, judge, text) == [NEGATION_ADDED]
    assert faults("It isn't a file.", new, mt, judge, text) == []


def test_a_language_without_a_list_is_judged_by_what_the_triples_teach(faults, lexicon):
    assert faults(
        "the client was found", "cliente fue encontrado", "fue encontrado", Judge(lexicon, "xx", "yy")
    )


def test_an_apostrophe_is_no_quote():
    assert breaks_single_quotes("open 'x' now", "open 'x» now")
    assert not breaks_single_quotes("obrir la petició", "obrir l'aplicació")


def test_an_untranslated_compound_may_be_split_but_not_deleted(faults):
    src, mt = "write-ahead record of server", "write-ahead registro de servidor"
    assert faults(src, mt, "registro de servidor") == [UNTRANSLATED]
    assert faults(src, mt, "registro write ahead de servidor") == []
