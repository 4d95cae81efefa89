import gzip
import tracemalloc
from types import SimpleNamespace

import pytest

from apecore.errors import UserError
from apecore.formats import post_edit_file, streams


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
    monkeypatch.setattr(streams, "BLOCK_BYTES", block_bytes)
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
