import msgspec
import pytest
from hypothesis import given
from hypothesis import strategies as st

from apecore.evaluation.analysis import content_changes, diff
from apecore.evaluation.evaluate import evaluate, summarise
from apecore.evaluation.gate import assess
from apecore.evaluation.score_table import score_lines
from apecore.evaluation.scores import Fix, Operation, Scores, WordChanges
from apecore.metrics.scorer import Scorer
from apecore.text.content_words import ContentWords

ROWS = [
    *[("open teh file now", "open the file now", "open the file now")] * 8,
    ("now save the file", "save the file now", "save the file now"),
    ("print the standard output", "print the output", "print the standard output"),
    ("close it", "shut it", "quit it"),
    ("open a", "open a window", "open a window"),
    ("all is well", "all is well", "all is well"),
]
MT, OUTPUT, PE = zip(*ROWS, strict=True)


def scores_of(shipped, output=OUTPUT, pe=PE):
    scorer, content = Scorer("en"), ContentWords(frozenset({"the", "a"}))
    evaluation = evaluate(MT, pe, {"phrase": output}, shipped, scorer, str.split, content)
    return summarise({"phrase": assess(MT, output, pe, scorer)}, shipped, scorer, evaluation, evaluation)


@pytest.fixture(scope="module")
def scores():
    return scores_of("phrase")


def test_systems_are_scored_beside_the_mt(scores):
    mt, phrase, shipped = scores.test.systems.values()
    assert (mt.ter, phrase.ter) == (round(1100 / 48, 2), round(200 / 48, 2))
    assert (phrase.modified, phrase.improved, phrase.deteriorated) == (12, 10, 1)
    assert mt.ter_edits == {"insertions": 1, "deletions": 0, "substitutions": 9, "shifts": 1}
    assert phrase.p_values["ter"] < 0.01 and phrase.p_values["bleu"] < 0.01
    assert phrase.intervals["bleu"][0] < phrase.bleu < phrase.intervals["bleu"][1]
    assert shipped == phrase
    assert msgspec.json.decode(msgspec.json.encode(scores), type=Scores) == scores


def test_the_verdict_and_the_log(scores):
    assert scores.verdict == (
        "On the 13 test segments, the model removes 81.8% of the MT's errors (TER 22.92 to 4.17), "
        "improving 10 and worsening 1."
    )
    _, mt, phrase, _, verdict = score_lines(scores)
    assert "22.92" in mt and "4.17" in phrase and verdict == scores.verdict


def test_a_withheld_system_is_analysed_but_the_mt_ships():
    scores = scores_of(None, pe=MT)
    assert scores.verdict.startswith("The model returns the MT unchanged: on the 13 held-out dev segments")
    assert scores.test.systems["shipped"] == scores.test.systems["mt"]
    assert scores.test.analysis.system == "phrase"


def test_the_verdict_admits_to_harm_and_to_no_effect():
    assert "makes the MT worse" in scores_of("phrase", pe=MT).verdict
    assert "leaves TER at 22.92" in scores_of("phrase", output=MT).verdict


def test_operations_and_fixes(scores):
    analysis = scores.test.analysis
    assert analysis.operations[:3] == [
        Operation("KEEP", None, 36, 62.1),
        Operation("DEL", None, 11, 19.0),
        Operation("INS", "the", 8, 13.8),
    ]
    assert analysis.fixes[:3] == [
        Fix("teh", "the", 8, 8, 0),
        Fix("now", "now", 1, 1, 0),
        Fix("standard", "", 1, 0, 1),
    ]


def test_replaced_and_moved_words_are_neither_dropped_nor_added(scores):
    assert scores.test.analysis.dropped == WordChanges(1, 1, [("standard", 1)])
    assert scores.test.analysis.added == WordChanges(1, 0, [("window", 1)])


@pytest.mark.parametrize(
    ("mt", "output"),
    [("Sie können retten die Datei", "Sie können die Datei speichern"), ("Tun Sie möchten", "Möchten Sie")],
)
def test_a_word_that_changes_as_it_moves_is_not_dropped(mt, output):
    found = content_changes([mt.split()], [output.split()], [[]], ContentWords(frozenset()))
    assert found == (WordChanges(0, 0, []),) * 2


def test_changes_are_ranked_by_bleu_gain_times_character_edit_rate(scores):
    analysis = scores.test.analysis
    assert [change.segment for change in analysis.best[:3]] == [12, 9, 1]
    (worst,) = analysis.worst
    # BLEU falls from 100 to 45.14, and 9 of 25 characters go.
    assert (worst.segment, worst.impact) == (10, -19.75)
    assert worst.diff == [("print the ", "standard ", ""), ("output", "", "")]


@given(*[st.text("ab ,\n開く", max_size=12)] * 2)
def test_a_diff_spells_both_texts(old, new):
    stretches = diff(old, new)
    assert "".join(kept + inserted for kept, _, inserted in stretches) == new
    assert "".join("".join(kept + deleted for kept, deleted, _ in stretches).split()) == "".join(old.split())
