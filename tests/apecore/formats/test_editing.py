import gzip
import os
from pathlib import Path
from types import SimpleNamespace

import pytest

from apecore.errors import UserError
from apecore.formats import post_edit_file


def shout(mt, *_):
    return [SimpleNamespace(text=text.upper()) for text in mt]


@pytest.mark.parametrize("batch_size", [1, 2, 100])
def test_plain_lines_keep_their_bom_and_line_ends(save, apply, batch_size):
    mt = save("a.mt", "\ufeffa\r\n\r\nb\u2028c\rd\n1\ne")
    result = apply(mt, str.upper, src=save("a.src", "1\n2\n3\n4\n5\n"), batch_size=batch_size)
    assert result.data.decode() == "\ufeffA\r\n\r\nB\u2028C\rD\n1\nE"
    assert result.offered == [("1", "a"), ("2", ""), ("3", "b\u2028c\rd"), ("4", "1"), ("5", "e")]
    assert (result.ids, list(result.limits)) == ([1, 3, 5], [1, 2, 3, 4, 5])


def test_an_edit_never_adds_a_line(save, apply):
    result = apply(save("a.mt", "a\n"), lambda text: "a\nb")
    assert (result.data, result.left_alone.total()) == (b"a\n", 1)


def test_compressed_files_stay_compressed(save, apply):
    for name, head in (("a.mt.gz", b""), ("a.csv.gz", b"src,mt\n1,")):
        result = apply(save(name, gzip.compress(head + b"a\n")), str.upper)
        assert gzip.decompress(result.data) == head + b"A\n"


@pytest.mark.parametrize(
    ("source", "message"),
    [(b"1\n2\n", r"a\.mt has 3, .*a\.src has 2"), (b"1\n2\n\xe4\n", "line 3: not UTF-8")],
)
def test_bad_lines_are_found_before_anything_is_printed(save, capsys, source, message):
    with pytest.raises(UserError, match=message):
        post_edit_file(save("a.mt", "a\nb\nc\n"), None, shout, src=save("a.src", source), batch_size=1)
    assert capsys.readouterr().out == ""


def test_a_pipe_is_read_once(capsys):
    reader, writer = os.pipe()
    os.write(writer, b"a\nb\n")
    os.close(writer)
    post_edit_file(Path(f"/dev/fd/{reader}"), None, shout)
    os.close(reader)
    assert capsys.readouterr().out == "A\nB\n"


def test_a_late_fault_leaves_no_partial_output(xliff, save, capsys, tmp_path):
    job = xliff(*[("one", "eins")] * 2000, "<trans-unit>")
    earlier = save("earlier.xlf", "earlier")
    for output in (earlier, None):
        with pytest.raises(UserError, match="line 2004: malformed XML"):
            post_edit_file(job, output, shout, batch_size=10)
    assert (earlier.read_text(), capsys.readouterr().out) == ("earlier", "")
    assert set(tmp_path.iterdir()) == {job, earlier}


def test_unfit_outputs_are_refused(save, tmp_path):
    mt = save("a.mt", "a\n")
    (tmp_path / "link").symlink_to(mt)
    with pytest.raises(UserError, match="also an input"):
        post_edit_file(mt, tmp_path / "link", shout)
    with pytest.raises(UserError, match=r"cannot be called a\.xlf"):
        post_edit_file(mt, tmp_path / "a.xlf", shout)
    with pytest.raises(UserError, match="Cannot write"):
        post_edit_file(mt, tmp_path / "missing" / "out", shout)


@pytest.mark.parametrize("name", ["a.mt", "a.csv", "a.xlsx", "a.jsonl", "a.tmx", "a.xlf", "a.po"])
def test_a_missing_file_is_named(tmp_path, name):
    with pytest.raises(UserError, match=f"Cannot read .*{name}"):
        post_edit_file(tmp_path / name, None, shout)


@pytest.mark.parametrize("name", ["a.mt.gz", "a.csv.gz", "a.tmx.gz"])
def test_a_corrupt_archive_is_named(save, name):
    with pytest.raises(UserError, match=f"Cannot read .*{name}"):
        post_edit_file(save(name, gzip.compress(b"text")[:12] + b"\xff" * 40), None, shout)


@pytest.mark.parametrize("name", ["a.csv", "a.xlsx", "a.po", "a.jsonl", "a.xlf"])
def test_a_pipe_with_the_name_of_a_table_is_refused(tmp_path, name):
    os.mkfifo(tmp_path / name)
    with pytest.raises(UserError, match="is a pipe"):
        post_edit_file(tmp_path / name, None, shout)


def test_a_closed_standard_output_matters_only_where_it_is_the_output(save, tmp_path, monkeypatch):
    monkeypatch.setattr("sys.stdout", None)
    assert post_edit_file(save("a.mt", "a\n"), tmp_path / "out", shout).changed == 1
    with pytest.raises(UserError, match="Standard output is closed"):
        post_edit_file(tmp_path / "a.mt", None, shout)


def test_standard_output_may_not_be_appended_to_the_input(save, monkeypatch):
    mt = save("a.mt", "a\n")
    with mt.open("a") as file:
        monkeypatch.setattr("apecore.formats.editing.STDOUT", Path(f"/dev/fd/{file.fileno()}"))
        with pytest.raises(UserError, match=r"a\.mt is also an input"):
            post_edit_file(mt, None, shout)
