import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from apecore.editing.editor import Result
from apecore.editing.rewrite import splice
from apecore.glossary.redrafting import restored, rewritten
from apecore.glossary.rulebook import OwnRule
from apecore.storage.files import write_json
from apecore.text.limits import Limits

SRC, MT, PE = (
    "Cannot open the big file: %s",
    "No podría abrir la lima grande: %s",
    "no se pudo abrir el archivo : %s",
)


@pytest.fixture
def ruled(editing, tmp_path):
    def make(*rules, triples=((SRC, MT, PE),)):
        edit = editing(triples=triples)
        write_json(tmp_path / "model/rules.json", rules)
        return edit

    return make


@pytest.mark.parametrize(
    ("old", "new", "text"),
    [
        ("lima", "archivo", "no se pudo abrir el lima : %s"),
        ("No podría", "no se pudo", "No podría abrir el archivo : %s"),
        (":", " :", "no se pudo abrir el archivo: %s"),
        ("A*", "a*", "No se pudo abrir el archivo : %s"),
        ("lima", "fichero", PE),
        ("abrir", "archivo", PE),
    ],
)
def test_a_veto_undoes_that_fix_alone(ruled, old, new, text):
    result = ruled(OwnRule(old, new, veto=True))(SRC, MT)
    assert (result.text, "vetoed" in result.refused) == (text, text != PE)


@pytest.mark.parametrize(("old", "new", "text"), [("muy", "", "es muy alto hoy"), ("", "hoy", "es alto")])
def test_a_deletion_or_an_insertion_can_be_vetoed(ruled, old, new, text):
    edit = ruled(OwnRule(old, new, veto=True), triples=[("it is tall", "es muy alto", "es alto hoy")])
    assert edit("it is tall", "es muy alto").text == text


@pytest.mark.parametrize(
    ("rule", "mt", "text"),
    [
        (
            OwnRule("lima", "fichero"),
            "Lima y lima, no limado ni --lima",
            "Fichero y fichero, no limado ni --lima",
        ),
        (
            OwnRule("base", "base de datos"),
            "la base y la base de datos",
            "la base de datos y la base de datos",
        ),
        (OwnRule("muy", ""), "es muy alto", "es alto"),
        (OwnRule("*aron", "*an"), "ellos cantaron", "ellos cantan"),
        (OwnRule("lima", "fichero", when="file"), "una lima", "una fichero"),
        (OwnRule("lima", "fichero", when="lime"), "una lima", "una lima"),
        (OwnRule("no", "sí"), "no abre", "sí abre"),  # The judge would refuse it.
        (OwnRule("%s", "algo"), "abre %s", "abre %s"),
    ],
)
def test_an_added_rule_is_made_unless_protection_forbids(ruled, rule, mt, text):
    assert ruled(rule)("a file %s" if "%" in mt else "a file", mt).text == text


def test_an_added_rule_wins_over_a_post_edit_and_yields_to_a_limit(ruled):
    edit = ruled(OwnRule("la lima", "el documento"))
    assert edit(SRC, MT).text == "no se pudo abrir el documento grande: %s"
    assert edit("a file", "la lima", Limits(characters=8)).text == "la lima"


def test_no_rule_rewrites_what_another_wrote(ruled):
    assert ruled(OwnRule("uno", "dos"), OwnRule("dos", "uno"))("x", "uno y dos").text == "dos y uno"


@settings(derandomize=True, max_examples=200, deadline=None)
@given(
    st.text("ab ", max_size=12),
    st.lists(st.tuples(st.integers(0, 12), st.integers(0, 3), st.text("ab ", max_size=3))),
)
def test_edits_stay_spans_of_the_mt(mt, steps):
    result = Result(mt, [])
    for start, size, new in steps:
        start = min(start, len(result.text))
        result = rewritten(mt, result, (start, min(start + size, len(result.text))), new, "rule")
        assert splice(mt, result.edits) == result.text
    back = restored(mt, result, [(-1, len(mt) + 1)])
    assert back.text == mt == splice(mt, back.edits)


def test_a_veto_holds_where_words_also_moved(ruled):
    triple = "open the TOC file", "abrir TOC lima hoy", "abrir archivo TOC hoy"
    assert (
        ruled(OwnRule("lima", "archivo", veto=True), triples=[triple])(*triple[:2]).text
        == "abrir lima TOC hoy"
    )
