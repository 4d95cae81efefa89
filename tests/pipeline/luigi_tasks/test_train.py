"""The real `luigi --module pipeline TrainChainedAPE`."""

import json
import os
import re
import resource
import shutil
import signal
import subprocess
import sys
from itertools import count

import pytest

from apecore.storage.files import folder_digests
from apecore.storage.lines import read_lines, write_lines
from neural.translator.choice import T5_SMALL
from pipeline import PostEditor

ANIMALS = ("Hund", "Katze", "Maus", "Igel")
TINY_TRANSLATOR = "neural.translator_budget=0.002,neural.translator_width=1"
TINY_NEURAL = (
    "neural.members=1,neural.size=32,neural.epochs=2,neural.evaluations=1,neural.width=4,neural.fast_width=2"
)


@pytest.fixture
def data(corpus, tmp_path):
    return shutil.copytree(corpus, tmp_path / "data")


@pytest.fixture
def train(training_options, luigi_command, data, tmp_path):
    def run(*args, **options):
        return luigi_command(*training_options(data), "--stages", "phrase", *args, cwd=tmp_path, **options)

    return run


@pytest.fixture
def earlier(phrase_run, tmp_path):
    """A finished run in this test's folder, and the digests of its model."""
    shutil.copytree(phrase_run[0], tmp_path, dirs_exist_ok=True)
    return folder_digests(tmp_path / "model")


def stages_run(result):
    return re.findall(r"^(.+?): (?:running|resuming)", result.stderr, re.MULTILINE)


def scores(folder):
    return json.loads((folder / "model/scores.json").read_text())


def test_training_fixes_errors_and_says_what_to_do_next(phrase_run):
    folder, result = phrase_run
    systems = scores(folder)["test"]["systems"]
    assert systems["shipped"]["ter"] == systems["phrase"]["ter"] < systems["mt"]["ter"] / 2
    assert f"{systems['mt']['ter']:.2f}" in result.stdout
    assert "postedit apply model" in result.stdout.splitlines()[-1]
    assert (folder / "model/report.html").is_file()


def test_a_second_run_does_nothing(train, earlier, tmp_path):
    written = (tmp_path / "model/model.json").stat().st_mtime_ns
    result = train(env=os.environ | {"PYTHONPROFILEIMPORTTIME": "1"})
    assert stages_run(result) == [] and "Nothing to do" in result.stdout
    assert not re.search(r"\| +(numpy|torch|numba|sacremoses)$", result.stderr, re.MULTILINE)
    assert (tmp_path / "model/model.json").stat().st_mtime_ns == written


def test_changing_test_retrains_nothing_and_decides_nothing(train, earlier, data, tmp_path):
    (data / "test.pe").write_text((data / "test.pe").read_text().replace("Sie", "Ihr", 1))
    assert set(stages_run(train())) == {
        "read test",
        "held-out",
        "filter",
        "decode phrase test",
        "evaluate",
        "report",
    }
    assert folder_digests(tmp_path / "model")["model.json"] == earlier["model.json"]


def test_a_test_set_without_a_source_decides_nothing(train, earlier, data, tmp_path):
    (data / "test.src").unlink()
    assert "tokenise" not in stages_run(train())
    assert folder_digests(tmp_path / "model")["model.json"] == earlier["model.json"]


@pytest.mark.parametrize(("name", "start"), [("train.pe", 200), ("train.src", 0), ("dev.mt", 0)])
def test_files_that_are_out_of_step_replace_no_model(train, earlier, data, tmp_path, name, start):
    lines = list(read_lines(data / name))
    write_lines(data / name, [*lines[:start], *lines[start + 1 :], lines[start]])
    result = train(check=False)
    assert result.returncode == 1 and "tokenise" not in stages_run(result)
    assert re.search(f"{name}.*out of step.*number {start + 1} on", result.stderr.splitlines()[-1])
    assert folder_digests(tmp_path / "model") == earlier


