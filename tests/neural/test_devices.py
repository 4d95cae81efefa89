"""A model is a guest in its host program. A host is a fresh process, where no test has left a trace."""

import os
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest
import torch

from apecore.errors import UserError
from apecore.storage.lines import read_lines
from neural.devices import isolated
from neural.networks.editor import EditorNetwork
from pipeline import PostEditor

ROOT = Path(__file__).parents[2]
SAVED = ROOT / "tests/pipeline/saved/format-1"
MT, SRC, EXPECTED = (list(read_lines(SAVED / name)) for name in ("test.mt", "test.src", "editor-best.ape"))

HOST = f"""
def load(threads=2):
    from pipeline import PostEditor
    return PostEditor.load({str(SAVED / "editor")!r}, threads=threads, device="cpu")

def edits_rightly(editor):
    return [result.text for result in editor.edit({MT!r}, {SRC!r})] == {EXPECTED!r}
"""


def run_host(program):
    environment = {name: value for name, value in os.environ.items() if "OMP_" not in name}
    command = [sys.executable, "-c", HOST + program]
    done = subprocess.run(command, cwd=ROOT, env=environment, capture_output=True, text=True, timeout=200)
    assert (done.returncode, done.stdout) == (0, "done\n"), done.stderr


def test_the_hosts_state_is_left_alone():
    run_host("""
import os, sys, torch
from concurrent.futures import ThreadPoolExecutor

def state():
    in_new_thread = ThreadPoolExecutor(1).submit(torch.get_num_threads).result()
    return torch.get_rng_state().tolist(), torch.get_num_threads(), in_new_thread, dict(os.environ)

looked_up = []
sys.addaudithook(lambda event, arguments: event == "ctypes.dlsym" and looked_up.append(arguments[1]))
torch.set_num_threads(3)
before = state()
assert edits_rightly(load())
after = state()
assert after[0] == before[0], "the random state"
assert after[1:3] == (3, 3)
assert not set(after[3].items()) ^ set(before[3].items()), set(after[3].items()) ^ set(before[3].items())
assert "mallopt" not in looked_up
print("done")
""")


def test_a_used_model_works_after_a_fork():
    run_host("""
import os, signal
editor = load()
assert edits_rightly(editor)
if not os.fork():
    signal.alarm(60)
    os._exit(0 if edits_rightly(editor) else 1)
assert os.wait()[1] == 0
print("done")
""")


def test_a_thread_edits_after_the_main_one_has_ended():
    run_host("""
import threading
def late():
    threading.main_thread().join()
    assert edits_rightly(editor)
    print("done")
editor = load(threads=1)
threading.Thread(target=late).start()
""")


def test_threads_share_a_model():
    def edit(start):
        return [result.text for result in editor.edit(MT[start:], SRC[start:])]

    editor = PostEditor.load(SAVED / "editor", threads=2)
    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(edit, range(8))) == [EXPECTED[start:] for start in range(8)]


def test_each_model_runs_on_its_own_number_of_threads(monkeypatch):
    def encode(self, batch, original=EditorNetwork.encode):
        seen.append((torch.get_num_threads(), torch.is_autocast_enabled("cpu")))
        return original(self, batch)

    seen = []
    monkeypatch.setattr(EditorNetwork, "encode", encode)
    for editor in [PostEditor.load(SAVED / "editor", threads=threads) for threads in (2, 1)]:
        with torch.autocast("cpu"):
            editor.edit(MT[:1], SRC[:1])
    assert seen == [(2, False), (1, False)]


def test_an_error_reaches_the_caller():
    with pytest.raises(ZeroDivisionError):
        isolated(1, divmod, 1, 0)


def test_decoding_that_runs_out_of_memory_halves_its_batch(monkeypatch):
    def encode(self, batch, original=EditorNetwork.encode):
        if len(batch["mt"]) > room:
            raise torch.OutOfMemoryError
        return original(self, batch)

    monkeypatch.setattr(EditorNetwork, "encode", encode)
    room = 2
    assert [result.text for result in PostEditor.load(SAVED / "editor").edit(MT, SRC)] == EXPECTED
    room = 0
    with pytest.raises(UserError, match="even one segment"):
        PostEditor.load(SAVED / "editor").edit(MT, SRC)
