import os
import subprocess
import sys
from pathlib import Path

import pytest

import apecore

FILES = {
    "limits.py": "STEP = 1\n",
    "inner.py": "from apecore.kernels import search_kernel\nfrom toy import limits\n"
    "@search_kernel\ndef step(x):\n    return x + limits.STEP\n",
    "outer.py": "from apecore.kernels import kernel\nfrom toy.inner import step\n"
    "@kernel\ndef twice(x):\n    return step(step(x))\n",
}
SCRIPT = """
import logging, os, sys
from toy.outer import step, twice
if sys.argv[1:]:
    logging.basicConfig(stream=sys.stdout, level=logging.INFO, format="%(message)s")
before = dict(os.environ)
print(twice(0), sum(twice.stats.cache_hits.values()))
assert os.environ == before and 2 * step(0) == twice(0)
"""


@pytest.fixture
def run(tmp_path):
    """`run()` calls a kernel in a new process. It prints any log, the result and the number of cache hits."""
    (tmp_path / "toy").mkdir()
    for name, text in {"__init__.py": "", **FILES}.items():
        (tmp_path / "toy" / name).write_text(text)

    def run(home=tmp_path, log=False):
        inherited = {k: v for k, v in os.environ.items() if k not in ("NUMBA_CACHE_DIR", "XDG_CACHE_HOME")}
        environment = inherited | {"HOME": str(home), "PYTHONPATH": str(Path(apecore.__file__).parents[1])}
        command = [sys.executable, "-B", "-c", SCRIPT, *["log"] * log]
        return subprocess.check_output(
            command, cwd=tmp_path, env=environment, text=True, stderr=subprocess.STDOUT
        ).splitlines()

    return run


def test_the_cache_serves_until_an_imported_file_changes_and_only_compiling_is_logged(run, tmp_path):
    note, result = run(log=True)
    assert note.startswith("Compiling kernels") and "Later runs reuse" in note and result == "2 0"
    assert run(log=True) == ["2 1"]
    (tmp_path / "toy/limits.py").write_text("STEP = 5\n")
    assert run() == ["10 0"]


def test_a_kernel_runs_where_no_cache_can_be_written(run, tmp_path):
    # Not even root can make a folder where a file is.
    blocked = tmp_path / "toy/__pycache__"
    blocked.touch()
    note, result = run(home=blocked, log=True)
    assert "set NUMBA_CACHE_DIR" in note and result == "2 0"
    assert not list(tmp_path.rglob("*.nbi"))
