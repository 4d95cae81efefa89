import pytest

from apecore.text.limits import Limits


@pytest.mark.parametrize(
    ("limits", "old", "new", "allowed"),
    [
        (Limits(), "a", "abc", True),
        (Limits(3), "a", "äöü", True),
        (Limits(3), "a", "abcd", False),
        (Limits(3), "abcde", "vwxyz", True),
        (Limits(3), "abcde", "abcdef", False),
        (Limits(bytes=3), "a", "äö", False),
        (Limits(bytes=4, encoding="utf-16-le"), "a", "あい", True),
        (Limits(1, form="NFC"), "a", "a\u0308", True),
        (Limits(4, tags=(("<x1/>", 2, 0),)), "a<x1/>", "ab<x1/>", True),
        (Limits(4, tags=(("<x1/>", 2, 0),)), "a<x1/>", "abc<x1/>", False),
        (Limits(spans=(("<g1>", "</g1>", Limits(1)),)), "<g1>a</g1>b", "<g1>a</g1>bb", True),
        (Limits(spans=(("<g1>", "</g1>", Limits(1)),)), "<g1>a</g1>b", "<g1>aa</g1>", False),
    ],
)
def test_an_edit_neither_passes_a_limit_nor_goes_further_past_it(limits, old, new, allowed):
    assert limits.allows(old, new) == allowed
