import pytest

from apecore.errors import UserError
from apecore.settings import Runtime
from moses_wrappers.external.moses import MosesEngine
from moses_wrappers.external.tools import ANYWHERE, IN_BIN, SCRIPTS, check_tools
from moses_wrappers.files import TRAIN_E, TRAIN_F
from moses_wrappers.settings import PhraseSettings


def install(root, name, script=""):
    path = root / SCRIPTS.get(name, "bin") / name
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(f"#!/bin/sh\n{script}\n")
    path.chmod(0o755)


@pytest.fixture
def root(tmp_path):
    """A Moses whose programs do nothing."""
    for name in (*SCRIPTS, *IN_BIN, *ANYWHERE):
        install(tmp_path / "moses", name)
    return tmp_path / "moses"


@pytest.fixture
def mock(root, tmp_path):
    for name in (TRAIN_F, TRAIN_E):
        (tmp_path / name).write_text("a\nb\n")
    (tmp_path / "scratch").mkdir()
    settings = PhraseSettings(lmplz_memory="77M", scratch=str(tmp_path / "scratch"))
    return MosesEngine(settings, Runtime(moses_root=str(root)), tmp_path / "logs")


def test_names_every_missing_tool_at_once(root):
    (root / "bin/symal").unlink()
    (root / "scripts/training/mert-moses.pl").chmod(0o644)
    with pytest.raises(UserError, match=r"scripts/training/mert-moses\.pl, bin/symal\.$"):
        check_tools(root)


@pytest.mark.parametrize(
    ("path", "cause"),
    [(None, "needs --moses-root"), ("/no/moses", "not a folder"), ("/my moses", "unquoted")],
)
def test_refuses_a_bad_root(path, cause):
    with pytest.raises(UserError, match=cause):
        check_tools(path)


@pytest.mark.parametrize(
    ("script", "cause"),
    [
        (
            "echo out of memory >&2; exit 3",
            r"(?s)fast_align failed with status 3.*fast_align\.log.*out of memory",
        ),
        ("", "fast_align wrote nothing"),
        ("echo; echo", "fast_align wrote nothing"),
        ("echo 0-0", "same number of lines"),
    ],
)
def test_a_tool_that_fails_or_only_seems_to_succeed_is_an_error(root, mock, tmp_path, script, cause):
    install(root, "fast_align", script)
    with pytest.raises(UserError, match=cause):
        mock.align(tmp_path, tmp_path)
    assert (tmp_path / "logs/fast_align.log").exists()
    assert not any((tmp_path / "scratch").iterdir())


def test_lmplz_is_given_its_memory_and_scratch_folder(root, mock, tmp_path):
    install(root, "lmplz", "echo model")
    mock.language_model(tmp_path, tmp_path)
    assert f"-S 77M -T {tmp_path}/scratch/" in (tmp_path / "logs/lmplz.log").read_text()


def test_a_decoder_that_loses_a_line_is_an_error(root, mock, tmp_path):
    install(root, "moses", "echo a")
    with pytest.raises(UserError, match="1 lines for 2"):
        mock.translate(tmp_path, [["a"], ["b"]])
