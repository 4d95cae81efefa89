import os
import shutil
import subprocess
import sys
import tempfile
from functools import cache
from pathlib import Path

import pytest
from hypothesis import settings

from apecore.data.example import write_example

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=100, database=None)
settings.load_profile("seeded")

# No test downloads a model, or sees one that was downloaded. The hub's client reads these on import.
HUB = tempfile.TemporaryDirectory()
os.environ.update(HF_HUB_OFFLINE="1", HF_HUB_CACHE=HUB.name)


def pytest_collection_modifyitems(items):
    """The core's many short files go last, so that parallel workers finish together."""
    items.sort(key=lambda item: item.nodeid.startswith("tests/apecore/"))


@pytest.fixture(scope="session")
def shared():
    """The folder of reference data beside the checkout, which is not part of the repository."""
    folder = Path(__file__).resolve().parents[2] / "shared"
    if not folder.is_dir():
        pytest.skip("../shared is absent")
    return folder


@pytest.fixture(scope="session")
def corpus(tmp_path_factory):
    """A folder of raw en-de `{train,dev,test}.{src,mt,pe}` and `mono.txt`. Copy it before changing it."""
    folder = tmp_path_factory.mktemp("corpus")
    write_example(folder, {"train": 400, "dev": 100, "test": 50})
    return folder


@pytest.fixture(scope="session")
def tiny_translator(tmp_path_factory):
    """`tiny_translator(family)` is the folder of one with random weights."""
    words = [
        *(f"w{index}" for index in range(12)),
        "bad",
        "good",
        "extra",
        "it",
        "he",
        "she",
        "he-src",
        "she-src",
    ]

    @cache
    def folder(family):
        from tests.tiny_translators import write_translator

        return write_translator(family, [" ".join([*words, "and so"])] * 20, tmp_path_factory.mktemp(family))

    return folder


@pytest.fixture(scope="session")
def hub(tiny_translator):
    """`hub("name@commit", family)` puts a tiny translator where a download of that model would be."""

    def publish(pinned, family):
        name, commit = pinned.split("@")
        folder = Path(HUB.name, f"models--{name.replace('/', '--')}")
        shutil.copytree(tiny_translator(family), folder / "snapshots" / commit, dirs_exist_ok=True)
        (folder / "refs").mkdir(exist_ok=True)
        (folder / "refs/main").write_text(commit)

    return publish


@pytest.fixture
def make_job(corpus, tmp_path):
    """`make_job(**fields)`: a job on `corpus`, in a work directory of this test's own."""
    from pipeline.kinds import BUILT_IN, locate
    from pipeline.recipes import load_recipe
    from tasks.job import Job

    splits = {split: str(corpus / split) for split in ("train", "dev", "test")}
    defaults = {"work_dir": str(tmp_path / "work"), "source_lang": "en", "target_lang": "de", **splits}
    defaults |= {"kinds": tuple(map(locate, BUILT_IN)), "stages": ("phrase", "neural")}
    defaults |= {"recipe": load_recipe("editors")}
    return lambda **fields: Job(**defaults | fields)


@pytest.fixture
def build():
    """`build(*stages)` completes stages in this process, raises what they raise, and names those that ran."""
    from luigi.task_register import Register

    def forget(stage):
        for remembered in ("_complete", "_inputs", "key", "cleaned", "directory", "manifest"):
            vars(stage).pop(remembered, None)

    def complete(stage, ran):
        if not stage.complete():
            for upstream in stage.requires():
                complete(upstream, ran)
            for upstream in stage.upstream():
                complete(upstream, ran)
            if not stage.complete():
                list(stage.run())
                ran.append(stage.name)

    def run(*stages):
        # A real run is a new process, which remembers nothing of files that have changed since.
        for stage in (*stages, *Register._Register__instance_cache.values()):
            forget(stage)
        ran = []
        for stage in stages:
            complete(stage, ran)
        return ran

    return run


@pytest.fixture(scope="session")
def propose():
    """`propose(corrector, mt, src=None)` gives its edits to lists of words."""
    from apecore.editing.corrector import make_segments, proposals
    from apecore.text.tokens import Tokenizers

    def run(corrector, mt, src=None):
        sides = (side and list(map(" ".join, side)) for side in (mt, src))
        return proposals(corrector, make_segments(Tokenizers.of(None, None, tokenized=True), *sides))

    return run


def _command(program, *first):
    def run(*args, cwd=None, check=True, **options):
        command = [str(Path(sys.executable).with_name(program)), *first, *map(str, args)]
        result = subprocess.run(command, cwd=cwd, capture_output=True, encoding="utf-8", **options)
        assert not check or result.returncode == 0, result.stderr
        assert "Traceback" not in result.stderr, result.stderr
        return result

    return run


@pytest.fixture(scope="session")
def luigi_command():
    """`luigi_command("TrainChainedAPE", "--train", ..., cwd=tmp_path, check=True)` runs the real command."""
    return _command("luigi", "--module", "pipeline")


@pytest.fixture(scope="session")
def postedit():
    """`postedit("apply", model, ..., check=True)` runs the real command."""
    return _command("postedit")
