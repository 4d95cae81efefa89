import json
import os
import re
import shutil
import subprocess
import sys
import time
from contextlib import ExitStack, closing
from http.client import HTTPConnection
from pathlib import Path

import pytest

# Gives the corpus's MT for its sources, and repeats any other line.
ENGINE = """
FILENAME == ARGV[1] { source[FNR] = $0; next }
FILENAME == ARGV[2] { mt[source[FNR]] = $0; next }
/FAIL/ { print $0 > "/dev/stderr"; exit 3 }
/HANG/ { system("sleep 60") }
/BLANK/ { print ""; next }
/LANGUAGE/ { print language; next }
{ print (($0 in mt) ? mt[$0] : $0) }
"""


class Server:
    """The real command, on a free port of loopback."""

    def __init__(self, stack, log, model, *options, **variables):
        command = [Path(sys.executable).with_name("postedit"), "serve", model, "--port", "0", *options]
        self.log = log
        with log.open("w") as file:
            process = subprocess.Popen(command, stdout=file, stderr=file, env=os.environ | variables)
        self.process = stack.enter_context(process)
        stack.callback(process.kill)
        deadline = time.monotonic() + 120
        while not (found := re.search(r"(http://127\.0\.0\.1:(\d+))\n", log.read_text())):
            assert process.poll() is None and time.monotonic() < deadline, log.read_text()
            time.sleep(0.05)
        self.url, self.port = found[1], int(found[2])

    def ask(self, path, body=None, **headers):
        """The status and the JSON of the reply. A dictionary is sent as JSON."""
        if isinstance(body, dict):
            body, headers = json.dumps(body), {"Content_Type": "application/json"} | headers
        headers = {name.replace("_", "-"): value for name, value in headers.items()}
        with closing(HTTPConnection("127.0.0.1", self.port, timeout=60)) as connection:
            connection.request("GET" if body is None else "POST", path, body, headers)
            response = connection.getresponse()
            return response.status, json.load(response)


@pytest.fixture(scope="session")
def engine(corpus, tmp_path_factory):
    program = tmp_path_factory.mktemp("engine") / "engine.awk"
    program.write_text(ENGINE)
    return f"awk -v language={{lang}} -f {program} {corpus}/test.src {corpus}/test.mt -"


@pytest.fixture
def start(tmp_path):
    """`start(model, *options, **environment)` gives a server of this test's own."""
    with ExitStack() as stack:
        yield lambda *args, **variables: Server(stack, tmp_path / "log", *args, **variables)


@pytest.fixture(scope="module")
def server(phrase_model, engine, postedit, tmp_path_factory):
    """It serves a folder: the trained `de`, and a `pt_BR` that has only learnt."""
    folder = tmp_path_factory.mktemp("served")
    shutil.copytree(phrase_model, folder / "models/de")
    (folder / "pt.jsonl").write_text('{"src": "Save it", "mt": "Guardar isso", "pe": "Salvar isso"}\n')
    languages = ["--source-lang", "en", "--target-lang", "pt_BR"]
    postedit("learn", "models/pt_BR", "--train", "pt.jsonl", *languages, cwd=folder)
    with ExitStack() as stack:
        yield Server(stack, folder / "log", folder / "models", "--mt-command", engine, APE_MT_TIMEOUT="3")
