import sys

import numpy as np
import pytest

from apecore.crawl.ranking import ContrastRanker
from apecore.crawl.selection import select_lines
from apecore.crawl.trigrams import TrigramRanker, learn_domain
from apecore.crawl.words import rough_words
from apecore.storage.lines import read_lines


@pytest.fixture(scope="module")
def domain(corpus, tmp_path_factory):
    folder = tmp_path_factory.mktemp("domain")
    learn_domain(list(read_lines(corpus / "train.pe")), folder)
    return folder


def test_rough_words_are_the_same_for_raw_and_tokenised_text():
    words = rough_words(["Die PDF-Datei (2).", "Die PDF - Datei ( 2 ) .", "PDFを開く"])
    assert [line.split() for line in words.lines()][::2] == [
        ["Die", "PDF", "-", "Datei", "(", "2", ")", "."],
        ["PDF", "を", "開", "く"],
    ]
    assert words.lengths.tolist() == [8, 8, 4]
    assert words.slots[:8].tolist() == words.slots[8:16].tolist()
    assert len(set(words.slots.tolist())) == 11


def test_the_markers_of_kenlm_are_plain_text_in_a_crawl(domain):
    scores = TrigramRanker(domain)(["Die <s> Datei </s> <unk>.", "Die < s > Datei < / s > < unk > ."])
    assert scores[0] == scores[1]


def test_our_scorer_agrees_with_kenlm(domain, corpus, monkeypatch):
    pytest.importorskip("kenlm")
    lines = ["", "Die <s> Datei </s> <unk>.", "PDFを開く", *read_lines(corpus / "mono.txt")]
    theirs = TrigramRanker(domain)(lines)
    monkeypatch.setitem(sys.modules, "kenlm", None)
    ours = TrigramRanker(domain)
    assert ours(lines) == pytest.approx(theirs, abs=1e-5)
    assert ours([]).tolist() == []


@pytest.mark.parametrize("ranking", ["contrast", "kenlm"])
def test_the_same_lines_are_selected_without_kenlm(domain, corpus, monkeypatch, ranking):
    pytest.importorskip("kenlm")
    lines = list(dict.fromkeys(line for line in read_lines(corpus / "mono.txt") if line.strip()))
    theirs = select_lines(lambda _: [lines], domain, "de", ranking, 500)
    monkeypatch.setitem(sys.modules, "kenlm", None)
    assert select_lines(lambda _: [lines], domain, "de", ranking, 500) == theirs
    assert len(theirs.lines) == 500


def test_skipping_trigrams_never_loses_a_line_that_would_get_in(domain, corpus):
    lines = [line for line in read_lines(corpus / "mono.txt") if line.strip()][:1000]
    ranker = ContrastRanker(domain, lines)
    exact = ranker(lines)
    to_beat = np.quantile(exact, 0.8)
    quick = ranker(lines, to_beat)
    assert np.isinf(quick).any()
    assert quick[exact > to_beat].tolist() == exact[exact > to_beat].tolist()
