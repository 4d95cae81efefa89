import os
import shutil
from functools import partial

import pytest

from apecore.settings import Runtime
from moses_wrappers.embedded.engine import EmbeddedEngine
from moses_wrappers.external.moses import MosesEngine
from moses_wrappers.files import TRAIN_E, TRAIN_F, TUNE_E, TUNE_F, write_pairs
from moses_wrappers.settings import PhraseSettings


@pytest.fixture
def reference(shared, tmp_path):
    """A copy of what real Moses made from 1,000 pairs, with the corpus under our names."""
    folder = shutil.copytree(
        shared / "moses-reference/small", tmp_path / "reference", copy_function=shutil.copyfile
    )
    folder.chmod(0o755)
    (folder / "train.mt").rename(folder / TRAIN_F)
    (folder / "train.pe").rename(folder / TRAIN_E)
    return folder


@pytest.fixture
def moses(tmp_path):
    """`moses(settings)`: the engine on the real Moses at MOSES_ROOT."""
    if "MOSES_ROOT" not in os.environ:
        pytest.skip("MOSES_ROOT is not set")
    return partial(MosesEngine, runtime=Runtime(moses_root=os.environ["MOSES_ROOT"]), logs=tmp_path / "logs")


@pytest.fixture(params=["embedded", "moses"])
def engine(request):
    """Each engine in turn, as `engine(settings)`."""
    return EmbeddedEngine if request.param == "embedded" else request.getfixturevalue("moses")


@pytest.fixture
def train(tmp_path_factory):
    """`train(mt, pe, engine)` runs every stage, tuning on the first 50 pairs, and returns the folder."""

    def run(mt, pe, engine=None):
        engine = engine or EmbeddedEngine(PhraseSettings())
        folder = tmp_path_factory.mktemp("a user's folder") / "mt"
        folder.mkdir()
        write_pairs(mt, pe, folder / TRAIN_F, folder / TRAIN_E)
        write_pairs(mt[:50], pe[:50], folder / TUNE_F, folder / TUNE_E)
        engine.align(folder, folder)
        engine.symmetrise(folder, folder, folder)
        engine.phrase_table(folder, folder, folder)
        engine.language_model(folder, folder)
        engine.tune(folder, folder)
        (folder.parent / "chain.json").write_text('["mt"]')
        return folder

    return run
