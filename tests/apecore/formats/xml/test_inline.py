from xml.etree import ElementTree

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from apecore.formats.xml.inline import TAG

BOLD = '<bpt id="1">&lt;b></bpt>', '<ept id="1">&lt;/b></ept>'


def test_tags_are_numbered_alike_in_source_and_target(xliff, apply):
    source = f'{BOLD[0]}a{BOLD[1]} <g id="7">b<x id="8"/></g><bx id="9"/>'
    target = f'<bx id="9"/><g id="7">B<x id="8"/></g> {BOLD[0]}A{BOLD[1]}<ph id="3">%s</ph>'
    assert apply(xliff((source, target))).offered == [
        ("<g1>a</g1> <g2>b<x3/></g2><x4/>", "<x4/><g2>B<x3/></g2> <g1>A</g1><x5/>")
    ]


def test_an_edit_lands_beside_tags_and_may_move_them(xliff, apply):
    group, image = "<g id = '2' ctype='a>b'>", '<ph id="3">&lt;img alt="<sub>der</sub>"></ph >'
    job = xliff(("x", f"der {group}Datei</g><!-- der -->{image}"))
    result = apply(job, lambda _: "<x3/><g1>die <b> &</g1> Datei<x2/>")
    expected = xliff(("x", f"{image}{group}die &lt;b&gt; &amp;</g> Datei<!-- der -->"))
    assert result.data == expected.read_bytes()


def test_text_that_looks_like_a_tag_stays_text(xliff, apply):
    target = '&lt;g1&gt;der&lt;/g1&gt; <g id="1">&lt;x2/&gt;</g>'
    job = xliff(('<g id="1">a</g>', target))
    result = apply(job, lambda text: text.replace("der", "die"))
    assert result.offered == [("<g3>a</g3>", "<g1>der</g1> <g3><x2/></g3>")]
    assert result.data == job.read_bytes().replace(b"der", b"die")


@pytest.mark.parametrize(
    ("new", "reason"),
    [
        ("</g1>a<g1><g2>b</g2>", "nested"),
        ("<g1>a<g2></g1>b</g2>", "nested"),
        ("<g1>a</g1> b", "drop or invent"),
        ("<g1>a</g1><g2>b</g2><x3/>", "drop or invent"),
        ("<g1>a</g1><g2>b</g2><g2></g2>", "drop or invent"),
        ("<g1>a\x01</g1><g2>b</g2>", "character"),
    ],
)
def test_edits_that_cannot_be_written_are_counted(xliff, apply, new, reason):
    job = xliff(("x", f'<g id="2">a</g>{BOLD[0]}b{BOLD[1]}'))
    result = apply(job, lambda _: new)
    assert result.data == job.read_bytes()
    assert [reason in key for key in result.left_alone.elements()] == [True]


def test_a_tag_that_the_mt_lost_can_be_restored(xliff, apply):
    result = apply(xliff(('<g id="4">Save</g>', "Sichern")), lambda text: f"<g1>{text}</g1>")
    assert b'<target><g id="4">Sichern</g></target>' in result.data


@pytest.mark.parametrize(
    "target", ["der &quot;A&quot;&#160;&amp;\r\n&#x42;", "<![CDATA[der <b>&amp;\r\n</b>]]>", "  der\t\n "]
)
def test_untouched_text_keeps_its_spelling(xliff, apply, target):
    job = xliff(("x", target))
    assert apply(job, lambda text: text.replace("der", "die")).data == job.read_bytes().replace(
        b"der", b"die"
    )


def test_comments_and_tracked_changes_are_not_learnt(xliff, read):
    target = (
        '<mrk mtype="x-sdl-comment">Die</mrk> <mrk mtype="x-sdl-deleted">Akte</mrk>'
        '<mrk mtype="x-sdl-added">Datei</mrk> <mrk mtype="protected">Acme</mrk>'
    )
    assert read(xliff(("x", target)), need_mt=False)[0].pe == "Die Datei <x1/>"


@settings(suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(
    st.permutations(["<g1>", "</g1>", "<g2>", "</g2>", "<x3/>"]),
    st.lists(st.text("a <>&]'\"\r\nü😀", max_size=4), min_size=5, max_size=5),
    st.sampled_from(["a", "<![CDATA[a]]>", "&#97;\r\n"]),
)
def test_any_edit_is_written_faithfully_or_not_at_all(xliff, apply, tags, words, old):
    job = xliff(("x", f'<g id="2">{old}</g>{BOLD[0]}b{BOLD[1]}<x id="3"/>'))
    new = "".join(word + tag for word, tag in zip(words, tags, strict=True))
    result = apply(job, lambda _: new)
    ElementTree.fromstring(result.data)
    if result.ids:
        assert TAG.sub("", apply(result.path).offered[0][1]) == "".join(words)
    else:
        assert result.data == job.read_bytes()
