import gzip

import pytest

from apecore.errors import UserError
from apecore.formats import absolute, resolve


@pytest.fixture(autouse=True)
def data(save, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for side in ("src", "mt", "pe"):
        save(f"a.{side}", f"a {side}\n")
    for side in ("mt", "pe"):
        save(f"b.v2.{side}.gz", gzip.compress(f"b {side}\n".encode()))


@pytest.mark.parametrize("spec", ["a,b.v2", "a, b.v2,", "*", "*.pe*", "a.src,a.mt,a.pe,b.v2.pe.gz", "?,b.v?"])
def test_prefixes_files_globs_and_lists_name_the_same_triples(read, spec):
    assert read(spec) == [("a src", "a mt", "a pe"), (None, "b mt", "b pe")]
    assert [path.name for path in resolve(spec)] == ["a.src", "a.mt", "a.pe", "b.v2.mt.gz", "b.v2.pe.gz"]


def test_an_absolute_spec_survives_signs_in_folder_names(tmp_path, monkeypatch):
    folder = tmp_path / "Acme, Inc. [2]::*"
    folder.mkdir()
    names = ["x.mt", "x.pe", "before.xlf", "after.xlf"]
    for name in names:
        (folder / name).touch()
    assert resolve(str(folder / "x")) == [folder / "x.mt", folder / "x.pe"]
    monkeypatch.chdir(folder)
    spec = absolute("x,before.xlf::after.xlf")
    monkeypatch.chdir(tmp_path)
    assert resolve(spec) == resolve(absolute(spec)) == [folder / name for name in names]


def test_a_bitext_needs_an_mt_command(read, tmp_path):
    (tmp_path / "a.mt").unlink()
    assert read("a", need_mt=False) == [("a src", None, "a pe")]
    with pytest.raises(UserError, match=r"a\.mt.*--mt-command"):
        read("a")


@pytest.mark.parametrize(
    ("extra", "spec", "message"),
    [
        ("x", "nothing*", "no file matches"),
        ("x", ",", "names no data"),
        ("c.mt", "c", r"Cannot find c\.pe"),
        ("a.pe.gz", "a", "Both"),
        ("c.txt", "c.txt", "unknown format"),
        ("c.xls", "c.xls", r"Save it as \.xlsx"),
        ("x", "a.mt::a.pe", "no segment ids"),
        ("c.xlf", "c.xlf::a.*", "1 files before post-editing, but 3"),
    ],
)
def test_bad_specs_name_their_cause(save, extra, spec, message):
    save(extra, "")
    with pytest.raises(UserError, match=message):
        resolve(spec)
