"""A phrase model of PostgreSQL's messages, on the sentences that it used to spoil."""

import json
import re

import pytest

from pipeline import PostEditor


@pytest.fixture(scope="module")
def model(shared, luigi_command, tmp_path_factory):
    folder, data = tmp_path_factory.mktemp("postgres"), shared / "data/postgres-en-es"
    options = "--source-lang", "en", "--target-lang", "es", "--stages", "phrase"
    luigi_command("TrainChainedAPE", "--train", data / "train.jsonl", *options, cwd=folder)
    return folder / "model"


@pytest.mark.parametrize(
    ("src", "mt", "right"),
    [
        ("Clusters are compatible", "Los grupos son compatibles", r"(?<!no) son compatibles"),
        ("but was not found", "pero no fue encontrado", r"\bno\b"),
        ("invalid client encoding", "El cliente nulo que codifica", r"no (es )?válid|nul[oa]|inválid"),
        ('invalid binary "%s"', 'Nulo binario "%s"', r"(?i)no (es )?válid|nul[oa]|inválid"),
        ("do not dump TOAST methods", "no vierte métodos de TOAST", r"\bno\b.*TOAST"),
        ("--no-subscriptions", "--No-las suscripciones", r"^--(no-subscriptions|No-las suscripciones)$"),
        ("version (%d.%d)", "Versión (%d.%d)", r"\(%d\.%d\)$"),
        ("run as root", "corrido tan raíz", r"^[^«»]*(«[^«»]*»[^«»]*)*$"),
        ('could not close directory "%s": %m', 'No podría cerrar directorio "%s": %m', "cerrar"),
        ("Selected", "Seleccionado", r"^S"),
    ],
)
@pytest.mark.parametrize("min_confidence", [0, 0.8])
def test_meaning_and_punctuation_stay(model, src, mt, right, min_confidence):
    assert re.search(right, PostEditor.load(model, min_confidence=min_confidence).edit([mt], [src])[0].text)


def test_the_scores_count_faults_and_refusals_and_the_report_shows_the_source(model):
    dev = json.loads((model / "scores.json").read_text())["dev"]
    phrase, worst = dev["systems"]["phrase"], dev["analysis"]["worst"]
    assert (phrase["negations_lost"], phrase["negations_added"], phrase["pairs_broken"]) == (0, 0, 0)
    assert phrase["refused"]["negation lost"] > 0
    assert worst[0]["harms"] and worst[0]["src"]
    assert "<small>Source</small>" in (model / "report.html").read_text()
