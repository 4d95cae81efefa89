import re

import pytest

from apecore.errors import UserError


def unit(attributes="", target="", extra=""):
    return (
        f'<trans-unit id="1" {attributes}><source>Save</source>'
        f"<target {target}>Sichern</target>{extra}</trans-unit>"
    )


def trados(attributes):
    return (
        '<trans-unit id="1"><source>Save</source><seg-source><mrk mtype="seg" mid="1_x0020_a">Save</mrk>'
        '</seg-source><target><g id="1"><mrk mtype="seg" mid="1_x0020_a">Sichern</mrk></g></target>'
        f'<sdl:seg-defs><sdl:seg id="1 a" {attributes}/></sdl:seg-defs></trans-unit>'
    )


def alternative(attributes, text="Retten", name="alt-trans", source="Save"):
    return f"<{name} {attributes}><source>{source}</source><target>{text}</target></{name}>"


@pytest.mark.parametrize(
    ("markup", "left_alone", "skipped"),
    [
        (unit(), None, None),
        (unit(target='state="translated"'), None, None),
        (unit(target='state="needs-review-translation"'), None, "unreviewed"),
        (unit(target='state-qualifier="mt-suggestion"'), None, "unreviewed"),
        (unit('approved="no"'), None, "unreviewed"),
        (unit('approved="yes"'), "confirmed", None),
        (unit(target='state="signed-off"'), "confirmed", None),
        (unit(target='state-qualifier="exact-match"'), "exact memory match", None),
        (unit(extra=alternative('match-quality="100%"', "Sichern")), "exact memory match", None),
        (unit(extra=alternative('match-quality="100" origin="MT"', "Sichern")), None, None),
        (unit(extra=alternative('match-quality="100%"')), None, None),
        (unit('translate="no"'), "locked", "locked"),
        (f'<group translate="no">{unit()}</group>', "locked", "locked"),
        ('<trans-unit id="1"><source>Save</source><target/></trans-unit>', "untranslated", "untranslated"),
        (trados('conf="Draft" origin="nmt"'), None, "unreviewed"),
        (trados('conf="Draft" origin="tm" percent="100"'), "exact memory match", "unreviewed"),
        (trados('conf="Translated" origin="interactive"'), "confirmed", None),
        (trados('conf="Draft" locked="true"'), "locked", "locked"),
        (unit('mq:status="MachineTranslated"'), None, "unreviewed"),
        (unit('mq:status="PreTranslated" mq:percent="101"'), "exact memory match", "unreviewed"),
        (unit('mq:status="ManuallyConfirmed"'), "confirmed", None),
        (unit('mq:status="PartiallyEdited" mq:locked="locked"'), "locked", "locked"),
    ],
)
def test_marks_decide_what_is_edited_and_what_is_learnt(xliff, apply, read, markup, left_alone, skipped):
    job = xliff(markup)
    result = apply(job, lambda _: "Speichern")
    assert list(result.left_alone) == ([left_alone] if left_alone else [])
    assert result.data == job.read_bytes().replace(b"Sichern", b"Sichern" if left_alone else b"Speichern", 1)
    triples = read(job, need_mt=False)
    assert list(read.skipped) == ([skipped] if skipped else [])
    assert [(src, pe) for src, _, pe in triples] == ([] if skipped else [("Save", "Sichern")])


@pytest.mark.parametrize(
    ("extra", "mt"),
    [
        (alternative('origin="MT"'), "Retten"),
        (alternative('origin="a.tmx"', "Merken") + alternative('origin="DeepL Pro"'), "Retten"),
        ('<alt-trans><target state-qualifier="mt-suggestion">Retten</target></alt-trans>', "Retten"),
        (alternative('matchtype="1" source="MT / Engine"', name="mq:insertedmatch"), "Retten"),
        (alternative('mq:status="MachineTranslated"', name="mq:historical-unit"), "Retten"),
        (alternative('matchtype="0"', name="mq:insertedmatch"), None),
        (alternative('origin="google-en-mt.tmx" match-quality="90"'), None),
        (alternative('origin="MT"', source="Save all"), None),
    ],
)
def test_mt_is_told_from_memory_matches(xliff, read, extra, mt):
    job = xliff(unit('mq:status="Proofread"', extra=extra))
    assert read(job, need_mt=False) == [("Save", mt, "Sichern")]


def test_a_file_without_mt_says_how_to_give_it(xliff, read):
    with pytest.raises(UserError, match=r"1 no MT.*--mt-command"):
        read(xliff(unit()))


