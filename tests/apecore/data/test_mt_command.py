import fcntl
import os
import shutil
import subprocess
import sys

import pytest

from apecore.data.mt_command import translate
from apecore.errors import UserError

APERTIUM = "sed 's/$/\\n/' | apertium -u eng-spa | awk 'NR%2'"


def test_blank_segments_and_line_breaks_keep_their_place():
    segments = ["a", "", " ", "b\r\n\nc\n", "d\u2028e"]
    assert translate("awk '{print NR $0}'", segments) == ["1a", "", " ", "2b\r\n\n3c\n", "4d\u20285e"]
    assert translate("false", ["", " "]) == ["", " "]


def test_text_never_meets_the_shell(tmp_path):
    segments = [f"$(touch {tmp_path}/a)", f"'; touch {tmp_path}/b #", "ü\x00"]
    assert translate("cat", segments) == segments
    assert not list(tmp_path.iterdir())


def test_output_as_windows_writes_it():
    assert translate(r"printf '\357\273\277a\r\nb'", ["x", "y"]) == ["a", "b"]


def test_more_text_than_a_pipe_holds():
    assert translate("tee /dev/stderr", ["word " * 20] * 5000) == ["word " * 20] * 5000


@pytest.mark.parametrize(
    ("command", "message"),
    [
        ("cat; echo no licence >&2; exit 3", "exit status 3. It said:\nno licence"),
        ("no-such-engine", "not found"),
        ("kill -9 $$", "killed by signal 9"),
        ("head -1", "wrote 1 for 2"),
        ("sed p", "wrote 4 for 2"),
        ("true", "wrote 0 for 2"),
        (r"printf 'a\n\377\n'", "not UTF-8"),
        ("head -c 2000000 /dev/zero; sleep 60", "far more than it was given"),
    ],
)
def test_a_faulty_engine_is_a_clear_error(command, message):
    with pytest.raises(UserError, match=message):
        translate(command, ["a", "b"])


@pytest.fixture
def fifo(tmp_path):
    """A pipe that reads as ended once every process that could write to it is gone."""
    os.mkfifo(tmp_path / "fifo")
    descriptor = os.open(tmp_path / "fifo", os.O_RDONLY | os.O_NONBLOCK)
    fcntl.fcntl(descriptor, fcntl.F_SETFL, os.O_RDONLY)
    with os.fdopen(descriptor) as reader:
        yield f"exec 3>{tmp_path}/fifo; (sleep 20; echo survived >&3) &", reader


def test_a_hanging_engine_is_stopped_with_its_children(fifo, monkeypatch):
    start_child, reader = fifo
    monkeypatch.setenv("APE_MT_TIMEOUT", "0.3")
    with pytest.raises(UserError, match=r"wrote nothing for .* APE_MT_TIMEOUT"):
        translate(f"{start_child} wait", ["a"])
    assert reader.read() == ""


def test_the_engine_dies_when_we_are_killed(fifo):
    start_child, reader = fifo
    code = "import sys; from apecore.data.mt_command import translate; translate(sys.argv[1], ['a'])"
    assert subprocess.run([sys.executable, "-c", code, f"{start_child} kill -9 $PPID; wait"]).returncode == -9
    assert reader.read() == ""


@pytest.mark.skipif(not shutil.which("apertium"), reason="needs apertium and apertium-eng-spa")
def test_apertium():
    translations = translate(APERTIUM, ["The red house", "", "The dog\nThe cat."])
    assert translations == ["La casa roja", "", "El perro\nEl gato."]


@pytest.mark.parametrize("command", ["sed 's/.*//'", "sed 's/.*/ /'", "sed '3,$s/.*//'"])
def test_blank_answers_are_an_error(command):
    with pytest.raises(UserError, match=r"left blank \d of 4 lines"):
        translate(command, ["a", "b", "c", "d"])


def test_an_odd_blank_answer_in_a_large_job_is_named(caplog):
    assert translate("sed 's/odd//'", ["odd", *["a"] * 200]) == ["", *["a"] * 200]
    assert "One is 'odd'" in caplog.text


@pytest.mark.parametrize(
    "words",
    ["KEY=hunter22", "--api-key hunter22", "-H 'Authorization: Bearer hunter22'", "ftp://me:hunter22@host"],
)
def test_an_error_repeats_no_secret_of_the_command(words):
    with pytest.raises(UserError, match="refused") as error:
        translate(f"echo refused {words} >&2; exit 1", ["a"])
    assert "hunter22" not in str(error.value)
