import pytest
from hypothesis import given
from hypothesis import strategies as st
from sacrebleu import BLEU, CHRF, TER

from apecore.metrics.ngram_metrics import bleu_score
from apecore.metrics.scorer import Scorer

PIECES = [*"aAb1.,-( \n\u00a0\u2028😀", " ", "a b ", "&amp;", "<skipped>", "開く", "ファイル", "。"]
texts = st.lists(st.sampled_from(PIECES), max_size=14).map("".join)
UNSPACED_TER = TER(case_sensitive=True, normalized=True, asian_support=True)


@pytest.mark.parametrize(
    ("scorer", "ter", "tokenize"),
    [
        (Scorer("de"), TER(case_sensitive=True), "13a"),
        (Scorer("ja", tokenized=True), TER(case_sensitive=True), "none"),
        (Scorer("ja-JP"), UNSPACED_TER, "char"),
        (Scorer("zh_Hans"), UNSPACED_TER, "zh"),
    ],
)
@given(pairs=st.lists(st.tuples(texts, texts), min_size=1, max_size=3))
def test_scores_and_signatures_are_sacrebleus(scorer, ter, tokenize, pairs):
    hyps, refs = zip(*pairs, strict=True)
    statistics = scorer.statistics(hyps, refs)
    for name, oracle in {"ter": ter, "bleu": BLEU(tokenize=tokenize), "chrf": CHRF()}.items():
        score = scorer.metrics[name].score(statistics[name].sum(axis=0))
        assert score == pytest.approx(oracle.corpus_score(hyps, [refs]).score)
        assert scorer.signatures[name] == oracle.get_signature().format()


@given(texts, texts)
def test_sentence_bleu_is_sacrebleus(hyp, ref):
    (score,) = bleu_score(Scorer().metrics["bleu"].statistics([hyp], [ref]), sentence=True)
    assert score == pytest.approx(BLEU(effective_order=True).sentence_score(hyp, [ref]).score)


def test_ter_minds_case():
    scorer = Scorer(metrics=["ter"])
    assert scorer.scores(scorer.statistics(["die Datei"], ["Die Datei"])) == {"ter": 50}


@pytest.mark.parametrize("metric", ["ter", "bleu", "chrf"])
def test_unequal_sides_are_refused(metric):
    with pytest.raises(ValueError, match="1 hypotheses for 3 references"):
        Scorer(metrics=[metric]).statistics(["a"], ["a", "b", "c"])


def test_real_raw_text(shared):
    mt, pe = (
        (shared / f"data/apertium-en-es/test.{side}").read_text().split("\n")[:-1] for side in ("mt", "pe")
    )
    chrf = round(CHRF().corpus_score(mt, [pe]).score, 2)
    assert Scorer("es").scores(Scorer("es").statistics(mt, pe)) == {"ter": 64.33, "bleu": 23.47, "chrf": chrf}
