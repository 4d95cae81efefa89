"""Real clients, with Apertium as the engine."""

import json
import os
import shutil
import subprocess
import sys
from importlib.util import find_spec
from pathlib import Path
from urllib.error import HTTPError

import pytest
from libretranslatepy import LibreTranslateAPI

APERTIUM = "sed 's/$/\\n/' | apertium -u eng-spa | awk 'NR%2'"
WEBLATE_PYTHON = os.environ.get("APE_WEBLATE_PYTHON") or (find_spec("weblate") and sys.executable)
pytestmark = pytest.mark.skipif(not shutil.which("apertium"), reason="needs apertium and apertium-eng-spa")


@pytest.fixture
def spanish(start, postedit, tmp_path):
    (tmp_path / "es.csv").write_text("src,mt,pe\nThe dog,El perro,El can\n")
    postedit(
        "learn", "model", "--train", "es.csv", "--source-lang", "en", "--target-lang", "es", cwd=tmp_path
    )
    server = start(tmp_path / "model", "--mt-command", APERTIUM, APE_API_KEY="key")
    suggestion = {"q": "Open the file", "s": "Abra el archivo", "source": "en", "target": "es"}
    assert server.ask("/suggest", suggestion | {"api_key": "key"})[0] == 200
    return server


def test_libretranslatepy(spanish):
    client = LibreTranslateAPI(spanish.url, "key")
    assert [language["code"] for language in client.languages()] == ["en", "es"]
    assert client.translate("Open the file", "en", "es") == "Abra el archivo"
    assert client.translate("The red house", "en", "es") == "La casa roja"
    with pytest.raises(HTTPError, match="403"):
        LibreTranslateAPI(spanish.url).translate("The red house")
    german = {"source": "en", "target": "de", "api_key": "key"}
    assert [spanish.ask("/translate", {"q": [word], **german})[0] for word in ("test", "dog")] == [200, 400]


@pytest.mark.skipif(not WEBLATE_PYTHON, reason="needs Weblate, or APE_WEBLATE_PYTHON to name its Python")
def test_weblate(spanish, tmp_path):
    client = [WEBLATE_PYTHON, Path(__file__).with_name("weblate_client.py"), spanish.url, "key"]
    output = subprocess.check_output([*client, "Open the file", "The red house"], cwd=tmp_path, timeout=120)
    assert json.loads(output) == {"es": ["Abra el archivo", "La casa roja"], "de": None}
