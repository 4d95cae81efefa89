import os
import shutil
import subprocess
import sys
from pathlib import Path

from apecore.version import PIN


def test_changed_code_is_a_new_version_unless_it_is_pinned(tmp_path):
    shutil.copytree(
        Path(__file__).parents[2] / "apecore", tmp_path / "apecore", ignore=shutil.ignore_patterns("__py*")
    )

    def version(pin=""):
        command = [sys.executable, "-c", "import apecore.version as v; print(v.package_version(), end='')"]
        return subprocess.check_output(command, cwd=tmp_path, env=os.environ | {PIN: pin}, text=True)

    before = version()
    assert version() == before
    tokens = tmp_path / "apecore/text/tokens.py"
    tokens.write_text(tokens.read_text().replace("text.split()", "text.lower().split()"))
    assert version() != before
    assert version("mine") == "mine"
