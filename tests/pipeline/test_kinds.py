"""The plug-in of docs/plugins.md, as it is written there, with a script in place of the LLM."""

import json
import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from apecore.errors import UserError
from pipeline.kinds import locate

PAGE = (Path(__file__).parents[2] / "docs/plugins.md").read_text()
# It knows each post-edit, and spoils the placeholder of any other segment.
ENGINE = f"""#!{sys.executable}
import glob, json, sys
pairs = (zip(open(name), open(name[:-3] + "pe")) for name in glob.glob("data/*.src"))
answers = {{src.strip(): pe.strip() for each in pairs for src, pe in each}}
for question in map(json.loads, sys.stdin):
    assert question["prompt"] == "Fix the terms."
    print(answers.get(question["src"], "Öffnen Sie die Datei jetzt für %d."))
"""


def block(language):
    return re.search(rf"^```{language}\n(.*?)^```", PAGE, re.MULTILINE | re.DOTALL)[1]


def test_another_package_adds_a_corrector(corpus, tmp_path):
    shutil.copytree(corpus, tmp_path / "data")
    (tmp_path / "new.src").write_text("Open the file for %s now.\n")
    (tmp_path / "new.mt").write_text("Öffnen Sie die Akte jetzt für %s.\n")
    site, info = tmp_path / "site", tmp_path / "site/ape_llm-1.0.dist-info"
    info.mkdir(parents=True)
    (info / "METADATA").write_text("Name: ape-llm\nVersion: 1.0\n")
    (info / "entry_points.txt").write_text(block("ini").replace("project.entry-points.", "").replace('"', ""))
    (site / "ape_llm.py").write_text(block("py"))
    (site / "my-llm").write_text(ENGINE)
    (site / "my-llm").chmod(0o755)
    env = os.environ | {
        "PATH": os.pathsep.join([str(site), str(Path(sys.executable).parent), os.environ["PATH"]]),
        "PYTHONPATH": os.pathsep.join([str(site), os.environ.get("PYTHONPATH", "")]),
    }

    def run(commands):
        result = subprocess.run(
            ["sh", "-ec", commands], cwd=tmp_path, env=env, capture_output=True, text=True
        )
        assert result.returncode == 0, result.stderr
        return result.stderr

    run(block("bash"))
    scores = json.loads((tmp_path / "model/scores.json").read_text())
    systems = scores["test"]["systems"]
    assert scores["shipped"] == "llm" and scores["gates"]["llm"]["passed"]
    assert systems["llm"]["ter"] < systems["phrase"]["ter"]
    assert "<th>llm</th>" in (tmp_path / "model/report.html").read_text()
    assert list(tmp_path.glob("model/weights-*/calibration-llm-best.json"))
    assert (tmp_path / "new.ape").read_text() == "Öffnen Sie die Datei jetzt für %s.\n"

    (site / "my-llm").write_text(ENGINE + "# Another version.\n")
    log = run(block("bash").split("postedit")[0])
    assert "calibrate llm: running again: kind changed" in log and "phrase-table" not in log


def test_an_unknown_stage_is_named():
    with pytest.raises(UserError, match=r"offers the stage 'nueral'.*phrase, neural"):
        locate("nueral")
