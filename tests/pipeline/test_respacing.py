"""Training on post-edits that change nothing but spacing."""

import json
from itertools import product

import pytest

from pipeline import PostEditor

PHRASES = [
    " ".join(words)
    for words in product(
        ["Ouvrez", "Fermez", "Copiez", "Lisez", "Gardez"],
        ["le fichier", "le dossier", "la page", "la liste", "le compte", "le profil"],
        ["ici", "encore", "demain", "maintenant", "ensuite"],
    )
]


@pytest.mark.parametrize(
    ("mt", "pe"), [("{} : suite", "{}\u00a0: suite"), ("<a> {} </a> et fin", "<a>{}</a> et fin")]
)
def test_they_are_learnt_shipped_and_applied(luigi_command, tmp_path, mt, pe):
    rows = [{"mt": mt.format(phrase), "pe": pe.format(phrase)} for phrase in PHRASES]
    (tmp_path / "train.jsonl").write_text("".join(json.dumps(row) + "\n" for row in rows))
    options = ["--train", "train.jsonl", "--target-lang", "fr", "--stages", "phrase"]
    luigi_command("TrainChainedAPE", *options, cwd=tmp_path)

    scores = json.loads((tmp_path / "model/scores.json").read_text())
    assert scores["shipped"] == "spacing"
    assert {name: gate["passed"] for name, gate in scores["gates"].items()} == {
        "spacing": True,
        "phrase": False,
    }
    editor = PostEditor.load(tmp_path / "model")
    [result] = editor.edit([mt.format("Un autre texte")])
    assert result.text == pe.format("Un autre texte")
    assert {edit.stage for edit in result.edits} == {"spacing"}
    assert editor.why_unchanged is None
