import json
import shutil
from concurrent.futures import ThreadPoolExecutor

import pytest

from apecore.errors import UserError
from apecore.glossary.rulebook import OwnRule, change_rules, read_rules, with_rule
from apecore.storage.lines import read_lines
from pipeline import PostEditor


def test_the_phrase_stages_commonest_fix_is_listed_and_can_be_vetoed(
    phrase_model, corpus, postedit, tmp_path
):
    model = shutil.copytree(phrase_model, tmp_path / "model")
    fix = json.loads(postedit("rules", model, "--json", "--top", 1).stdout)
    assert fix["stage"] == "phrase" and fix["made"] > 1 and fix["examples"]
    editor = PostEditor.load(model)
    mt, src = (list(read_lines(corpus / f"test.{side}")) for side in ("mt", "src"))

    def times():
        return sum(each.text.count(fix["new"]) for each in editor.edit(mt, src))

    before = times()
    postedit("rules", model, "--veto", fix["old"], fix["new"])
    assert times() < before
    assert "(vetoed)" in postedit("rules", model, "--top", 1).stdout
    postedit("rules", model, "--remove", fix["old"], fix["new"])
    assert times() == before
    assert "no rule or veto" in postedit("rules", model, "--remove", "a", "b", check=False).stderr


def test_the_memorys_fixes_are_listed_with_their_record(postedit, tmp_path):
    editor = PostEditor.create(tmp_path / "model", source_lang="en", target_lang="es")
    verbs = ("abre", "cierra", "lee")
    editor.learn(*([f"{verb} {noun} hoy" for verb in verbs] for noun in ("lima", "fichero", "file")))
    listing = postedit("rules", tmp_path / "model").stdout
    assert (
        "3      0      0  'lima' → 'fichero'" in listing and "'lee lima hoy' → 'lee fichero hoy'" in listing
    )


def test_rules_that_are_added_at_once_are_all_kept_and_a_damaged_file_is_named(tmp_path):
    model = tmp_path / "model"
    PostEditor.create(model, source_lang="en", target_lang="es")
    (model / "model.json").chmod(0o600)
    rules, path = [OwnRule(f"old{number}", "new") for number in range(24)], model / "rules.json"
    with ThreadPoolExecutor(8) as pool:
        list(
            pool.map(
                lambda rule: change_rules(path, lambda old: with_rule(old, rule), model / "model.json"), rules
            )
        )
    assert set(read_rules(path)) == set(rules)
    assert path.stat().st_mode & 0o077 == 0
    path.write_text("[{")
    with pytest.raises(UserError, match=r"rules\.json is damaged"):
        PostEditor.load(model)


def test_retraining_keeps_the_rules_and_saves_a_glossary_and_the_task_follows_both(
    phrase_run, corpus, training_options, luigi_command, postedit, tmp_path
):
    shutil.copytree(phrase_run[0], tmp_path, dirs_exist_ok=True)
    (tmp_path / "job.src").write_text("A quux and a blip\nThe quux is here\n")
    (tmp_path / "job.mt").write_text("Ein quux und Zorp\nDas Ding ist da\n")
    (tmp_path / "terms.csv").write_text("en,de\nquux,Quark\n")

    def applied(*options):
        task = ("PostEdit", "--mt", "job.mt", "--src", "job.src", "--output", "out.txt", *options)
        summary = luigi_command(*task, cwd=tmp_path).stdout
        return (tmp_path / "out.txt").read_text(), summary

    assert "Zorp" in applied()[0]
    postedit("rules", "model", "--add", "Zorp", "Blip", cwd=tmp_path)
    assert "Blip" in applied()[0]
    luigi_command(*training_options(corpus), "--stages", "phrase", "--glossary", "terms.csv", cwd=tmp_path)
    text, summary = applied("--violations", "left.jsonl")
    assert "Quark und Blip" in text and "segment 2: 'quux' should be 'Quark'" in summary
    assert json.loads((tmp_path / "left.jsonl").read_text())["segment"] == 2
    (tmp_path / "terms.csv").write_text("en,de\nquux,Quirl\n")
    result = postedit(
        "apply", "model", "--mt", "job.mt", "--src", "job.src", "--glossary", "terms.csv", cwd=tmp_path
    )
    assert "Quirl und Blip" in result.stdout and "'quux' should be 'Quirl'" in result.stderr
