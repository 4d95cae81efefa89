import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from apecore.text.content_words import ContentWords
from moses_wrappers.blocking import Blocker

WORDS = ["the", "of", ",", "file", "name", "filename"]
CONTENT = ContentWords(frozenset({"the", "of"}))
PHRASES = st.lists(st.sampled_from(WORDS), min_size=1, max_size=4)


@given(st.lists(st.tuples(PHRASES, PHRASES, st.integers(1, 3)), min_size=1))
def test_blocks_just_the_weak_pairs_that_drop_or_add(pairs):
    *sides, counts = zip(*pairs, strict=True)
    f, e = (np.array([[*map(WORDS.index, p), -1, -1, -1][:4] for p in side]) for side in sides)
    expected = [n < 3 and bool(CONTENT.dropped(a, b) or CONTENT.dropped(b, a)) for a, b, n in pairs]
    assert Blocker(WORDS, CONTENT, 3).blocks(f, e, np.array(counts)).tolist() == expected
