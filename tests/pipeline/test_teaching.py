import json
import os
import shutil
import signal
import sqlite3
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from pathlib import Path

import pytest

from apecore.editing.rewrite import splice
from apecore.errors import UserError
from apecore.text.limits import Limits
from pipeline import PostEditor

SRC, MT, PE = "Save 3 files in %s.", "Rette 3 Akten in %s.", "Speichern Sie 3 Dateien in %s."
LANGUAGES = ("--source-lang", "en", "--target-lang", "de")


@pytest.fixture
def editor(tmp_path):
    return PostEditor.create(tmp_path / "model", source_lang="en", target_lang="de")


def text(editor, mt=MT, src=SRC, **options):
    return editor.edit([mt], src and [src], **options)[0].text


def jsonl(path, *triples):
    path.write_text(
        "".join(json.dumps(dict(zip(("src", "mt", "pe"), each, strict=True))) + "\n" for each in triples)
    )
    return path


def numbered(name, count):
    """Triples that share no source, however their numbers are masked."""
    words = [f"{name}{'abcdefghij'[index // 10]}{'abcdefghij'[index % 10]}" for index in range(count)]
    return {
        side: [f"{start} {word}" for word in words]
        for side, start in (("src", "Open"), ("mt", "Offen"), ("pe", "Öffne"))
    }


def test_a_post_edit_comes_back_as_written_until_it_is_forgotten(editor, tmp_path):
    assert editor.why_unchanged
    other = PostEditor.load(tmp_path / "model")
    assert editor.learn(mt=[MT], pe=[PE], src=[SRC]) == (1, {})
    [result] = other.edit(["Sichere 3 Akten in %s."], [SRC])
    assert result.text == PE == splice("Sichere 3 Akten in %s.", result.edits)
    assert {edit.stage for edit in result.edits} == {"memory"} and not other.why_unchanged
    assert (
        text(other, "Rette 12 Akten in {0}.", "Save 12 files in {0}.") == "Speichern Sie 12 Dateien in {0}."
    )
    assert text(other, src=None) == PE
    assert editor.forget(mt=[MT, MT], pe=[PE, "Anders."], src=[SRC, SRC]) == (1, 1)
    assert text(other) == MT
    assert b"Dateien" not in (tmp_path / "model" / "memory.sqlite").read_bytes()


def test_context_decides_between_post_edits_and_then_the_latest(editor):
    editor.learn(
        ["Offen"] * 2 + ["Auf"], ["Geöffnet", "Öffnen", "Aufmachen"], ["Open"] * 3, ids=["state", "verb", 3]
    )
    assert text(editor, "Offen", "Open", ids=["state"]) == "Geöffnet"
    assert text(editor, "Offen", "Open") == "Öffnen"
    assert text(editor, "Öffne", "Open") == "Aufmachen"
    editor.learn(["Offen"], ["Geöffnet"], ["Open"])
    assert text(editor, "Offen", "Open") == "Geöffnet"


def test_only_the_files_limits_bind_a_post_edit(editor, tmp_path):
    editor.learn([MT], [PE], [SRC])
    assert text(PostEditor.load(tmp_path / "model", protected_terms=["Akten"], min_confidence=1)) == PE
    assert len(text(editor, limits=[Limits(characters=len(MT))])) <= len(MT)


def test_faulty_post_edits_are_counted_and_not_learnt(editor):
    src, mt = (
        "Choose a folder for the exported pictures.",
        "Wählen Sie einen Ordner für die exportierten Bilder.",
    )
    done = editor.learn(
        [MT, mt, MT],
        ["Speichern Sie 3 Dateien.", "Morgen regnet es im ganzen Land stark.", " "],
        [SRC, src, SRC],
    )
    assert done == (0, {"with broken placeholders": 1, "unrelated to the source": 1, "empty": 1})
    assert (text(editor), text(editor, mt, src)) == (MT, mt)
    with pytest.raises(UserError, match="but pe has 0"):
        editor.learn([MT], [])


def test_the_commands_start_a_model_teach_it_and_make_it_forget(postedit, tmp_path):
    model, week = (
        tmp_path / "model",
        jsonl(tmp_path / "week.jsonl", (SRC, MT, PE), ("Hi %s", "Hi %s", "Hallo")),
    )
    assert "--target-lang" in postedit("learn", model, "--train", week, check=False).stderr
    said = postedit("learn", model, "--train", week, *LANGUAGES).stdout
    assert said == "Learnt 1 of 2 post-edits. Not learnt: 1 with broken placeholders.\n"
    assert text(PostEditor.load(model)) == PE
    assert (
        "is de, not fr"
        in postedit("learn", model, "--train", week, "--target-lang", "fr", check=False).stderr
    )
    assert "Forgot 1 of 2" in postedit("forget", model, "--train", week).stdout
    assert text(PostEditor.load(model)) == MT


def test_what_was_acknowledged_survives_a_kill(editor, tmp_path):
    script = """
import itertools, sys
from pipeline import PostEditor
editor = PostEditor.load(sys.argv[1])
for size in itertools.count(1):
    editor.learn([f"Offen {'a' * size}"], [f"Öffne {'a' * size}"])
    print(size, flush=True)
"""
    with subprocess.Popen(
        [sys.executable, "-c", script, tmp_path / "model"], stdout=subprocess.PIPE
    ) as child:
        sizes = [int(child.stdout.readline()) for _ in range(20)]
        child.send_signal(signal.SIGKILL)
        sizes += map(int, child.stdout)
    results = editor.edit([f"Offen {'a' * size}" for size in sizes])
    assert [result.text for result in results] == [f"Öffne {'a' * size}" for size in sizes]


