"""Models saved by a release must open, and edit alike, in every later one. Never train these again.

They were trained on the generated example: `editor` is a phrase stage chained to the default architecture,
`chained` is berard-chained, and `encoder` an editor that reads a tiny BERT.
A new format version gets a new folder.
"""

from pathlib import Path

import pytest

from apecore.errors import UserError
from apecore.storage.lines import read_lines
from pipeline import PostEditor

SAVED = Path(__file__).with_name("saved")


@pytest.mark.parametrize("folder", sorted(SAVED.glob("format-*")), ids=lambda folder: folder.name)
@pytest.mark.parametrize("name", ["editor", "chained", "encoder"])
@pytest.mark.parametrize("mode", ["best", "fast"])
def test_a_saved_model_edits_as_it_did(folder, name, mode):
    mt, src, expected = (list(read_lines(folder / f)) for f in ("test.mt", "test.src", f"{name}-{mode}.ape"))
    results = PostEditor.load(folder / name, mode=mode, threads=1).edit(mt, src)
    assert [result.text for result in results] == expected != mt


def test_a_missing_source_is_an_error():
    with pytest.raises(UserError, match="reads the source"):
        PostEditor.load(SAVED / "format-1/chained").edit(["Akte"])
