import re
from collections import Counter
from dataclasses import dataclass
from itertools import pairwise

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from apecore.editing.corrector import make_segments
from apecore.editing.editor import Editor
from apecore.editing.guards import protecting
from apecore.editing.protection import Protection
from apecore.storage.lines import read_lines
from apecore.text.edits import WordEdit, find_edits
from apecore.text.limits import Limits
from apecore.text.spacing import Spacing
from apecore.text.tokens import Tokenizer, Tokenizers


@dataclass
class Scripted:
    edits: list
    needs_source: bool = False
    max_words: int = 30

    def propose(self, segments):
        return [self.edits for _ in segments]


def make_editor(corrector, language="en", tokenized=False, protect=True, min_confidence=0.0):
    tokenizers = Tokenizers.of(None, language, tokenized)
    guards = [protecting(Protection())] if protect else []
    return Editor(corrector, tokenizers, Spacing.learn([], tokenizers.target), guards, min_confidence)


def edit_towards(text, goal, **options):
    editor = make_editor(Scripted([]), **options)
    edits = find_edits(*map(editor.tokenizers.target.words, (text, goal)))
    editor.corrector.edits = [edit._replace(stage="phrase") for edit in edits]
    return editor.edit([text], None)[0]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("  a\u00a0 “b”  old ,c\t", "  a\u00a0 “b”  new ,c\t"),
        ("a b, c", "a, c"),
        ("a b c", "a (b), c."),
        ("a (b) c", "a b c"),
        ('type "%s" here', "type «%s» here"),
        ("a b c", 'a "b" c'),
        (" a b ", " b "),
        (" a b ", " a "),
        (" a \n", " b a c \n"),
        ("a b\nc d", "a\nc d"),
        ("a b\r\nc d", "a b\r\nd"),
        ("a\nb", "a.\nb"),
        ("a\nb", "a\nc b"),
        ("a\u2028b\tc", "x\u2028b\tz"),
        ("<g1>a</g1><x2/>b", "<g1>c d</g1><x2/>e"),
        ("a <g1>b</g1>", "a c <g1>b</g1> d"),
        ('<a href="x y">a</a> b c d e', 'b c d e <a href="x y">a</a>'),
    ],
)
def test_spacing_around_edits(text, expected):
    assert edit_towards(text, expected).text == expected


@pytest.mark.parametrize(
    ("language", "text", "expected"),
    [
        ("ja", "ファイルは%sで開く", "画像を%sで開きます。"),
        ("zh", "不能打开 PDF 档案", "无法打开 PDF 文件。"),
    ],
)
def test_no_spaces_are_invented(language, text, expected):
    assert edit_towards(text, expected, language=language).text == expected


@pytest.mark.parametrize(
    ("text", "goal", "expected"),
    [
        ("&Akte öffnen", "Datei öffnen", "&Datei öffnen"),
        ("Neue _Akte", "Neue leere Akte", "Neue leere _Akte"),
        ("(~Akte) zu", "(die Ablage) zu", "(die ~Ablage) zu"),
        ("_Öffnen die Akte", "Nun die Akte öffnen", "Nun die Akte _öffnen"),
        ("L_ock layer", "Bloquear layer", "_Bloquear layer"),
        ("_Lock layer", "Blo_quear layer", "Blo_quear layer"),
        ("set max_size", "set size", "set max_size"),
        ("_Open it", "it", "_Open it"),
    ],
)
def test_a_mnemonic_follows_its_word(text, goal, expected):
    assert edit_towards(text, goal).text == expected


def test_an_edit_is_the_smallest_span():
    result = edit_towards("a old b c d e", "a new b d x e", tokenized=True)
    spans = [(edit.start, edit.end, edit.old, edit.new, edit.stage) for edit in result.edits]
    assert spans == [
        (2, 5, "old", "new", "phrase"),
        (8, 10, "c ", "", "phrase"),
        (12, 12, "", "x ", "phrase"),
    ]


@pytest.mark.parametrize(("text", "goal"), [("a b\nc d", "a x d"), ("a\nb\nc", "a c"), ("a b", "")])
def test_lines_and_segments_are_never_lost(text, goal):
    assert edit_towards(text, goal, protect=False).text == text


def test_empty_and_long_segments_pass_through():
    editor = make_editor(Scripted([WordEdit(0, 0, ("x",), 0)], needs_source=True))
    long = "a " * 31
    results = editor.edit(["", " \n", long, "a", "a"], ["s", "s", "s", long, ""])
    assert [result.text for result in results] == ["", " \n", long, "a", "x a"]
    assert [result.too_long for result in results] == [False, False, True, True, False]


def test_a_group_is_refused_whole_and_the_others_stay():
    move = [WordEdit(0, 2, (), 0), WordEdit(3, 3, ("a",), 0)]
    corrector = Scripted([*move, WordEdit(4, 5, ("new",), 1)])
    assert make_editor(corrector).edit(["a %s b c old"])[0].text == "a %s b c new"
    assert make_editor(corrector, protect=False).edit(["a %s b c old"])[0].text == "b a c new"


