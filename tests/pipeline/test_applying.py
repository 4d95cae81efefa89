"""A trained model through `postedit apply`, `PostEdit` and `PostEditor`."""

import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from apecore.errors import UserError
from pipeline import PostEditor

MT = "Sie können die Akte jederzeit löschen."
FIXED = "Sie können die Datei jederzeit löschen."


@pytest.fixture
def mt(tmp_path):
    (tmp_path / "new.mt").write_text(f"{FIXED}\n{MT}\n")
    return tmp_path / "new.mt"


@pytest.fixture
def moved(phrase_model, tmp_path):
    return shutil.copytree(phrase_model, tmp_path / "moved")


def test_python_gives_text_and_edits_without_luigi_or_torch(moved):
    (moved.parent / "tasks.py").write_text("raise SystemExit('The tasks.py of the host was imported.')")
    code = f"""
import sys
from pipeline import PostEditor
[result] = PostEditor.load("moved").edit(mt=[{MT!r}])
assert result.text == {FIXED!r}
assert [(edit.old, edit.new, edit.stage) for edit in result.edits] == [("Akte", "Datei", "phrase")]
assert not {{"luigi", "torch", "tasks"}} & set(sys.modules)
"""
    subprocess.run([sys.executable, "-c", code], cwd=moved.parent, check=True)


def test_python_refuses_what_it_would_misread(phrase_model):
    editor = PostEditor.load(phrase_model)
    assert editor.edit([]) == []
    with pytest.raises(TypeError, match="not one string"):
        editor.edit(MT)
    with pytest.raises(UserError, match="mt has 1 segments, but src has 2"):
        editor.edit([MT], ["a", "b"])


@pytest.mark.parametrize("options", [{"min_confidence": 1}, {"protected_terms": ["Akte"]}])
def test_an_edit_can_be_held_back(phrase_model, options):
    assert PostEditor.load(phrase_model, **options).edit([MT])[0].text == MT


def test_every_line_comes_back_with_only_its_edits(phrase_model, postedit, tmp_path):
    odd = ["", "  ", "KEEP DEL <unk> EOS", "a\u2028b\x0cc", "x " * 5000]
    (tmp_path / "odd").write_bytes(("\ufeff" + "\r\n".join([MT, *odd, MT])).encode())
    result = postedit(
        "apply", phrase_model, "--mt", "odd", "--output", "out", "--edits", "edits", cwd=tmp_path
    )
    assert (tmp_path / "out").read_bytes() == ("\ufeff" + "\r\n".join([FIXED, *odd, FIXED])).encode()
    assert "Changed 2 of 7 segments. Left alone: 1 too long" in result.stderr
    records = [json.loads(line) for line in (tmp_path / "edits").read_text().splitlines()]
    assert [record["segment"] for record in records] == [1, 7]
    assert MT[records[0]["start"] : records[0]["end"]] == records[0]["old"] == "Akte"
    assert (records[0]["new"], records[0]["stage"]) == ("Datei", "phrase") and 0 < records[0][
        "confidence"
    ] <= 1


def test_the_mt_can_come_from_a_command(phrase_model, postedit):
    result = postedit(
        "apply", phrase_model, "--src", "-", "--mt-command", f"sed 's/.*/{MT}/'", input="Delete it.\n"
    )
    assert result.stdout == f"{FIXED}\n"


def test_a_closed_pipe_is_quiet(phrase_model, mt):
    reader, writer = os.pipe()
    os.close(reader)
    command = [Path(sys.executable).with_name("postedit"), "apply", phrase_model, "--mt", mt]
    assert subprocess.run(command, stdout=writer, stderr=subprocess.PIPE).stderr == b""
    os.close(writer)


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        (["--output", "new.mt"], "also an input"),
        (["--edits", "new.mt"], "also an input"),
        (["--output", "moved/model.json"], "also an input"),
        (["--output", "/dev/full"], "No space left"),
        (["--encoding", "klingon"], "no encoding called"),
        (["--mode", "quick"], "best or fast"),
        (["--src", "absent"], "absent"),
    ],
)
def test_mistakes_lose_nothing(moved, postedit, mt, options, cause):
    result = postedit("apply", "moved", "--mt", "new.mt", *options, cwd=mt.parent, check=False)
    assert result.returncode == 1 and cause in result.stderr.splitlines()[-1]
    assert mt.read_text() == f"{FIXED}\n{MT}\n"