def test_a_dev_set_that_only_the_gate_finds_unrelated_replaces_no_model(train, earlier, data, tmp_path):
    write_lines(data / "dev.pe", ["ja"] * 100)
    result = train("--set", "filters.check_alignment=off", check=False)
    assert result.returncode == 1 and "earlier model in model is kept" in result.stderr.splitlines()[-1]
    assert folder_digests(tmp_path / "model") == earlier


def test_a_harmful_system_does_not_ship_unless_the_gate_is_off(train, earlier, data, tmp_path):
    mt, pe = (list(read_lines(data / f"dev.{side}")) for side in ("mt", "pe"))
    pe[1::2] = mt[1::2]  # In the half that the gate reads, the MT was right.
    (data / "dev.pe").write_text("\n".join(pe))
    (tmp_path / "model/notes.txt").write_text("mine")
    train()
    editor = PostEditor.load(tmp_path / "model")
    assert [result.text for result in editor.edit(mt)] == mt
    assert "nothing to fix" in editor.why_unchanged

    assert stages_run(train("--set", "gate=off")) == ["respace", "gate", "evaluate", "report"]
    assert any(result.edits for result in PostEditor.load(tmp_path / "model").edit(mt))
    assert (tmp_path / "model/notes.txt").read_text() == "mine"
    assert len(list(tmp_path.glob("model/weights-*"))) == 1


def test_a_new_model_is_compared_with_the_one_it_replaces(train, earlier, data, tmp_path):
    def overview():
        return json.loads((tmp_path / "model/overview.json").read_text())

    first, mt, pe = overview(), *(list(read_lines(data / f"test.{side}")) for side in ("mt", "pe"))
    assert first["replaced"] is None and first["data"]["test"]["triples"] == 50
    assert first["before"]["finished"] == sum(map(str.__eq__, mt, pe, strict=True)) / 50
    PostEditor.load(tmp_path / "model").learn(mt, pe)  # This must not count for the earlier model.
    assert "The model that it replaced has TER" in train("--stages", "memory").stdout
    replaced, digests = overview()["replaced"], folder_digests(tmp_path / "model")
    assert replaced["comparison"]["earlier"] == first["after"] and replaced["unseen"]
    assert "Worse" in (tmp_path / "model/report.html").read_text()

    assert "Nothing to do" in train("--stages", "memory").stdout
    shutil.rmtree(tmp_path / "work/report")
    train("--stages", "memory")
    assert folder_digests(tmp_path / "model") == digests

    write_lines(data / "test.pe", [*pe[:-1], "Anders ."])
    assert "may have trained on them" in train().stdout
    next(tmp_path.glob("model/weights-*/spacing.json")).unlink()
    train("--stages", "memory")
    assert overview()["replaced"]["obstacle"]


def test_a_damaged_cache_and_model_are_made_again(train, earlier, tmp_path):
    os.truncate(next(tmp_path.glob("work/tokenise/*/train.mt")), 100)
    os.truncate(tmp_path / "model/model.json", 10)
    next(tmp_path.glob("model/weights-*/spacing.json")).unlink()
    assert stages_run(train()) == ["tokenise"]
    assert folder_digests(tmp_path / "model") == earlier


def test_an_earlier_model_survives_a_run_that_cannot_write(train, earlier, data, tmp_path):
    def small_files_only():
        resource.setrlimit(resource.RLIMIT_FSIZE, (2000, 2000))

    (tmp_path / "model/report.html").write_text("stale")
    before = folder_digests(tmp_path / "model")
    for options, cause in [((), "Cannot write the model"), (("--tokenized",), "no space left")]:
        result = train(*options, check=False, preexec_fn=small_files_only)
        assert result.returncode == 1 and cause in result.stderr.splitlines()[-1]
        assert folder_digests(tmp_path / "model") == before


