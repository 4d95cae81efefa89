from apecore.storage.lines import read_lines
from moses_wrappers.embedded.engine import EmbeddedEngine
from moses_wrappers.files import ALIGNED
from moses_wrappers.settings import PhraseSettings


def test_symmetrises_as_symal_does(reference, tmp_path):
    EmbeddedEngine(PhraseSettings()).symmetrise(reference, reference, tmp_path)
    ours, theirs = (
        [line.split() for line in read_lines(folder / ALIGNED)] for folder in (tmp_path, reference)
    )
    assert ours == theirs