@pytest.mark.parametrize(
    ("text", "goal", "expected"),
    [
        ("x old %s y", "x new %d y", "x new %s y"),
        ("Ago 1 month", "ago a month", "ago 1 month"),
        ("x %s old y", "x very new one y", "x %s very new one y"),
        ("x old y", "x {0} new y", "x new y"),
        ("x one y", "x just 1 y", "x one y"),
        ("%d of %s", "%s has %d", "%d of %s"),
    ],
)
def test_the_words_beside_a_refused_placeholder_are_still_edited(text, goal, expected):
    assert edit_towards(text, goal).text == expected


def test_unsure_edits_are_left_out():
    corrector = Scripted([WordEdit(0, 1, ("x",), 0, 0.4), WordEdit(2, 3, ("y",), 1, 0.9)])
    assert make_editor(corrector, min_confidence=0.5).edit(["a b c"])[0].text == "a b y"


ITEMS = ["%s", "%d", "%1$s", "{0}", "{{ x }}", "<b>", "</b>", '<a href="x y">', "&amp;", "www.example.org"]
ITEMS += ["me@example.org", "/usr/bin", "42", "7.5", "&File"]
WORDS = [*ITEMS, "one", "two", "Three", ",", "(", ")", '"', "«", "»", "!"]


@st.composite
def segments_with_edits(draw):
    words = draw(st.lists(st.sampled_from(WORDS), min_size=1, max_size=10))
    text = "".join(draw(st.sampled_from([" ", " ", "  ", "\n", "\u00a0"])) + word for word in words) + " "
    cuts = sorted(draw(st.lists(st.integers(0, len(words)), min_size=2, max_size=8)))
    new_words = st.lists(st.sampled_from(Tokenizer("en", False).words(" ".join(WORDS))), max_size=2)
    spans = zip(cuts[::2], cuts[1::2], strict=False)
    return text, [WordEdit(*span, tuple(draw(new_words)), draw(st.integers(0, 3))) for span in spans]


@settings(max_examples=400)
@given(segments_with_edits(), st.booleans())
def test_random_edits_break_nothing(case, protect):
    text, edits = case
    result = make_editor(Scripted(edits), protect=protect).edit([text])[0]
    rebuilt = text
    for edit in reversed(result.edits):
        assert text[edit.start : edit.end] == edit.old != edit.new
        rebuilt = rebuilt[: edit.start] + edit.new + rebuilt[edit.end :]
    assert rebuilt == result.text
    assert all(first.end <= second.start for first, second in pairwise(result.edits))
    for layout in (r"\n", r"\A\s*", r"\s*\Z"):
        assert re.findall(layout, rebuilt) == re.findall(layout, text)
    if protect:
        placeholders = re.compile("|".join(map(re.escape, ITEMS)).replace("File", "(?=[A-Za-z])"))
        assert Counter(placeholders.findall(rebuilt)) == Counter(placeholders.findall(text))
        for ordered in ("%[sd]", "<[^>]+>"):
            assert re.findall(ordered, rebuilt) == re.findall(ordered, text)


@given(
    *[st.lists(st.sampled_from("abc,"), min_size=1, max_size=8).map(" ".join)] * 2, st.sampled_from(["", " "])
)
def test_tokenised_text_becomes_its_goal(text, goal, margin):
    assert edit_towards(margin + text, goal, tokenized=True).text == margin + goal


@pytest.mark.parametrize(("corpus", "least"), [("wmt-en-de-it", 990), ("wmt-de-en-medical", 980)])
def test_few_real_post_edits_are_refused(shared, corpus, least):
    editor = make_editor(Scripted([]), tokenized=True)
    triples = zip(
        *(read_lines(shared / f"data/{corpus}/dev.{side}") for side in ("src", "mt", "pe")), strict=True
    )
    reached = sum(
        editor.apply(*make_segments(editor.tokenizers, [mt], [src]), find_edits(mt.split(), pe.split())).text
        == pe
        for src, mt, pe in triples
    )
    assert reached >= least


class Answering:
    needs_source, max_words = False, 30

    def __init__(self, answer):
        self.answer = answer

    def propose(self, segments):
        return [segment.edits_to(self.answer) for segment in segments]


@pytest.mark.parametrize(
    ("text", "answer", "spans"),
    [
        ("<a> Sign in </a>", "<a>Sign in</a>", [(" ", ""), (" ", "")]),
        ("Nom : x", "Nom\u00a0: x", [(" ", "\u00a0")]),
        ("a b, c d", "x - y  z, c d !", [("a b", "x - y  z"), ("", " !")]),
        ("a _Open b", "a _Close b", [("_Open", "_Close")]),
    ],
)
def test_a_corrector_may_answer_with_text_and_its_spacing_is_kept(text, answer, spans):
    [result] = make_editor(Answering(answer)).edit([text])
    assert (result.text, [(edit.old, edit.new) for edit in result.edits]) == (answer, spans)


def test_a_corrector_sees_the_raw_segment_with_its_id_and_limits():
    seen = []
    corrector = Scripted([])
    corrector.propose = lambda segments: [seen.extend(segments) or []]
    make_editor(corrector).edit(["a,  b"], ["c."], ["unit-1"], [Limits(characters=9)])
    [segment] = seen
    assert (segment.mt, segment.words, segment.src, segment.source_words) == (
        "a,  b",
        ["a", ",", "b"],
        "c.",
        ["c", "."],
    )
    assert (segment.id, segment.limits.characters) == ("unit-1", 9)