KILLED_AT_A_RENAME = """
import os, sys, luigi.cmdline
renames = iter(range(int(sys.argv.pop(1)), -1, -1))
sys.addaudithook(lambda event, _: event == "os.rename" and next(renames) == 0 and os.kill(os.getpid(), 9))
luigi.cmdline.luigi_run(sys.argv[1:])
"""


def test_kills_change_nothing_and_leave_no_litter(training_options, phrase_run, data, tmp_path):
    """Each attempt gets further than the last, and dies just before a file would have taken its name."""
    options = ["--module", "pipeline", *training_options(data), "--stages", "phrase"]
    for kills in count():
        command = [sys.executable, "-c", KILLED_AT_A_RENAME, str(2 * kills), *options]
        code = subprocess.run(command, cwd=tmp_path, capture_output=True).returncode
        if code != -signal.SIGKILL:
            break
    assert code == 0 and kills >= 8
    assert folder_digests(tmp_path / "model") == folder_digests(phrase_run[0] / "model")
    assert not [*tmp_path.glob("work/*/*.*"), *tmp_path.rglob(".unfinished*")]


def shorten(path):
    path.write_text("".join(path.read_text().splitlines(keepends=True)[:-1]))


@pytest.mark.parametrize(
    ("spoil", "options", "cause"),
    [
        (lambda data: shorten(data / "train.mt"), [], r"same number of lines.*train\.mt has 399"),
        (lambda data: shorten(data / "test.pe"), ["--workers", "2"], r"test\.pe has 49"),
        (lambda data: (data / "dev.pe").write_bytes(b"ok\n\xe4\n"), [], r"dev\.pe, line 2: not UTF-8"),
        (lambda data: (data / "train.pe").unlink(), [], r"Cannot find .*train\.pe"),
        (lambda data: [path.write_text("") for path in data.glob("train.*")], [], r"train\.pe\) is empty"),
        (None, ["--set", "filters.max_words=1"], r"filters leave .*train\.pe\) empty.*too long"),
        (None, ["--set", "gaet=off"], "Unknown setting 'gaet'.*Did you mean gate"),
        (None, ["--output", "data"], "holds files that are not a model"),
        (None, ["--output", "data/train.pe"], "also an input"),
        (None, ["--output", "data/train.pe/model"], "not a writable folder"),
        (None, ["--engine", "moses"], "moses-root"),
        (None, ["--target-lang", "German"], "language code"),
        (
            lambda data: (data / "dev.src").unlink(),
            ["--stages", "neural", "--recipe", "berard-chained"],
            r"needs the source.*dev\.pe",
        ),
    ],
)
def test_bad_input_stops_early_with_its_cause(train, data, tmp_path, spoil, options, cause):
    if spoil:
        spoil(data)
    result = train(*options, check=False)
    assert result.returncode == 1
    assert re.search(cause, result.stderr.splitlines()[-1])
    assert not (tmp_path / "model").exists() and not (tmp_path / "work/tokenise").exists()


def test_the_translator_is_pinned_and_held_by_the_model(train, hub, data, postedit, tmp_path):
    hub(T5_SMALL, "t5")
    options = ["--stages", "neural", "--set", f"gate=off,{TINY_NEURAL},{TINY_TRANSLATOR}"]
    assert "neural-translator" in stages_run(train(*options))
    assert stages_run(train(*options)) == []
    saved = json.loads((tmp_path / "model/model.json").read_text())
    assert saved["trained_with"]["recipe"]["neural"]["translator"] == T5_SMALL

    apply = ["apply", tmp_path / "model", "--mt", data / "test.mt", "--src", data / "test.src"]
    applied = postedit(*apply, env=os.environ | {"HF_HUB_CACHE": str(tmp_path / "empty")}).stdout
    assert len(applied.splitlines()) == len(list(read_lines(data / "test.mt")))
    assert len(list(tmp_path.glob("model/weights-*/neural/member-2/pretrained/model.safetensors"))) == 1


