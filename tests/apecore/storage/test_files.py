import gzip
import os
import stat
from pathlib import Path

import pytest

from apecore.errors import UserError
from apecore.storage.files import TEMPORARY, atomic_path, check_output, copy_files
from apecore.storage.lines import read_aligned, read_lines, write_lines


def test_only_a_line_feed_ends_a_segment(tmp_path):
    path = tmp_path / "a.gz"
    path.write_bytes(gzip.compress("\ufeffa\u2028b\r\n\r\nc\rd\x0c\x85e".encode()))
    assert list(read_lines(path)) == ["a\u2028b", "", "c\rd\x0c\x85e"]


def test_bad_input_names_its_file_and_line(tmp_path):
    one, two = tmp_path / "one", tmp_path / "two"
    one.write_bytes(b"a\nb\xff\n")
    with pytest.raises(UserError, match="one, line 2: not UTF-8"):
        list(read_lines(one))
    (tmp_path / "bad.gz").write_bytes(gzip.compress(b"text\n" * 99)[:12] + b"\xff" * 40)
    with pytest.raises(UserError, match=r"Cannot read .*bad\.gz"):
        list(read_lines(tmp_path / "bad.gz"))
    write_lines(one, "abc")
    write_lines(two, "a")
    with pytest.raises(UserError, match=r"one has 3, .*two has 1"):
        list(read_aligned([one, two]))


def test_a_failed_write_leaves_the_old_file_and_nothing_else(tmp_path):
    def lines():
        yield "new"
        raise UserError("stop")

    path = tmp_path / "out"
    path.write_text("old\n")
    with pytest.raises(UserError):
        write_lines(path, lines())
    assert (path.read_text(), list(tmp_path.iterdir())) == ("old\n", [path])


def test_a_write_takes_over_from_a_killed_one_and_keeps_links_and_permissions(tmp_path):
    path, link = tmp_path / "out", tmp_path / "link"
    path.touch(0o600)
    link.symlink_to(path)
    (tmp_path / f"{TEMPORARY}out").write_text("left by a killed process\n")
    write_lines(link, ["new"])
    assert (path.read_text(), stat.S_IMODE(path.stat().st_mode)) == ("new\n", 0o600)
    assert set(tmp_path.iterdir()) == {path, link}


def test_outputs_that_cannot_work_are_refused(tmp_path, monkeypatch):
    path, alias = tmp_path / "in", tmp_path / "alias"
    path.touch()
    alias.hardlink_to(path)
    for output, message in [
        (alias, "also an input"),
        (tmp_path, "is a folder"),
        (path / "x", "not a writable"),
    ]:
        with pytest.raises(UserError, match=message):
            check_output(output, [path])
    monkeypatch.setattr(os, "access", lambda *_: False)  # Permissions do not bind root.
    with pytest.raises(UserError, match="not a writable folder"):
        check_output(tmp_path / "new/model", [], folder=True)


@pytest.mark.parametrize("link", ["symlink_to", "hardlink_to"])
def test_a_link_in_place_of_the_temporary_file_is_not_written_through(tmp_path, link):
    other = tmp_path / "other"
    other.write_text("precious")
    getattr(tmp_path / f"{TEMPORARY}out", link)(other)
    write_lines(tmp_path / "out", ["new"])
    assert {path.name: path.read_text() for path in tmp_path.iterdir()} == {
        "other": "precious",
        "out": "new\n",
    }


def test_a_private_file_is_private_while_it_is_replaced(tmp_path):
    (tmp_path / "out").touch(0o600)
    with atomic_path(tmp_path / "out") as temporary:
        assert stat.S_IMODE(temporary.stat().st_mode) == 0o600


def test_a_descriptor_that_appends_is_appended_to(tmp_path):
    log, new, link = tmp_path / "log", tmp_path / "new", tmp_path / "link"
    log.write_text("earlier\n")
    new.write_text("copied\n")
    with log.open("a") as file:
        link.symlink_to(f"/dev/fd/{file.fileno()}")
        write_lines(link.readlink(), ["written"])
        copy_files({link: new})
    assert log.read_text() == "earlier\nwritten\ncopied\n"


def test_files_are_copied_all_or_none(tmp_path):
    new, out = tmp_path / "new", tmp_path / "out"
    new.write_text("new")
    out.write_text("old")
    with pytest.raises(OSError, match="No space"):
        copy_files({out: new, Path("/dev/full"): new})
    assert out.read_text() == "old"


def test_a_late_bad_byte_is_named_by_its_line(tmp_path):
    (tmp_path / "a").write_bytes("größe\n".encode() * 30_000 + b"\xff\n")
    with pytest.raises(UserError, match="line 30001: not UTF-8"):
        list(read_lines(tmp_path / "a"))