def test_threads_and_forks_learn_at_the_same_time(editor):
    def teach(name):
        lesson = numbered(name, 10)
        for src, mt, pe in zip(*lesson.values(), strict=True):
            editor.learn([mt], [pe], [src])
            assert text(editor, mt, src) == pe

    teach("first")
    with ThreadPoolExecutor(3) as pool:
        waiting = pool.map(teach, "xyz")
        if not (child := os.fork()):
            try:
                teach("child")
            finally:
                os._exit(0)
        list(waiting)
    os.waitpid(child, 0)
    for name in ("x", "y", "z", "child"):
        lesson = numbered(name, 10)
        assert [(r.text, r.edits[0].confidence) for r in editor.edit(lesson["mt"], lesson["src"])] == [
            (pe, 1) for pe in lesson["pe"]
        ]


def test_the_store_is_no_more_readable_than_the_weights(editor, tmp_path):
    [weights] = (tmp_path / "model").glob("weights-*")
    weights.chmod(0o750)
    editor.learn([MT], [PE], [SRC])
    store = tmp_path / "model" / "memory.sqlite"
    assert store.stat().st_mode & 0o007 == 0
    (weights / "spacing.json").chmod(0o600)
    editor.learn(["Offen"], ["Öffnen"])
    assert store.stat().st_mode & 0o777 == 0o600


def test_applying_writes_nothing(editor, tmp_path):
    editor.learn([MT], [PE], [SRC])
    paths = [tmp_path / "model", *(tmp_path / "model").rglob("*")]
    before = [path.stat().st_mtime_ns for path in paths]
    assert text(PostEditor.load(tmp_path / "model")) == PE
    assert [path.stat().st_mtime_ns for path in paths] == before


@pytest.mark.parametrize(
    "damage", [lambda data: b"", lambda data: data[:6000], lambda data: b"x" * len(data)]
)
def test_a_damaged_store_is_an_error_and_is_left_as_it_is(editor, tmp_path, damage):
    editor.learn([MT], [PE], [SRC])
    store = tmp_path / "model" / "memory.sqlite"
    store.write_bytes(damaged := damage(store.read_bytes()))
    for use in (lambda: text(editor), lambda: editor.learn(["Offen"], ["Öffnen"])):
        with pytest.raises(UserError, match=r"memory\.sqlite is damaged"):
            use()
    assert store.read_bytes() == damaged


def test_a_locked_store_is_an_error(editor, tmp_path, monkeypatch):
    monkeypatch.setattr("apecore.memory.database.WAIT_SECONDS", 0.05)
    editor.learn([MT], [PE], [SRC])
    with closing(sqlite3.connect(tmp_path / "model" / "memory.sqlite")) as other:
        other.execute("BEGIN EXCLUSIVE")
        with pytest.raises(UserError, match="is locked"):
            editor.learn(["Offen"], ["Öffnen"])
    assert text(editor) == PE


def test_a_cached_apply_runs_again_after_learning(editor, luigi_command, tmp_path):
    (tmp_path / "job.mt").write_text(MT + "\n")
    for expected in (MT, PE):
        luigi_command("PostEdit", "--mt", "job.mt", "--output", "out", cwd=tmp_path)
        assert (tmp_path / "out").read_text() == expected + "\n"
        editor.learn([MT], [PE], [SRC])


def test_retraining_replaces_the_seed_and_keeps_what_was_taught_and_forgotten(
    corpus, luigi_command, tmp_path
):
    shutil.copytree(corpus, tmp_path, dirs_exist_ok=True)
    kept, dropped, wrong = (
        ("Open " + word, "Offen " + word, "Öffne " + word) for word in ("it", "all", "me")
    )

    def train(*triples):
        jsonl(tmp_path / "more.jsonl", *triples)
        options = ["--train", "train,more.jsonl", "--dev", "dev", *LANGUAGES, "--stages", "memory"]
        luigi_command("TrainChainedAPE", *options, cwd=tmp_path)
        return PostEditor.load(tmp_path / "model")

    def recalled(editor):
        return [text(editor, "Nichts", src) == pe for src, _, pe in (kept, dropped, wrong)]

    first = train(kept, dropped, wrong)
    assert recalled(first) == [True, True, True]
    first.learn([MT], [PE], [SRC])
    assert first.forget([wrong[1]], [wrong[2]], [wrong[0]]) == (1, 0)
    second = train(kept, wrong)
    assert recalled(second) == [True, False, False] and text(second) == PE
    assert recalled(first) == [True, True, False]  # It keeps the seed that it was loaded with.


def test_replay_predicts_only_from_earlier_segments_or_jobs(postedit, tmp_path):
    rows = [{"job": job, "src": SRC, "mt": MT, "pe": PE} for job in "aabb"]
    (tmp_path / "past.jsonl").write_text("\n".join(map(json.dumps, rows)))
    replay = ("replay", "--train", tmp_path / "past.jsonl", *LANGUAGES)
    assert "would have removed 75.0% of the MT's errors" in postedit(*replay).stdout
    savings = json.loads(postedit(*replay, "--by", "job", "--json").stdout)
    assert [point["removed"] for point in savings["curve"]] == [0, 0, 100, 100] and savings["removed"] == 50


def test_a_neural_model_of_format_1_learns_without_torch_or_luigi(tmp_path):
    model = shutil.copytree(Path(__file__).with_name("saved") / "format-1/editor", tmp_path / "model")
    script = (
        "import sys; from pipeline.cli import main; main(); assert not {'torch', 'luigi'} & set(sys.modules)"
    )
    week = jsonl(tmp_path / "week.jsonl", (SRC, MT, PE))
    subprocess.run([sys.executable, "-c", script, "learn", model, "--train", week], check=True)
    assert text(PostEditor.load(model)) == PE
