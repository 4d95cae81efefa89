import json
import shutil

import pytest

from apecore.errors import UserError
from apecore.storage.corpus import Corpus, read_triples
from tasks.data.preparing import FilterTriples, HeldOut, Tokenise
from tasks.data.reading import ReadCorpus
from tasks.job import Recipe

SIDES = ("src", "mt", "pe")


@pytest.fixture
def data(corpus, tmp_path):
    return shutil.copytree(corpus, tmp_path / "data")


@pytest.fixture
def job_with(make_job, data):
    return lambda **fields: make_job(
        **{split: str(data / split) for split in ("train", "dev", "test")} | fields
    )


def set_line(path, index, text):
    lines = path.read_text().split("\n")
    lines[index] = text
    path.write_text("\n".join(lines))


def test_training_reads_the_named_encoding(job_with, data, build):
    (data / "a.csv").write_text("src;mt;pe\nsize;Grösse;Größe\n", "cp1252")
    stage = ReadCorpus(job_with(train=str(data / "a.csv"), encoding="cp1252"), "train")
    build(stage)
    assert list(read_triples(stage.directory / "triples.jsonl")) == [("size", "Grösse", "Größe")]


def test_an_edit_reruns_only_what_depends_on_it(job_with, data, build):
    stage = Tokenise(job_with())
    assert build(stage)[-1] == "tokenise"
    assert build(stage) == []
    for name, index in [("test.pe", 0), ("dev.pe", 1)]:
        set_line(data / name, index, "Ein anderer Satz.")
        assert build(stage) == ["read", "held-out", "filter"]
    set_line(data / "dev.pe", 0, "Ein Satz zum Abstimmen.")
    assert "tokenise" in build(stage)
    set_line(data / "test.pe", 0, (data / "train.pe").read_text().split("\n")[0])
    assert "tokenise" in build(stage)


def test_drops_are_counted_and_listed_and_the_sides_stay_in_step(job_with, data, build):
    for side in SIDES:
        first, leaked = ((data / f"{split}.{side}").read_text().split("\n")[0] for split in ("train", "test"))
        for index, text in enumerate(["", first, leaked], 1):
            set_line(data / f"train.{side}", index, text)
    job = job_with()
    build(Tokenise(job))
    filtered = FilterTriples(job)
    reasons = ["empty", "duplicate", "overlap with dev or test"]
    assert filtered.manifest.counts["dropped"] == dict.fromkeys(reasons, 1)
    records = map(json.loads, (filtered.directory / "dropped.jsonl").read_text().splitlines())
    assert [(record["triple"], record["reason"]) for record in records] == list(enumerate(reasons, 2))
    train = Corpus.load(Tokenise(job).directory / "train")
    for side in SIDES:
        assert "".join(getattr(train, side)[1]) == "".join(
            (data / f"train.{side}").read_text().split("\n")[4].split()
        )


@pytest.mark.parametrize("filters", [True, False])
def test_a_dev_set_cut_from_train_leaves_it(job_with, build, filters):
    job = job_with(dev=None, recipe=Recipe(filter=filters))
    build(Tokenise(job))
    dev = HeldOut(job).triples("tune").read() + HeldOut(job).triples("check").read()
    train = list(read_triples(FilterTriples(job).directory / "train.jsonl"))
    assert (len(dev), len(train)) == (80, 320)
    assert FilterTriples(job).manifest.counts["dropped"] == {"moved to dev": 80}
    assert not set(dev) & set(train)


def test_blank_lines_leave_dev_but_test_is_never_filtered(job_with, data, build):
    for split in ("dev", "test"):
        for side in SIDES:
            set_line(data / f"{split}.{side}", 3, "")
    build(Tokenise(job_with()))
    assert HeldOut(job_with()).manifest.counts == {"tune": 50, "check": 49, "test": 50}


def test_a_file_as_windows_saves_it_gives_the_same_words(job_with, data, build):
    build(Tokenise(job_with()))
    for path in data.glob("train.*"):
        path.write_bytes(b"\xef\xbb\xbf" + path.read_bytes().replace(b"\n", b"\r\n").rstrip())
    assert build(Tokenise(job_with())) == ["read"]


def test_the_source_is_used_only_if_dev_has_one_and_test_has_no_say(job_with, data, build, caplog):
    (data / "test.src").unlink()
    build(Tokenise(job_with()))
    assert Tokenise(job_with()).has_source
    (data / "dev.src").unlink()
    build(Tokenise(job_with()))
    assert Corpus.load(Tokenise(job_with()).directory / "train").src is None
    assert "--dev has none" in caplog.text


@pytest.mark.parametrize(
    ("text", "dev", "message"),
    [
        ("", True, r"train\.pe\) is empty"),
        ("\n\n", True, r"filters leave .*train\.pe\) empty: they drop 2 empty"),
        ("a\nb\n", False, "too few usable triples"),
    ],
)
def test_too_little_data_is_an_error(job_with, data, build, text, dev, message):
    for side in SIDES:
        (data / f"train.{side}").write_text(text)
    with pytest.raises(UserError, match=message):
        build(Tokenise(job_with() if dev else job_with(dev=None)))
