import gzip
import tracemalloc
from types import SimpleNamespace

import pytest

from apecore.errors import UserError
from apecore.formats import post_edit_file
from apecore.storage import lines


def memory(*units, prolog=""):
    rows = (
        "".join(f'<tuv xml:lang="{code}"><seg>{text}</seg></tuv>' for code, text in unit.items())
        for unit in units
    )
    body = "".join(f"<tu>{row}</tu>\r\n" for row in rows)
    return f'{prolog}<tmx version="1.4"><header srclang="en"/><body>\r\n{body}</body></tmx>\r\n<!-- end -->'


@pytest.mark.parametrize(
    ("declared", "bom", "encoding"),
    [("UTF-8", "\ufeff", "utf-8"), ("UTF-16", "\ufeff", "utf-16-be"), ("windows-1252", "", "cp1252")],
)
@pytest.mark.parametrize("block_bytes", [7, 1 << 16])
def test_only_the_target_changes(save, apply, monkeypatch, declared, bom, encoding, block_bytes):
    monkeypatch.setattr(lines, "BLOCK_BYTES", block_bytes)
    prolog = f"{bom}<?xml version='1.0' encoding='{declared}'?><!DOCTYPE tmx SYSTEM 'tmx14.dtd'>"
    unit = {"DE-de": 'größe<ph x="1">ö</ph>', "fr": "ö", "en": "size"}
    text = memory(unit, {"en": "ö"}, unit, prolog=prolog)
    result = apply(
        save("a.tmx", text.encode(encoding)),
        lambda text: text.replace("größe", "Größe ✓"),
        source_lang="en",
        target_lang="de",
    )
    assert result.data == text.replace("größe", "Größe ✓").encode(encoding, "xmlcharrefreplace")
    assert (result.offered[0], result.ids) == (("size", "größe<x1/>"), [1, 3])


def test_the_closest_language_is_edited(save, apply):
    path = save("a.tmx", memory({"en": "bus", "pt-PT": "autocarro", "pt-BR": "ônibus"}))
    assert apply(path, target_lang="pt_BR").offered == [("bus", "ônibus")]
    with pytest.raises(UserError, match="in en, pt-BR, pt-PT, but none in de"):
        apply(path, target_lang="de")
    with pytest.raises(UserError, match="source language is en, but the model's is pt"):
        apply(path, source_lang="pt", target_lang="en")
    with pytest.raises(UserError, match="--target-lang"):
        apply(path)


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (memory({"de": "a"}, {"de": "b & c"}), "line 3: malformed XML"),
        (memory({"de": "a"})[:-30], "line 2: malformed XML"),
        ("", "line 1: malformed XML"),
        ("<html/>", "expected a <tmx> document"),
        (memory({"de": "&b;"}, prolog='<!DOCTYPE tmx [<!ENTITY a "aa"><!ENTITY b "&a;&a;">]>'), "entities"),
        (memory({"de": "&a;"}, prolog='<!DOCTYPE tmx [<!ENTITY a SYSTEM "other.txt">]>'), "entities"),
        (memory({"de": "&nbsp;"}, prolog='<!DOCTYPE tmx SYSTEM "tmx14.dtd">'), "line 2: .*'nbsp'"),
        (memory({"de": "<hi>" * 300}), "nested more than"),
        (memory(prolog='<?xml version="1.0" encoding="Shift_JIS"?>'), "Shift_JIS is not supported"),
    ],
)
def test_bad_xml_is_refused(save, read, content, message):
    with pytest.raises(UserError, match=message):
        read(save("a.tmx", content))


@pytest.mark.parametrize("name", ["a.tmx.gz", "a.csv.gz", "a.jsonl.gz", "a.po.gz"])
def test_an_endless_record_is_refused(save, read, name):
    with pytest.raises(UserError, match="may not be over 4 MB"):
        read(save(name, gzip.compress(b"<tmx><tu>") + gzip.compress(b"a" * (1 << 20)) * 1000))


def test_memory_does_not_grow_with_the_file(save, tmp_path):
    def peak(count):
        path = save("a.tmx", memory(*[{"en": "a" * 200, "de": "b" * 200}] * count))
        tracemalloc.start()
        post_edit_file(
            path, tmp_path / "b.tmx", lambda mt, *_: [SimpleNamespace(text="c") for _ in mt], batch_size=50
        )
        size = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        return size

    assert peak(5000) < 1.5 * peak(500)


def test_one_variant_is_read_in_the_whole_file(cases, save, apply):
    result = apply(cases / "pt-variants.tmx", str.upper, target_lang="pt-BR")
    assert result.data.count("ECRÃ".encode()) == 1
    assert result.left_alone == {"only in another variant of the language": 1}
    units = {"en": "a", "pt-PT": "pt"}, {"en": "b", "pt-BR": "br"}
    assert apply(save("a.tmx", memory(*units)), target_lang="pt-BR").offered == [("b", "br")]
    assert apply(save("a.tmx", memory(units[0])), target_lang="pt-BR").offered == [("a", "pt")]


@pytest.mark.parametrize(("language", "text"), [("zh", "软件"), ("zh-Hant", "軟體"), ("zh-HK", "軟體")])
def test_scripts_never_mix(cases, save, read, language, text):
    assert read(cases / "zh-script.tmx", language, need_mt=False) == [("Software", None, text)]
    with pytest.raises(UserError, match="none in sr-Latn"):
        read(save("a.tmx", memory({"en": "a", "sr-Cyrl": "б"})), "sr-Latn", need_mt=False)


def test_the_original_of_a_unit_is_not_edited(cases, apply):
    result = apply(cases / "tu-srclang.tmx", source_lang="en", target_lang="de")
    assert result.left_alone == {"original, not a translation": 1}