def test_a_full_disk_for_the_edits_leaves_the_output(phrase_model, postedit, mt):
    (mt.parent / "out").write_text("earlier")
    options = "--mt", mt, "--output", "out", "--edits", "/dev/full"
    result = postedit("apply", phrase_model, *options, cwd=mt.parent, check=False)
    assert "Cannot write /dev/full: No space" in result.stderr
    assert (result.returncode, (mt.parent / "out").read_text()) == (1, "earlier")


@pytest.mark.parametrize(
    ("rest", "said", "log"),
    [
        ("--output /dev/stdout >> log", "Changed 1", f"earlier\n{FIXED}\n{FIXED}\n"),
        ("--output log >&-", "Changed 1", f"{FIXED}\n{FIXED}\n"),
        (">> new.mt", "also an input", "earlier\n"),
        (">&-", "Standard output is closed", "earlier\n"),
    ],
)
def test_redirections_lose_nothing(phrase_model, mt, rest, said, log):
    (mt.parent / "log").write_text("earlier\n")
    program = Path(sys.executable).with_name("postedit")
    command = ["sh", "-c", f'"$0" apply "$1" --mt new.mt {rest}', program, phrase_model]
    result = subprocess.run(command, cwd=mt.parent, stderr=subprocess.PIPE, text=True)
    assert said in result.stderr.splitlines()[-1] and result.returncode == ("Changed" not in said)
    assert ((mt.parent / "log").read_text(), mt.read_text()) == (log, f"{FIXED}\n{MT}\n")


def test_a_latin_1_folder_works_or_is_named(phrase_model, postedit, luigi_command, mt):
    folder = mt.parent / os.fsdecode(b"Gr\xf6\xdfe")
    folder.mkdir()
    options = "--mt", shutil.copy(mt, folder), "--output", folder / "out"
    postedit("apply", phrase_model, *options)
    assert (folder / "out").read_text() == f"{FIXED}\n{FIXED}\n"
    result = luigi_command("PostEdit", "--model", phrase_model, *options, cwd=folder, check=False)
    assert result.returncode and "not UTF-8" in result.stderr


def test_all_and_encoding_reach_the_readers(phrase_model, postedit, luigi_command, tmp_path):
    catalogue = 'msgid "You can delete the file at any time."\nmsgstr "{}"\n'
    (tmp_path / "de.po").write_text(catalogue.format(MT), "cp1252")
    (tmp_path / "terms.csv").write_text("en;de\nsize;Größe\nrecord;Akte\n", "cp1252")
    options = "--mt", "de.po", "--output", "out.po", "--encoding", "cp1252", "--all"
    luigi_command("PostEdit", "--model", phrase_model, *options, cwd=tmp_path)
    assert (tmp_path / "out.po").read_text("cp1252") == catalogue.format(FIXED)
    result = postedit("apply", phrase_model, *options, "--protected-terms", "terms.csv", cwd=tmp_path)
    assert result.stderr == "Changed 0 of 1 segments.\n"


def test_any_damage_to_a_model_is_a_clear_error(moved):
    for path in [moved / "model.json", *filter(Path.is_file, moved.glob("weights-*/**/*"))]:
        whole = path.read_bytes()
        path.write_bytes(whole[: len(whole) // 2] + b"?")
        with pytest.raises(UserError, match="damaged"):
            PostEditor.load(moved)
        path.write_bytes(whole)
    (moved / "model.json").write_text(
        json.dumps(json.loads((moved / "model.json").read_text()) | {"format_version": 99})
    )
    with pytest.raises(UserError, match="format version 99"):
        PostEditor.load(moved)


def test_the_luigi_task_follows_its_input(phrase_model, luigi_command, mt, tmp_path):
    def post_edit():
        options = "--model", phrase_model, "--mt", mt, "--output", "new.ape"
        return luigi_command("PostEdit", *options, cwd=tmp_path).stdout, (tmp_path / "new.ape").read_text()

    assert post_edit()[1] == f"{FIXED}\n{FIXED}\n"
    assert "Nothing to do" in post_edit()[0]
    mt.write_text(f"{MT}\n")
    assert post_edit()[1] == f"{FIXED}\n"


def test_help_imports_nothing_heavy(postedit):
    result = postedit("--help", env=os.environ | {"PYTHONPROFILEIMPORTTIME": "1"})
    assert "apply" in result.stdout
    assert not {"numpy", "luigi", "torch"} & set(result.stderr.split())
