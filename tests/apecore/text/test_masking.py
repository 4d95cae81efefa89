import shutil
from functools import partial

import pytest

from apecore.data.mt_command import translate
from apecore.text.masking import translate_with_placeholders


def shout(lines):
    return [line.upper() for line in lines]


@pytest.mark.parametrize(
    ("source", "mt"),
    [
        ("open %s, {name} and %(count)d", "OPEN %s, {name} AND %(count)d"),
        (
            "click <g1>here</g1><x2/> or <a href='x'>there</a>",
            "CLICK <g1>HERE</g1><x2/> OR <a href='x'>THERE</a>",
        ),
        ("use --force, -v or `make all` in x-values", "USE --force, -v OR `make all` IN X-VALUES"),
        ("{n, plural, one {# file} other {# files}}", "{n, plural, one {# FILE} other {# FILES}}"),
        ("see {1} of {0} at https://a.org/b", "SEE {1} OF {0} AT https://a.org/b"),
        ("%s: %d", "%s: %d"),
    ],
)
def test_what_the_engine_would_damage_is_hidden_from_it(source, mt):
    assert translate_with_placeholders(shout, [source]) == [mt]


def test_text_that_survives_is_sent_once_and_as_it_is():
    sent = []
    assert (
        translate_with_placeholders(lambda lines: sent.extend(lines) or lines, ["a %s"] * 2) == ["a %s"] * 2
    )
    assert sent == ["a %s"]


@pytest.mark.parametrize(
    ("source", "change"),
    [
        ("a %s", lambda words: words[:1]),
        ("a %s", lambda words: words * 2),
        ("%d a %s", reversed),
        ("<b> a </b>", reversed),
        ("a", lambda _: []),
        ("a", lambda words: [*words, "%s"]),
    ],
)
def test_a_damaged_translation_is_dropped(source, change):
    def engine(lines):
        return [" ".join(change(line.split())) for line in lines]

    assert translate_with_placeholders(engine, [source]) == [""]


@pytest.mark.skipif(not shutil.which("apertium"), reason="needs Apertium")
def test_apertium_keeps_placeholders_and_moves_no_word_between_segments():
    mt = translate_with_placeholders(
        partial(translate, "apertium -u eng-spa"), ["big", "house", "Hello {name}"]
    )
    assert [text.lower() for text in mt] == ["grande", "casa", "hola {name}"]
