from dataclasses import dataclass

import msgspec
import pytest

from apecore.editing.editor import Editor
from apecore.editing.guards import protecting
from apecore.editing.protection import Protection
from apecore.editing.respacing import Respaced, Respacing
from apecore.text.edits import find_edits
from apecore.text.spacing import Spacing
from apecore.text.tokens import Tokenizer, Tokenizers

NAMES = ["un", "deux", "trois", "quatre", "cinq", "six"]


@dataclass
class Replacing:
    changes: dict
    needs_source, max_words = False, 100

    def propose(self, segments):
        return [
            [
                edit._replace(stage="phrase")
                for edit in find_edits(each.words, [self.changes.get(word, word) for word in each.words])
            ]
            for each in segments
        ]


def triples(src, mt, pe, names=NAMES):
    return [tuple(text and text.replace("X", name) for text in (src, mt, pe)) for name in names]


def edit(training, mt, src=None, language="fr", changes=None):
    tokenizers = Tokenizers.of("en", language, False)
    saved = msgspec.json.encode(Respacing.learn(training, tokenizers.target))
    corrector = Respaced(Replacing(changes or {}), msgspec.json.decode(saved, type=Respacing))
    return Editor(corrector, tokenizers, Spacing(), [protecting(Protection())]).edit([mt], src and [src])[0]


@pytest.mark.parametrize(
    ("language", "seen", "fixed", "mt", "expected"),
    [
        (
            "fr",
            "Voir <a> X </a> ici",
            "Voir <a>X</a> ici",
            "Ou <b> autre mot </b> là",
            "Ou <b>autre mot</b> là",
        ),
        ("fr", "Nom X : a", "Nom X\u00a0: a", "Taille de %s : 5", "Taille de %s\u00a0: 5"),
        ("zh", "打开X文件", "打开 X 文件", "保存PDF图像", "保存 PDF 图像"),
        (
            "hu",
            "X {name} -ban van",
            "X {name}-ban van",
            "A {app} -hoz és {app} neve",
            "A {app}-hoz és {app} neve",
        ),
    ],
)
def test_a_fix_of_spacing_carries_over(language, seen, fixed, mt, expected):
    result = edit(triples(None, seen, fixed), mt, language=language)
    assert result.text == expected
    assert {(each.stage, each.confidence) for each in result.edits} == {("spacing", 7 / 8)}


def test_the_sources_own_gap_at_a_tag_decides():
    training = triples("a <b>X</b>", "a <b> X</b>", "a <b>X</b>") + triples("a<i> X</i>", *["a<i> X</i>"] * 2)
    assert edit(training, "le <u> mot</u>", "the <u>word</u>").text == "le <u>mot</u>"
    assert edit(training, "le<u> mot</u>", "the<u> word</u>").edits == []


@pytest.mark.parametrize(
    "training",
    [
        triples(None, "X : a", "X\u00a0: a", NAMES[:2]),
        triples(None, "X : a", "X\u00a0: a", NAMES[:1]) * 9,
        triples(None, "X : a", "X\u00a0: a") + triples(None, "X : b", "X : b"),
        triples(None, "X : a", "X\n: a"),
    ],
    ids=["rare", "one segment, repeated", "as often left alone", "line break"],
)
def test_what_has_no_good_record_is_not_learnt(training):
    assert Respacing.learn(training, Tokenizer("fr", False)) == Respacing()


def test_an_exception_holds_against_a_wider_rule():
    training = triples(None, "X: a", "X\u00a0: a", [name * n for name in NAMES for n in (1, 2, 3)])
    training += triples(None, *["X 5: a"] * 2, NAMES[:3])
    assert edit(training, "7: b, %s: c").text == "7: b, %s\u00a0: c"


def test_tokenised_text_has_no_spacing_to_learn():
    assert Respacing.learn(triples(None, "X : a", "X\u00a0: a"), Tokenizer("fr", True)) == Respacing()


@pytest.mark.parametrize(("new", "expected"), [("dossier", "<a>dossier</a>"), ("…", "<a>…</a>")])
def test_beside_another_correctors_edit(new, expected):
    training = triples(None, "<a> X </a>", "<a>X</a>")
    result = edit(training, "<a> fichier </a>", changes={"fichier": new})
    assert (result.text, [each.stage for each in result.edits]) == (expected, ["phrase"])


def test_protection_binds_spacing_too():
    assert edit(triples(None, "X: a", "X : a"), "à 12:30: a").text == "à 12:30 : a"
