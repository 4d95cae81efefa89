"""`apply`, `PostEdit`, `score` and `learn` on folders, with a model for each language."""

import json
import shutil
import subprocess
import sys
from argparse import ArgumentParser
from importlib import import_module
from pathlib import Path

import pytest

from apecore.errors import UserError
from pipeline import PostEditor

SRC, MT = "Open the file now", "Open the raw file now"
TABLE = f"source,target\n{SRC},{MT}\n"
CATALOGUE = f'msgid ""\nmsgstr "Language: {{}}\\n"\n\n#, fuzzy\nmsgid "{SRC}"\nmsgstr "{MT}"\n'


def edited(language):
    return MT.replace("raw", f"in {language}")


@pytest.fixture(scope="module")
def taught(tmp_path_factory):
    folder = tmp_path_factory.mktemp("models")
    for language in ("de", "fr", "pt_BR", "pt_PT"):
        editor = PostEditor.create(folder / language, source_lang="en", target_lang=language)
        assert editor.learn([MT], [edited(language)], [SRC]).learnt
    return folder


@pytest.fixture
def run(taught, tmp_path, monkeypatch):
    """`run(line, files)` writes the files, and runs a command in this process."""
    shutil.copytree(taught, tmp_path / "models")
    monkeypatch.chdir(tmp_path)

    def run(line, files=()):
        for name, text in dict(files).items():
            Path(name).parent.mkdir(parents=True, exist_ok=True)
            Path(name).write_text(text)
        if line:
            name, *words = line.split()
            command, parser = import_module(f"pipeline.commands.{name}"), ArgumentParser()
            command.add_arguments(parser)
            command.run(parser.parse_args(words))

    return run


def tree(folder):
    return {
        str(path.relative_to(folder)): path.read_text() for path in Path(folder).rglob("*") if path.is_file()
    }


def test_each_file_goes_to_the_model_of_its_language(run, monkeypatch):
    files = {
        "de/a.csv": (TABLE, "de"),
        "de/declared.po": (CATALOGUE.format("fr"), "fr"),
        "pt-BR/LC_MESSAGES/a.po": (CATALOGUE.format("pt"), "pt_BR"),
        "b.fr.po": (CATALOGUE.format(""), "fr"),
        "en-fr/c.csv": (TABLE, "fr"),
        "columns.csv": (f"id,en,de\n1,{SRC},{MT}\n", "de"),
        "keys.jsonl": (json.dumps({"src": SRC, "mt": MT, "tgt_lang": "pt-PT"}), "pt_PT"),
        "fr.mt": ("Found by its source alone\n", "fr"),
    }
    loaded, load = [], PostEditor.load
    monkeypatch.setattr(
        PostEditor, "load", lambda path, **options: loaded.append(path) or load(path, **options)
    )
    others = {"jobs/fr.src": SRC, "jobs/README.md": "Hello", "jobs/.git/x.csv": TABLE}
    run(
        "apply models --mt jobs --output out --edits edits",
        {f"jobs/{name}": each[0] for name, each in files.items()} | others,
    )
    out = tree("out")
    assert out.keys() == files.keys() and len(loaded) == 4
    assert [name for name, (_, language) in files.items() if edited(language) not in out[name]] == []
    assert {json.loads(line)["file"] for line in Path("edits").read_text().splitlines()} == files.keys()


@pytest.mark.parametrize(
    ("name", "text", "cause"),
    [
        ("a.csv", TABLE, "gives a language"),
        ("how-to-de.csv", TABLE, "gives a language"),
        ("ja/a.csv", TABLE, "no model for ja"),
        ("pt/a.csv", TABLE, "More than one model"),
        ("de/fr.csv", TABLE, "could be de or fr"),
        ("both.csv", f"en,de,fr\n{SRC},{MT},{MT}\n", "could be de or fr"),
        ("de/a.xlf", "<xliff>", "malformed XML"),
        ("de/late.csv", TABLE + "a,b,c\n", "3 cells"),
    ],
)
def test_a_bad_file_is_named_and_stops_no_other(run, name, text, cause):
    files = {f"jobs/{name}": text, "jobs/de/0.csv": TABLE, "jobs/de/z.csv": TABLE}
    with pytest.raises(UserError, match=f"1 of 3 files failed.\njobs/{name}.*{cause}"):
        run("apply models --mt jobs --output out", files)
    assert tree("out") == dict.fromkeys(["de/0.csv", "de/z.csv"], TABLE.replace(MT, edited("de")))


def test_a_damaged_model_fails_its_own_language(run):
    files = {"jobs/de/a.csv": TABLE, "jobs/fr/a.csv": TABLE, "models/de/model.json": "{"}
    with pytest.raises(UserError, match=r"jobs/de/a\.csv: .*damaged"):
        run("apply models --mt jobs --output out", files)
    assert list(tree("out")) == ["fr/a.csv"]


def test_one_model_leaves_the_folders_of_other_languages(run):
    run("apply models/de --mt jobs --output out", {"jobs/it/a.csv": TABLE})
    with pytest.raises(UserError, match="its path says it"):
        run("apply models/de --mt jobs --output out", {"jobs/de/a.csv": TABLE})


