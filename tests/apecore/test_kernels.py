import os
import subprocess
import sys
from pathlib import Path

import pytest

import apecore

FILES = {
    "limits.py": "STEP = 1\n",
    "inner.py": "from apecore.kernels import kernel\nfrom toy import limits\n"
    "@kernel\ndef step(x):\n    return x + limits.STEP\n",
    "outer.py": "from apecore.kernels import kernel\nfrom toy.inner import step\n"
    "@kernel\ndef twice(x):\n    return step(step(x))\n",
}
SCRIPT = """
import os
from toy.outer import twice
before = dict(os.environ)
print(twice(0), sum(twice.stats.cache_hits.values()))
assert os.environ == before
"""


@pytest.fixture
def run(tmp_path):
    """`run(home)` calls a kernel in a new process, and gives its result and its number of cache hits."""
    (tmp_path / "toy").mkdir()
    for name, text in {"__init__.py": "", **FILES}.items():
        (tmp_path / "toy" / name).write_text(text)

    def run(home=tmp_path):
        inherited = {k: v for k, v in os.environ.items() if k not in ("NUMBA_CACHE_DIR", "XDG_CACHE_HOME")}
        environment = inherited | {"HOME": str(home), "PYTHONPATH": str(Path(apecore.__file__).parents[1])}
        return subprocess.check_output(
            [sys.executable, "-B", "-c", SCRIPT], cwd=tmp_path, env=environment, text=True
        ).split()

    return run


def test_the_cache_serves_until_an_imported_file_changes(run, tmp_path):
    assert [run(), run()] == [["2", "0"], ["2", "1"]]
    (tmp_path / "toy/limits.py").write_text("STEP = 5\n")
    assert run() == ["10", "0"]


def test_a_kernel_runs_where_no_cache_can_be_written(run, tmp_path):
    # Not even root can make a folder where a file is.
    blocked = tmp_path / "toy/__pycache__"
    blocked.touch()
    assert run(home=blocked) == ["2", "0"]
    assert not list(tmp_path.rglob("*.nbi"))