def test_version_2(save, apply, read):
    file = """<file id="f"><unit id="u"><m:matches>
      <m:match ref="#a"><source>One</source><target>Memory</target></m:match>
      <m:match ref="#a" type="mt"><source><ph id="1"/>One</source><target><ph id="1"/>Ein</target></m:match>
      </m:matches>
      <segment id="a" state="final"><source><ph id="1"/>One</source>
        <target><ph id="1"/>Eins</target></segment>
      <ignorable><source> </source><target>zwo</target></ignorable>
      <segment state="initial"><source>Two</source><target><pc id="2">zwo</pc> </target></segment>
      <segment><source>Three</source></segment></unit></file>"""
    job = save(
        "job.xlf",
        '<xliff xmlns="urn:oasis:names:tc:xliff:document:2.0" xmlns:m="urn:oasis:names:tc:xliff:matches:2.0"'
        f' srcLang="en" trgLang="de">{file * 2}</xliff>',
    )
    assert read(job) == [("<x1/>One", "<x1/>Ein", "<x1/>Eins")] * 2
    assert read.skipped == {"unreviewed": 2, "untranslated": 2}
    result = apply(job, lambda text: text.replace("zwo", "zwei"))
    assert result.data == job.read_bytes().replace(b"zwo</pc>", b"zwei</pc>")
    assert result.ids == ["u/2", "2:u/2"]


def test_another_language_is_refused_naming_both(xliff, apply):
    assert apply(xliff(unit()), source_lang="en_GB", target_lang="deu").offered
    with pytest.raises(UserError, match="target language is de-DE, but the model's is fr"):
        apply(xliff(unit()), target_lang="fr")
    with pytest.raises(UserError, match="source language is en-US, but the model's is ja"):
        apply(xliff(unit()), source_lang="ja", target_lang="de")


def test_real_files_round_trip_and_take_edits_beside_tags(shared, apply):
    samples = [path for path in (shared / "data" / "cat-files").iterdir() if path.suffix != ".md"]
    beside_tags = 0
    for path in samples:
        options = {"target_lang": "fr"} if path.name == "multilanguage.tmx" else {}
        untouched = apply(path, **options)
        assert untouched.data == path.read_bytes()

        def mark(text):
            return re.sub(r"</?g\d+>|<x\d+/>|^", lambda match: "§" + match[0], text)

        edited = apply(path, mark, **options)
        assert len(edited.ids) == len(untouched.offered)
        assert apply(edited.path, **options).offered == [(src, mark(mt)) for src, mt in untouched.offered]
        encoding = "utf-16" if path.name == "ImportTest2A.tmx" else "utf-8"
        assert edited.data.decode(encoding).replace("§", "") == untouched.data.decode(encoding)
        beside_tags += sum("<g" in mt for _, mt in untouched.offered)
    assert len(samples) == 19
    assert beside_tags > 10


@pytest.mark.parametrize("name", ["memoq-tracked.mqxliff", "trados-feedback.sdlxliff"])
def test_deleted_text_is_neither_learnt_nor_edited(cases, read, apply, name):
    assert read(cases / name, need_mt=False)[0].pe == "Die Datei öffnen."
    assert not apply(cases / name, lambda text: text.replace("Akte", "Mappe")).ids


def test_what_trados_took_from_elsewhere_is_left_alone(cases, apply):
    assert apply(cases / "trados-origins.sdlxliff").left_alone == {
        "exact memory match": 2,
        "copy of the source": 1,
    }


def test_another_script_is_refused(cases, apply):
    assert apply(cases / "zh-hant.xlf", target_lang="zh-TW").offered
    with pytest.raises(UserError, match="is zh-Hant, but the model's is zh"):
        apply(cases / "zh-hant.xlf", target_lang="zh")


@pytest.mark.parametrize("end", ['<em startRef="m"/>', '<em startRef="m"></em>'])
def test_text_between_protecting_markers_is_one_tag(cases, save, apply, end):
    text = (cases / "sm-translate-no.xlf").read_text().replace('<em startRef="m"/>', end)
    result = apply(save("a.xlf", text), lambda text: text.replace("jetzt", "nun"))
    assert result.offered == [("See <x1/> now.", "Siehe <x1/> jetzt.")]
    assert result.data.decode() == text.replace("jetzt", "nun")
    assert apply(save("a.xlf", text.replace(end, ""))).left_alone == {"locked": 1}