@pytest.mark.parametrize(
    "given", ["jobs/*/a.csv", "jobs/**", "jobs/de,jobs/fr", "jobs/de/a.csv jobs/fr/a.csv"]
)
def test_globs_and_lists_are_mirrored(run, given):
    run(f"apply --output out --mt {given} models", {"jobs/de/a.csv": TABLE, "jobs/fr/a.csv": TABLE})
    assert tree("out") == {f"{each}/a.csv": TABLE.replace(MT, edited(each)) for each in ("de", "fr")}


def test_an_output_among_the_inputs_is_not_read_again(run):
    for _ in range(2):
        run("apply models --mt . --output out", {"de/a.csv": TABLE})
    assert set(tree("out")) == {"de/a.csv", ".postedit-output"}


@pytest.mark.parametrize("output", ["jobs", "jobs/jobs", ".", "linked"])
def test_no_output_replaces_an_input(run, output):
    run("", {"jobs/a.csv": TABLE, "jobs/jobs/a.csv": TABLE + "b,c\n", "linked/other": ""})
    Path("linked/a.csv").symlink_to("../jobs/jobs/a.csv")
    before = tree("jobs")
    with pytest.raises(UserError, match="input"):
        run(f"apply models/de --mt jobs --output {output}")
    assert tree("jobs") == before


def test_two_inputs_never_share_an_output(run):
    run("", {"jobs/de/a.csv": TABLE, "jobs/fr/a.csv": TABLE, "out/de/other": ""})
    Path("out/fr").symlink_to("de")
    with pytest.raises(UserError, match=r"also that of jobs/de/a\.csv"):
        run("apply models --mt jobs --output out")
    assert edited("de") in Path("out/de/a.csv").read_text()


@pytest.mark.parametrize("done", ["done", "done/*/*"])
def test_a_week_from_sources_to_lessons(run, capsys, done):
    files = {f"jobs/{each}/a.csv": "source,target\nClose the door,\n" for each in ("de", "fr")}

    Path("engine").write_text('#!/bin/sh\nsed "s/the/the $1/"')
    Path("engine").chmod(0o755)
    run("apply models --mt jobs --output out --annotate --mt-command ./engine${IFS}{lang}", files)
    reviewed = {
        f"done/{name}": text.replace("the door,Close", "the door,Shut") for name, text in tree("out").items()
    }
    with pytest.raises(UserError, match=r"1 of 3 files failed.\ndone/de/bad\.xlf"):
        run(f"learn models --train {done}", reviewed | {"done/de/bad.xlf": "<", "done/de/README": ""})
    assert capsys.readouterr().out.count("Learnt 1 of 1") == 2
    assert PostEditor.load("models/fr").edit(["Close the fr door"])[0].text == "Shut the fr door"


def test_sources_in_a_folder_become_mt_files(run):
    run("apply models --src jobs --output out --mt-command cat", {"jobs/a.de.src": f"{SRC}\nMore"})
    assert tree("out") == {"a.de.mt": f"{edited('de')}\nMore\n"}


def test_score_pairs_files_by_their_paths(run, capsys):
    files = {"out/a.mt": "a b c d\n", "done/a.pe": "a b c d\n", "done/a.mt": "x\n", "out/lone.mt": "a\n"}
    files |= {"out/de/b.ape.csv": "source,target\ns,a b x y\n", "done/de/b.csv": "source,target\ns,a b c d\n"}
    with pytest.raises(UserError, match=r"lone\.mt has no file of its name in --pe"):
        run("score --hyp out --pe done --json", files)
    result = json.loads(capsys.readouterr().out)
    assert {name: each["ter"] for name, each in result["files"].items()} == {"a.mt": 0, "de/b.ape.csv": 50}
    assert (result["ter"], result["segments"]) == (25, 2)


def test_the_luigi_task_delivers_the_good_files_and_follows_the_folder(run, luigi_command):
    def post_edit():
        return luigi_command(
            "PostEdit", "--model", "models", "--mt", "jobs", "--output", "out", "--annotate", check=False
        )

    run("", {"jobs/de/a.csv": TABLE, "jobs/fr/a.csv": TABLE + "a,b,c\n"})
    result = post_edit()
    assert result.returncode and "fr/a.csv, line 3" in result.stderr and list(tree("out")) == ["de/a.csv"]
    run("", {"jobs/fr/a.csv": TABLE})
    assert post_edit().returncode == 0 and f"{edited('fr')},{MT},Changed" in tree("out")["fr/a.csv"]
    assert "Nothing to do" in post_edit().stdout


@pytest.mark.parametrize("options", ["--mt -", "--src - --mt-command cat"])
def test_each_line_is_answered_as_it_arrives(taught, options):
    command = [
        "timeout",
        "120",
        Path(sys.executable).with_name("postedit"),
        "apply",
        taught / "de",
        *options.split(),
    ]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as process:
        line = MT if options == "--mt -" else SRC
        for sent, answer in (("\n", ""), (f"{line}\nhal", edited("de")), ("f\n", "half")):
            process.stdin.write(sent)
            process.stdin.flush()
            assert process.stdout.readline() == answer + "\n"
    assert process.returncode == 0
