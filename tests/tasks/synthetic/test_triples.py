import pytest

from apecore.crawl.settings import SyntheticSettings
from apecore.storage.corpus import Corpus
from apecore.storage.lines import read_lines, write_lines
from moses_wrappers import back_translation
from tasks.job import Recipe
from tasks.synthetic import crawl
from tasks.synthetic.generation import TrainBackTranslation
from tasks.synthetic.triples import GeneratedWords, SyntheticText, SyntheticWords


@pytest.fixture
def job(make_job, corpus, monkeypatch):
    monkeypatch.setattr(crawl, "PART_LINES", 150)

    def make(**settings):
        synthetic = SyntheticSettings(**{"size": 200, "select": 400, "epochs": 1} | settings)
        return make_job(monolingual=str(corpus / "mono.txt"), recipe=Recipe(synthetic=synthetic))

    return make


def test_both_translators_are_cached_stages_and_generation_is_sharded(job, build, corpus):
    ran = build(SyntheticWords(job()))
    assert [ran.count(f"synthetic-{name}") for name in ("mt", "translator", "source")] == [3, 1, 2]
    assert build(SyntheticWords(job(mt="translate"))).count("synthetic-translator") == 1
    for made in (job(), job(mt="translate")):
        triples = Corpus.load(SyntheticWords(made).directory / "synthetic")
        for side in (triples.src, triples.mt, triples.pe):
            assert len(side) == 200
            assert all(words and "<unk>" not in words for words in side)
    assert build(SyntheticWords(job())) == []


def test_an_unusable_source_takes_its_whole_triple_and_a_spare_steps_in(job, build, corpus, monkeypatch):
    leak = next(read_lines(corpus / "test.src")).split()

    def translate(_model, post_edits, _threads):
        return [[], ["<unk>"], leak, *post_edits[3:]]

    monkeypatch.setattr(TrainBackTranslation, "build", lambda *_, **__: {})
    monkeypatch.setattr(back_translation, "back_translate", translate)
    build(text := SyntheticText(job()))
    words = Corpus.load(GeneratedWords(job()).directory / "synthetic")
    assert len(words) == 200
    assert words.src == words.pe
    assert dict(GeneratedWords(job()).funnel())["unusable source"] == 6

    mt, pe = (list(read_lines(text.directory / f"synthetic.{side}")) for side in ("mt", "pe"))
    assert set(pe) <= set(read_lines(corpus / "mono.txt"))
    assert list(map(job().tokenizers.value.target.words, pe)) == words.pe
    assert [a == b for a, b in zip(mt, pe, strict=True)] == [
        a == b for a, b in zip(words.mt, words.pe, strict=True)
    ]


def test_ready_made_triples_lose_dev_and_test_and_may_lack_a_source(make_job, build, corpus, tmp_path):
    for side in ("mt", "pe"):
        lines = [list(read_lines(corpus / f"{split}.{side}"))[:5] for split in ("dev", "train", "test")]
        write_lines(tmp_path / f"ready.{side}", [line for part in lines for line in part])
    build(stage := SyntheticWords(made := make_job(synthetic=str(tmp_path / "ready"))))
    triples = Corpus.load(stage.directory / "synthetic")
    assert triples.pe == list(map(made.tokenizers.value.target.words, lines[1]))
    assert triples.src == [[]] * 5
