import pytest

from apecore.errors import UserError
from apecore.formats import read_scored


def unit(name, source, target, marks=""):
    return f'<trans-unit id="{name}"><source>{source}</source><target {marks}>{target}</target></trans-unit>'


@pytest.fixture
def jobs(xliff):
    before = xliff(
        unit("a", "Open", "Offen", 'state="needs-review-translation"'),
        unit("b", "Open", "Auf"),
        unit("c", "Two parts", "Zwei Teile"),
        unit("d", "Memory", "Speicher", 'state-qualifier="fuzzy-match"'),
        unit("e", "Late", "Spät"),
        name="before.xlf",
    )
    after = xliff(
        unit("b", "Open", "Geöffnet"),
        unit("a", "Open", "Öffnen"),
        unit("c", "Two", "Zwei"),
        unit("d", "Memory", "Gedächtnis"),
        unit("e", "Late", "Spät", 'state="needs-review-translation"'),
        name="after.xlf",
    )
    return before, after


def test_a_job_is_paired_by_id_and_source(jobs, read):
    assert read("{}::{}".format(*jobs)) == [("Open", "Auf", "Geöffnet"), ("Open", "Offen", "Öffnen")]
    assert read.skipped == {"not in the MT file": 1, "not machine-translated": 1, "unreviewed": 1}


def test_unrelated_files_are_refused(jobs, xliff, read):
    other = xliff(("Other", "Andere"))
    with pytest.raises(UserError, match=r"those of .*before\.xlf"):
        read(f"{jobs[0]}::{other}")
    with pytest.raises(UserError, match=r"1 not in .*before\.xlf"):
        read_scored(other, jobs[:1])


def test_tables_are_paired_by_source_and_never_by_position(save, read):
    before, after = save("a.csv", "en,Raw\nb,B\na,A\n"), save("b.csv", "en,Done\na,AA\nb,BB\n")
    assert read(f"{before}::{after}", columns="mt=Raw,pe=Done") == [("a", "A", "AA"), ("b", "B", "BB")]
    before.write_text("mt\nA\nB\n")
    with pytest.raises(UserError, match="neither ids nor sources"):
        read(f"{before}::{after}", columns="pe=Done")


def test_scoring_pairs_by_id_and_says_what_it_leaves_out(jobs, caplog):
    before, after = jobs
    rows = [("Geöffnet", "Auf"), ("Öffnen", "Offen"), ("Gedächtnis", "Speicher")]
    assert list(read_scored(after, [before])) == rows
    assert "1 unreviewed" in caplog.text


def test_scoring_mixes_formats(save):
    table, lines = save("a.csv", "src,mt,pe\n1,a,A\n2,b,\n3,c,C\n"), save("a.txt", "x\ny\nz\n")
    assert list(read_scored(table, [lines, table])) == [("A", "x", "a"), ("C", "z", "c")]
    assert list(read_scored(lines, [table])) == [("x", "a"), ("y", "b"), ("z", "c")]
    with pytest.raises(UserError, match="has 1 segments, but"):
        read_scored(table, [save("b.txt", "x\n")])


@pytest.mark.parametrize("suffix", [".csv", ".xlf"])
def test_reordered_files_are_paired_by_context(cases, read, suffix):
    before, after = (cases / f"reordered-{name}{suffix}" for name in ("before", "after"))
    assert list(read_scored(after, [before])) == [("Feile", "Feile"), ("Datei", "Datei")]
    assert read(f"{before}::{after}") == [("File", "Feile", "Feile"), ("File", "Datei", "Datei")]


def test_a_renamed_context_pairs_only_where_it_is_clear(save):
    before = save("a.csv", "context,src,target\nx,File,1\ny,File,2\nx,Open,3\n")
    after = save("b.csv", "context,src,target\nY,File,II\nX,File,I\nX,Open,III\n")
    assert list(read_scored(after, [before])) == [("III", "3")]
    after = save("b.csv", "src,target\nFile,I\nFile,II\n")
    assert list(read_scored(after, [before])) == [("I", "1"), ("II", "2")]
