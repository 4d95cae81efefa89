"""What holds for every task that users name: no data is lost to an empty option, and none leaks."""

import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from apecore.storage.files import folder_digests

SECRET = "hunter22"
# The real command, which also writes down each call to the scheduler and each file's mode before a rename.
WATCHED = """
import os, sys, luigi.cmdline, luigi.scheduler
os.umask(0o022)
add_task = luigi.scheduler.Scheduler.add_task
def told(self, *args, **fields):
    print("scheduler:", args, fields)
    return add_task(self, *args, **fields)
luigi.scheduler.Scheduler.add_task = told
def watch(event, args):
    if event == "os.rename":
        for path in [args[0], *(os.path.join(d, f) for d, _, files in os.walk(args[0]) for f in files)]:
            print("mode:", os.stat(path).st_mode & 0o077)
sys.addaudithook(watch)
luigi.cmdline.luigi_run(["--module", "pipeline", "--log-level", "DEBUG", *sys.argv[1:]])
"""


def watched(folder, *args, code=0):
    command = [sys.executable, "-c", WATCHED, *map(str, args)]
    result = subprocess.run(command, cwd=folder, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True)
    assert result.returncode == code, result.stdout[-3000:]
    return result.stdout


def written(folder):
    return [path for path in folder.rglob("*") if not path.is_relative_to(folder / "data")]


@pytest.fixture
def data(corpus, tmp_path):
    return shutil.copytree(corpus, tmp_path / "data")


@pytest.mark.parametrize(
    "args",
    [
        ["TrainChainedAPE", "--output", "mine", "--train", ""],
        ["TrainChainedAPE", "--train", "a", "--target-lang", "de", "--dev", " "],
        ["TrainChainedAPE", "--train", "a", "--target-lang", "de", "--output", ""],
        ["SelectMonolingual", "--output", "mine", "--monolingual", ""],
        ["BuildSyntheticCorpus", "--output", "mine", "--train", ""],
        ["PostEdit", "--mt", "a", "--output", "b", "--protected-terms", ""],
    ],
)
def test_an_empty_option_is_an_error(luigi_command, tmp_path, args):
    result = luigi_command(*args, cwd=tmp_path, check=False)
    assert result.returncode == 1 and f"{args[-2]} is empty" in result.stderr
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize("output", ["mine", "output/example"])
def test_the_example_replaces_no_real_model(luigi_command, phrase_model, tmp_path, output):
    model = shutil.copytree(phrase_model, tmp_path / output)
    result = luigi_command("TrainChainedAPE", "--output", output, cwd=tmp_path, check=False)
    assert result.returncode == 1 and "example must not replace" in result.stderr
    assert folder_digests(phrase_model).items() <= folder_digests(model).items()


def test_the_example_replaces_no_real_selection(luigi_command, tmp_path):
    (tmp_path / "mine").write_text("mine\n")
    result = luigi_command("SelectMonolingual", "--output", "mine", cwd=tmp_path, check=False)
    assert result.returncode == 1 and "example must not replace" in result.stderr
    assert (tmp_path / "mine").read_text() == "mine\n"


def test_a_private_corpus_and_the_command_of_its_engine_stay_private(training_options, data, tmp_path):
    (data / "train.pe").chmod(0o600)
    engine = f"KEY={SECRET} cat"
    (data / "train.mt").rename(data / "train.src")
    output = watched(tmp_path, *training_options(data), "--stages", "phrase", "--mt-command", engine)
    apply = ["PostEdit", "--src", data / "test.mt", "--output", "new.ape", "--mt-command"]
    output += watched(tmp_path, *apply, engine)
    output += watched(tmp_path, *apply, f"set -x; {engine}; exit 3", code=1)
    assert "scheduler:" in output and "exit status 3" in output and SECRET not in output
    assert {line for line in output.splitlines() if line.startswith("mode:")} == {"mode: 0"}
    assert not [path for path in written(tmp_path) if path.stat().st_mode & 0o077]
    assert not [
        path for path in filter(Path.is_file, written(tmp_path)) if SECRET.encode() in path.read_bytes()
    ]


def test_what_was_made_of_a_corpus_follows_when_it_becomes_private(
    training_options, phrase_run, data, tmp_path
):
    shutil.copytree(phrase_run[0], tmp_path, dirs_exist_ok=True)
    (data / "dev.mt").chmod(0o640)
    assert "Nothing to do" in watched(tmp_path, *training_options(data), "--stages", "phrase")
    files = [path for path in written(tmp_path) if path.is_file() and path.stat().st_size]
    assert {path.stat().st_mode & 0o777 for path in files} == {0o640}


@pytest.mark.parametrize("task", ["SelectMonolingual", "BuildSyntheticCorpus"])
def test_what_is_made_of_a_private_crawl_is_private(training_options, data, tmp_path, task):
    for path in data.glob("*.src"):  # So that no translator is trained.
        path.unlink()
    (data / "mono.txt").chmod(0o600)
    (data / "crawl.paths").write_text("mono.txt\n")
    for name in ("model", "model.pe"):
        (tmp_path / name).touch(0o644)
    sizes = ["--select", 50, *(["--size", 20] if task == "BuildSyntheticCorpus" else [])]
    watched(tmp_path, task, *training_options(data)[1:], "--monolingual", data / "crawl.paths", *sizes)
    assert not [path for path in written(tmp_path) if path.stat().st_size and path.stat().st_mode & 0o077]


def test_the_output_of_private_mt_is_private(postedit, phrase_model, data, tmp_path):
    (data / "test.mt").chmod(0o600)
    (tmp_path / "out").touch(0o644)
    postedit(
        "apply", phrase_model, "--mt", data / "test.mt", "--output", "out", "--edits", "new", cwd=tmp_path
    )
    assert [path.stat().st_mode & 0o777 for path in written(tmp_path)] == [0o600, 0o600]


@pytest.mark.parametrize("is_new", [True, False])
def test_a_model_that_learns_private_post_edits_is_private(postedit, phrase_model, data, tmp_path, is_new):
    (data / "test.pe").chmod(0o600)
    if not is_new:
        shutil.copytree(phrase_model, tmp_path / "model")
    postedit(
        "learn", "model", "--train", data / "test", "--source-lang", "en", "--target-lang", "de", cwd=tmp_path
    )
    assert {path.stat().st_mode & 0o777 for path in written(tmp_path) if path.is_file()} == {0o600}
