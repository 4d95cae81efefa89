import pytest

from apecore.crawl.settings import SyntheticSettings
from apecore.crawl.shards import absolute, is_list, read_list, resolve
from apecore.errors import UserError

MIRROR = "http://127.0.0.1:1/mirror"


def test_files_folders_globs_and_urls_are_each_named_once(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "more").mkdir()
    names = ["b.gz", "a.gz", "odd[1].txt", "more/c.txt"]
    for name in names:
        (tmp_path / name).touch()
    found = resolve(absolute(f"b.gz, *.gz,odd[1].txt,more,{MIRROR}/d.gz"))
    assert found == [*(str(tmp_path / name) for name in names), f"{MIRROR}/d.gz"]


def test_a_glob_that_matches_nothing_is_an_error(tmp_path):
    with pytest.raises(UserError, match=r"no file matches .*\*\.wet\.gz"):
        resolve(f"{tmp_path}/*.wet.gz")


def test_lists_are_known_by_name():
    assert all(map(is_list, ["wet.paths.gz", "/a/my.paths", f"{MIRROR}/wet.paths.gz?x=1", "paths.txt"]))
    assert not any(map(is_list, ["a.wet.gz", "footpaths.txt"]))


@pytest.mark.parametrize(
    ("address", "entry", "shard"),
    [
        (f"{MIRROR}/crawl-data/CC/wet.paths.gz", "crawl-data/CC/1.gz", f"{MIRROR}/crawl-data/CC/1.gz"),
        (f"{MIRROR}/wet.paths", "1.gz", f"{MIRROR}/1.gz"),
        ("/nowhere/wet.paths", "crawl-data/CC/1.gz", f"{MIRROR}/base/crawl-data/CC/1.gz"),
        ("/nowhere/wet.paths", f"{MIRROR}/1.gz", f"{MIRROR}/1.gz"),
    ],
)
def test_where_a_list_points(tmp_path, address, entry, shard):
    (tmp_path / "copy").write_text(f"\n{entry}\r\n")
    assert list(read_list(tmp_path / "copy", address, f"{MIRROR}/base/")) == [shard]


def test_a_local_list_finds_local_shards_and_names_a_missing_one(tmp_path):
    (tmp_path / "1.gz").touch()
    path = tmp_path / "wet.paths"
    path.write_text("1.gz\n2.gz\n")
    shards = read_list(path, str(path), SyntheticSettings().base_url)
    assert next(shards) == str(tmp_path / "1.gz")
    with pytest.raises(UserError, match=r"wet\.paths, line 2.*2\.gz"):
        next(shards)


def test_a_remote_list_cannot_name_a_local_file(tmp_path):
    (tmp_path / "copy").write_text(f"file://{tmp_path}/copy\n")
    with pytest.raises(UserError, match="line 1"):
        list(read_list(tmp_path / "copy", f"{MIRROR}/wet.paths", MIRROR))
