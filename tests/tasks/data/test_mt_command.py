import pytest

from apecore.errors import UserError
from apecore.storage.corpus import read_triples
from apecore.storage.lines import write_lines
from tasks.data.mt_command import Translate

SOURCES = [f"line {number}" for number in range(15_000)]


@pytest.fixture
def translation(make_job, tmp_path):
    def make(sources, command="tr a-z A-Z", **fields):
        write_lines(tmp_path / "bitext.src", sources)
        write_lines(tmp_path / "bitext.pe", ["Zeile"] * len(sources))
        return Translate(
            job=make_job(train=str(tmp_path / "bitext"), mt_command=command, **fields), split="train"
        )

    return make


def test_only_the_shards_that_change_are_translated_again(translation, build):
    shards = build(translation(SOURCES)).count("translate-shard")
    assert shards > 2
    assert build(translation(SOURCES)) == []
    stage = translation(["new", *SOURCES])
    assert build(stage).count("translate-shard") == 1
    triples = list(read_triples(stage.directory / "triples.jsonl"))
    assert [triple.mt for triple in triples] == ["NEW", *map(str.upper, SOURCES)]
    assert build(translation(SOURCES, mt_version="2")).count("translate-shard") == shards
    assert build(translation(SOURCES, command="cat")).count("translate-shard") == shards


def test_finished_shards_outlast_a_failure(translation, build, tmp_path):
    command = f"if [ -e {tmp_path}/tired ]; then rm {tmp_path}/tired; exit 1; fi; cat; touch {tmp_path}/tired"
    stage = translation(SOURCES, command)
    with pytest.raises(UserError, match="exit status 1"):
        build(stage)
    assert [shard.complete() for shard in stage.upstream()[1:]][:2] == [True, False]


def test_an_mt_side_that_is_there_is_kept(make_job, build, corpus):
    stage = Translate(job=make_job(mt_command="false"), split="dev")
    build(stage)
    mt = [triple.mt for triple in read_triples(stage.directory / "triples.jsonl")]
    assert mt == (corpus / "dev.mt").read_text().splitlines()
