import gzip
import shutil

import pytest

from apecore.storage.lines import read_lines


@pytest.fixture
def run(luigi_command, corpus, tmp_path):
    """Runs a command on triples without a source, so that it trains no back-translation."""
    for name in ("train.mt", "train.pe", "dev.mt", "dev.pe", "mono.txt"):
        shutil.copy(corpus / name, tmp_path)
    data = ["--train", "train", "--dev", "dev", "--target-lang", "de-DE"]
    return lambda task, *args, **options: luigi_command(task, *data, *args, cwd=tmp_path, **options)


def test_selection_keeps_lines_as_read_and_names_a_truncated_shard(run, tmp_path):
    lines = [line.replace(" ", "  ", 1) for line in read_lines(tmp_path / "mono.txt")]
    shards = [gzip.compress("\n".join(part).encode()) for part in (lines[::2], lines[1::2])]
    (tmp_path / "0.gz").write_bytes(shards[0])
    (tmp_path / "1.gz").write_bytes(shards[1][:-50])
    command = ["SelectMonolingual", "--monolingual", "?.gz", "--select", "50", "--output", "out/best.txt.gz"]
    failed = run(*command, "--workers", "2", check=False)
    assert failed.returncode and "1.gz is truncated" in failed.stderr.splitlines()[-1]
    assert not (tmp_path / "out").exists()

    (tmp_path / "1.gz").write_bytes(shards[1])
    assert "0.gz" not in run(*command).stderr
    selected = set(read_lines(tmp_path / "out/best.txt.gz"))
    assert len(selected) == 50 and selected <= set(lines)
    assert "Nothing to do" in run(*command).stdout


def test_too_few_triples_are_delivered_and_a_stale_source_goes(run, tmp_path):
    (tmp_path / "made.src").write_text("of an earlier run\n")
    command = ["BuildSyntheticCorpus", "--monolingual", "mono.txt", "--select", "100", "--size", "300"]
    result = run(*command, "--output", "made")
    mt, pe = (list(read_lines(tmp_path / f"made.{side}")) for side in ("mt", "pe"))
    assert 90 < len(mt) == len(pe) <= 100
    assert f"Only {len(pe)} synthetic triples could be made, fewer than the 300" in result.stdout
    assert not (tmp_path / "made.src").exists()
    assert "corpus TER" in (tmp_path / "made-summary.md").read_text()
    assert "Nothing to do" in run(*command, "--output", "made").stdout


@pytest.mark.parametrize(
    ("args", "message"),
    [
        ("SelectMonolingual --monolingual crawl/*.gz --output best", "no file matches"),
        ("SelectMonolingual --monolingual mono.txt --output mono.txt", "is also an input"),
        ("BuildSyntheticCorpus --monolingual mono.txt --output train", "is also an input"),
        ("BuildSyntheticCorpus --monolingual mono.txt --output made --size 0", "--size"),
        ("BuildSyntheticCorpus --output made", "needs --monolingual"),
    ],
)
def test_bad_options_stop_before_any_work(run, tmp_path, args, message):
    result = run(*args.split(), check=False)
    assert result.returncode and message in result.stderr.splitlines()[-1]
    assert not (tmp_path / "work").exists()


def test_the_bare_command_runs_on_the_example(luigi_command, tmp_path):
    assert "bundled" in luigi_command("BuildSyntheticCorpus", "--threads", "1", cwd=tmp_path).stderr
    folder = tmp_path / "output/example"
    sides = [list(read_lines(folder / f"synthetic.{side}")) for side in ("src", "mt", "pe")]
    assert [len(side) for side in sides] == [500] * 3
    assert not set(sides[2]) & {*read_lines(folder / "data/dev.pe"), *read_lines(folder / "data/test.pe")}
