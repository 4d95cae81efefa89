from hypothesis import given
from hypothesis import strategies as st

from apecore.text.moses_escapes import escape, unescape


def test_uses_the_escapes_of_moses():
    assert escape(["a|b", "<[&]>", "'\""]) == "a&#124;b &lt;&#91;&amp;&#93;&gt; &apos;&quot;"


@given(st.lists(st.sampled_from(["&", "amp;", "#124;", "|", "lt;", "\x00", "\x7f", "é", " "])))
def test_round_trips(pieces):
    words = "".join(pieces).split()
    assert unescape(escape(words).split()) == words
