import os

import pytest

from apecore.storage.permissions import umask_for, withholding


@pytest.mark.parametrize(
    ("modes", "same_group", "umask"),
    [
        ([0o644], False, 0),
        ([0o644, 0o640], True, 0o007),
        ([0o640], False, 0o077),
        ([0o640, 0o600], True, 0o077),
        ([0o604], True, 0o077),
    ],
)
def test_the_least_readable_input_decides(tmp_path, monkeypatch, modes, same_group, umask):
    inputs = [tmp_path / str(mode) for mode in modes]
    for path, mode in zip(inputs, modes, strict=True):
        path.touch()
        path.chmod(mode)
    monkeypatch.setattr(os, "getegid", lambda: inputs[0].stat().st_gid + (not same_group))
    assert umask_for(inputs, [tmp_path / "new/model"]) == umask


def test_the_umask_of_the_process_is_added_to_and_put_back():
    earlier = os.umask(0o020)
    with withholding(0o007):
        assert os.umask(0o027) == 0o027
    assert os.umask(earlier) == 0o020
