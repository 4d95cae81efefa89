import pytest

from apecore.memory.exact import adapt


@pytest.mark.parametrize(
    ("old", "pe", "new", "expected"),
    [
        ("Wait 5 s", "5 s warten", "Wait 30 s", "30 s warten"),
        ("3 of 7", "von 7: 3", "7 of 9", "von 9: 7"),
        ("1.5 GB", "1,5 GB", "2.25 GB", "2,25 GB"),
        ("Hi {name}", "{name}, hallo", "Hi %s", "%s, hallo"),
        ("%s in %s", "%s bei %s", "%d in %s", "%d bei %s"),
        ("<b>Go</b> 2", "2 <b>los</b>", "<i>Go</i> 2", "2 <i>los</i>"),
        ("1 file", "eine Datei", "2 file", None),
        ("1 of 1", "1 von 1", "2 of 5", None),
    ],
)
def test_a_post_edit_takes_the_new_slots_where_their_places_are_clear(old, pe, new, expected):
    assert adapt(old, new, pe, "") == expected
