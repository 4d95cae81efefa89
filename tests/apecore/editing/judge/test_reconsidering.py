import unicodedata

import pytest
from msgspec.structs import replace

from apecore.editing.calibration import Calibrated, Calibration
from apecore.editing.editor import Editor
from apecore.editing.guards import protecting, within_limits
from apecore.editing.judge.judge import NEGATION_LOST, Judge
from apecore.editing.judge.reconsidering import UNFAMILIAR, Reconsidered
from apecore.editing.protection import Protection
from apecore.editing.revision import MAX_TRIALS, Revision
from apecore.errors import UserError
from apecore.text.limits import Limits
from apecore.text.spacing import Spacing
from apecore.text.tokens import Tokenizers

TEXT = Tokenizers.of("en", "es", False)


class Decoder:
    """Gives the same n-best list for every segment."""

    needs_source, max_words = False, 2000

    def __init__(self, *nbest, confidence=1.0):
        self.nbest, self.confidence = nbest, confidence

    def propose(self, segments):
        return [
            [edit._replace(confidence=self.confidence, gaps=()) for edit in each.edits_to(self.nbest[0])]
            for each in segments
        ]

    def alternatives(self, segments, outputs):
        return [list(map(TEXT.target.words, self.nbest)) for _ in segments]


@pytest.fixture
def editor(lexicon):
    def make(decoder, **changes):
        judge = Judge(replace(lexicon, **changes), "en", "es")
        corrector = Reconsidered(Calibrated(decoder, Calibration((0, 1), (0, 1), 0), "toy"), judge)
        return Editor(corrector, TEXT, Spacing(), [within_limits, protecting(Protection()), judge])

    return make


def test_a_safe_alternative_takes_the_place_of_the_bare_mt(editor):
    decoder = Decoder("archivo de tabla válido", "archivo de mesa válido", "archivo de tabla no válido")
    [result] = editor(decoder).edit(["lima de mesa nulo"], ["invalid file of table"])
    assert (result.text, result.refused[0]) == ("archivo de tabla no válido", NEGATION_LOST)
    assert {edit.stage for edit in result.edits} == {"toy"}


def test_without_one_the_safe_edits_are_still_made(editor):
    [result] = editor(Decoder("archivo de cliente válido")).edit(
        ["lima de cliente nulo"], ["invalid file of client"]
    )
    assert (result.text, result.refused) == ("archivo de cliente nulo", (NEGATION_LOST,))


@pytest.mark.parametrize(
    ("src", "mt", "new", "expected"),
    [
        ("Selected", "Seleccionado", "seleccionado", "Seleccionado"),
        ("selected", "Seleccionado", "seleccionado", "seleccionado"),
        ("File of table", "Lima de mesa", "archivo de tabla", "Archivo de tabla"),
        (None, "Lima de mesa", "archivo de tabla", "Archivo de tabla"),
        ("file. The table", "lima. La mesa", "archivo . la tabla", "archivo. La tabla"),
    ],
)
def test_a_capital_goes_only_where_the_source_has_none(editor, src, mt, new, expected):
    assert editor(Decoder(new)).edit([mt], src and [src])[0].text == expected


def test_unfamiliar_text_gets_only_the_edits_that_are_sure_or_always_right(editor):
    familiar, novel = (
        ("el cliente no fue encontrado", "the client was not found"),
        ("ayer mi pobre abuela fue muy encontrado", "found"),
    )
    for (mt, src), confidence, made in [(familiar, 0.5, True), (novel, 0.5, False), (novel, 0.95, True)]:
        [result] = editor(Decoder(f"{mt}.", confidence=confidence)).edit([mt], [src])
        assert (bool(result.edits), result.refused) == (made, () if made else (UNFAMILIAR,))
    decoder = Decoder("ayer mi pobre abuela vio archivo", confidence=0.5)
    assert editor(decoder).edit(["ayer mi pobre abuela vio lima"], ["file"])[0].edits


def test_decomposed_accents_get_the_same_edits_in_their_own_form(editor):
    mt, expected = ("método de grupo y récord ", "método de clúster y registro ")
    for form in ("NFC", "NFD"):
        text = unicodedata.normalize(form, mt)
        [result] = editor(Decoder(expected)).edit([text], ["method of cluster and record"])
        assert result.text == unicodedata.normalize(form, expected)
        assert all(text[edit.start : edit.end] == edit.old for edit in result.edits)


def test_the_edits_that_fit_a_limit_are_made(editor):
    [result] = editor(Decoder("archivo de tabla")).edit(
        ["lima de mesa"], ["file of table"], limits=[Limits(13)]
    )
    assert (result.text, result.refused) == ("lima de tabla", ("length limit",))


def test_a_model_of_tokenised_text_refuses_raw_text(editor):
    tokenised = editor(Decoder("archivo ."))
    tokenised.refuses_raw_text = True
    assert tokenised.edit(["lima ."])[0].text == "archivo ."
    with pytest.raises(UserError, match=r"--tokenized.*raw text"):
        tokenised.edit(["la lima, y la mesa."])


def test_many_refused_edits_take_few_trials_and_hold_back_no_others(editor, monkeypatch):
    trials, take = [], Revision.take
    monkeypatch.setattr(Revision, "take", lambda *arguments: trials.append(1) or take(*arguments))
    mt = " ".join(f"%{number}$s a{number} lima b{number}" for number in range(1, 91))
    [result] = editor(Decoder(mt.replace("$s", "$d").replace("lima", "archivo"))).edit([mt])
    assert result.text == mt.replace("lima", "archivo") and len(result.refused) == 90
    assert len(trials) <= 2 * MAX_TRIALS + 1