def test_both_stages_are_chained_and_each_mode_is_gated(train, earlier, data, postedit, tmp_path):
    result = train(
        "--stages", "both", "--recipe", "editors", "--set", f"gate=off,{TINY_NEURAL}", "--workers", 2
    )
    assert "later ones edit its output" in result.stderr
    assert set(scores(tmp_path)["gates"]) == {"phrase", "neural", "neural (fast)"}
    modes = json.loads((tmp_path / "model/model.json").read_text())["modes"]
    assert modes["fast"]["links"] == [
        {"stage": "phrase", "mode": "best"},
        {"stage": "neural", "mode": "fast"},
    ]

    apply = ["apply", tmp_path / "model", "--mt", data / "test.mt"]
    applied = postedit(*apply, "--src", data / "test.src").stdout.splitlines()
    [reported] = [
        path
        for path in tmp_path.glob("work/decode/*")
        if '"decode neural test"' in (path / "stage.json").read_text()
    ]
    assert applied == json.loads((reported / "texts.json").read_text())
    refused = postedit(*apply, check=False)
    assert (refused.returncode, refused.stdout) == (1, "") and "--src" in refused.stderr


def test_pooled_members_edit_the_mt_itself_where_phrases_gain_little(train, data, tmp_path):
    """The default's shape: both stages, unchained, and three members of which one is mirrored."""
    for split in ("train", "dev", "test"):
        # Only the source tells which word is missing, so phrases cannot learn it.
        rows = [(number * 7919 % 97 % 4, pe) for number, pe in enumerate(read_lines(data / f"{split}.pe"))]
        rows = [
            (
                ANIMALS[kind],
                " ".join(pe.split()[:5]) + f" {split}{chr(97 + index % 26)}{chr(97 + index // 26)}",
            )
            for index, (kind, pe) in enumerate(rows)
        ]
        write_lines(data / f"{split}.src", (f"{animal} !" for animal, _ in rows))
        write_lines(data / f"{split}.mt", (text for _, text in rows))
        write_lines(data / f"{split}.pe", (f"{text} {animal}" for animal, text in rows))
    tiny = "neural.size=32,neural.epochs=6,neural.evaluations=1,neural.width=4,neural.noise=0"
    result = train(
        "--stages",
        "both",
        "--recipe",
        "editors",
        "--set",
        f"{tiny},neural.learning_rate=0.01",
        "--threads",
        1,
    )
    assert "later ones edit the MT itself" in result.stderr and "phrase-fold" not in result.stderr
    assert json.loads((tmp_path / "model/model.json").read_text())["modes"]["best"]["links"] == [
        {"stage": "neural", "mode": "best"}
    ]
    assert len(list(tmp_path.glob("model/weights-*/neural/member-*"))) == 3
    systems = scores(tmp_path)["test"]["systems"]
    assert systems["shipped"]["ter"] == systems["neural"]["ter"] < systems["phrase"]["ter"] / 2


def test_a_task_made_in_python_contacts_no_scheduler(training_options, corpus, tmp_path):
    code = f"""
import sys, luigi
sys.addaudithook(lambda event, _: event in ("socket.connect", "socket.getaddrinfo") and sys.exit("network"))
from neural.translator.choice import T5_SMALL
from pipeline import TrainChainedAPE
task = TrainChainedAPE(train="{corpus}/train", target_lang="de", stages="phrase")
assert not luigi.configuration.get_config().has_section("retcode")
assert luigi.build([task], local_scheduler=True, log_level="ERROR")
"""
    subprocess.run([sys.executable, "-c", code], cwd=tmp_path, check=True)
    assert (tmp_path / "model/model.json").is_file()


def test_luigi_finds_the_tasks_whatever_the_arguments_of_the_process(tmp_path):
    code = "import luigi.cmdline; luigi.cmdline.luigi_run(['--module', 'pipeline', 'PostEdit', '--help'])"
    assert "--min-confidence" in subprocess.check_output(
        [sys.executable, "-c", code], cwd=tmp_path, text=True
    )
