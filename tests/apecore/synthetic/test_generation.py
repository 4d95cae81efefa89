from apecore.crawl.duplicates import text_keys
from apecore.metrics.ter import corpus_ter
from apecore.storage.corpus import Corpus
from apecore.synthetic.generation import make_candidates, undo_edits
from apecore.synthetic.style import Style


def test_undone_edits_have_the_real_ter_and_repeat(corpus):
    real, dev = Corpus.load(corpus / "train"), Corpus.load(corpus / "dev")
    post_edits = dev.pe * 10
    mt = undo_edits(real, 1)(post_edits)
    assert abs(corpus_ter(mt, post_edits) - corpus_ter(real.mt, real.pe)) < 1.5
    assert mt == undo_edits(real, 1)(post_edits) != undo_edits(real, 2)(post_edits)


def test_unusable_triples_are_dropped_and_the_sides_stay_in_step():
    made = {"Leer": [], "Fremd": ["<unk>"], "Verraten": ["Geheim", "."], "Gut": ["Schlecht", "."]}
    lines = ["Leer.", "Ein <unk>.", "Fremd.", "Viel zu viele Wörter.", "Verraten.", "Gut."]
    candidates = make_candidates(
        lines,
        Style("de", False, [["Gut"]]),
        lambda pe: [made[words[0]] for words in pe],
        3,
        text_keys(["Geheim."]),
    )
    assert candidates == (["Gut."], [["Schlecht", "."]], [["Gut", "."]])
