import pytest

from apecore.formats.unit import TOO_LONG


def lengthen(text):
    return text.replace("Akte", "Datei")


@pytest.mark.parametrize("name", ["maxwidth.xlf", "size-restriction.xlf"])
def test_an_edit_past_the_limit_is_counted(cases, apply, name):
    result = apply(cases / name, lengthen)
    assert (result.data, result.left_alone) == ((cases / name).read_bytes(), {TOO_LONG: 1})
    assert [limits.characters for limits in result.limits.values()] == [4]
    assert apply(cases / name, lambda _: "Akt").ids


@pytest.mark.parametrize(
    ("group", "unit", "target", "fits"),
    [
        ("", 'maxwidth="5" size-unit="char"', '<g id="1">Akte</g>', True),
        ("", 'maxwidth="5" size-unit="char"', 'Akte<x id="1" equiv-text="!"/>', False),
        ('maxwidth="4" size-unit="char"', "", "Akte", False),
        ('maxwidth="4" size-unit="char"', 'maxwidth="5"', "Akte", True),
        ("", 'maxwidth="200"', "Akte", False),
        ("", 'maxwidth="6" size-unit="byte"', "Akteä", False),
        ("", 'maxbytes="7"', "Akteä", True),
        ("", 'maxbytes="7"', 'Akte<ph id="1">&lt;br></ph>', False),
        ("", 'mq:maxlengthchars="4"', "Akte", False),
        ("", 'mq:maxlengthchars="-1"', "Akte", True),
    ],
)
def test_version_1(xliff, apply, group, unit, target, fits):
    markup = f'<trans-unit id="1" {unit}><source>File</source><target>{target}</target></trans-unit>'
    assert bool(apply(xliff(f"<group {group}>{markup}</group>"), lengthen).ids) == fits


@pytest.mark.parametrize(
    ("profiles", "group", "unit", "targets", "changed"),
    [
        ("", "", 's:sizeRestriction="2,5"', ["Akte"], 1),
        ("", "", 's:sizeRestriction="2,*"', ["Akte"], 1),
        ("", "", 's:sizeRestriction="7"', ['Akte<ph id="1" s:sizeInfo="3"/>'], 0),
        ("", "", 's:sizeRestriction="8"', ['<pc id="1" s:sizeInfo="3">Akte</pc>'], 1),
        ("", "", "", ['<pc id="1" s:sizeRestriction="4">Akte</pc>'], 0),
        ("", "", "", ['<pc id="1" s:sizeRestriction="1">a</pc> Akte'], 1),
        ("", "", 's:sizeRestriction="10"', ["Akte", "Akte"], 0),
        ("", "", 's:sizeRestriction="11"', ["Akte", "Akte"], 2),
        ("", 's:sizeRestriction="99"', "", ["Akte"], 0),
        ('generalProfile="acme:pixels"', "", 's:sizeRestriction="99"', ["Akte"], 0),
        ('storageProfile="xliff:utf16"', "", 's:storageRestriction="9"', ["Akte"], 0),
        ('storageProfile="xliff:utf16"', "", 's:storageRestriction="10"', ["Akte"], 1),
    ],
)
def test_version_2(save, apply, profiles, group, unit, targets, changed):
    segments = "<ignorable><source> </source></ignorable>".join(
        f"<segment><source>File</source><target>{target}</target></segment>" for target in targets
    )
    job = save(
        "a.xlf",
        '<xliff version="2.0" xmlns:s="urn:oasis:names:tc:xliff:sizerestriction:2.0"><file id="f">'
        f'<s:profiles {profiles}/><group {group}><unit id="1" {unit}>{segments}</unit></group>'
        "</file></xliff>",
    )
    assert len(apply(job, lengthen).ids) == changed
