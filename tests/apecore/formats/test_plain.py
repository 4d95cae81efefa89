import gzip
import sys
from pathlib import Path

import pytest

from apecore.errors import UserError
from apecore.formats import read_scored


@pytest.mark.parametrize("suffix", [".strings", ".yml", ".YAML", ".properties", ".ini", ".ftl", ".resx"])
def test_resource_files_are_refused_with_advice(save, apply, suffix):
    with pytest.raises(UserError, match="Export its strings as XLIFF"):
        apply(save(f"de{suffix}", "Akte = Akte\n"))


@pytest.mark.parametrize(
    ("text", "advice"),
    [
        ('<?xml version="1.0"?>\n<root/>', r"\.xlf"),
        ('<!-- Job 1 -->\n<xliff\n version="1.2">', r"\.xlf"),
        ('# Note\nmsgid ""\nmsgstr ""\n', r"\.po"),
        ('{"src": "a", "mt": "b"}\n', r"\.jsonl"),
        ('/* Note */\n"open" = "Akte";\n', "Export"),
        ("source\tmt\r\na\tb\r\n", r"\.tsv"),
        ("Job 1\n\nEnglish\tGerman\na\tb\n", r"\.tsv"),
        ("Key\tde-DE\na\tb\n", r"\.tsv"),
        ('"Source";"MT"\na;b\n', r"\.csv"),
    ],
)
def test_other_formats_do_not_pass_as_lines(save, apply, monkeypatch, text, advice):
    with save("stdin", text).open() as stdin:
        monkeypatch.setattr(sys, "stdin", stdin)
        for path in (Path("-"), save("a.txt", text), save("b.txt", text.encode("utf-16"))):
            with pytest.raises(UserError, match=advice):
                apply(path, target_lang="de")
    with pytest.raises(UserError, match=advice):
        list(read_scored(path, [path], "de"))
    assert apply(save("a.mt", text), target_lang="de").offered


@pytest.mark.parametrize(
    "line",
    [
        "<b>Akte</b> öffnen",
        '<xliff:g id="n">%d</xliff:g> Akten',
        '<a href="x">Akte</a>',
        "<?xml fehlt",
        "<!DOCTYPE html> fehlt",
        "{count, plural, one {Akte} other {Akten}}",
        "Akte öffnen\tStrg+O",
        "Name\tOriginal",
        "Source, target",
    ],
)
def test_segments_with_tags_and_tabs_pass(save, apply, line):
    assert apply(save("a.txt", f"{line}\nb\n"), target_lang="de").offered == [(None, line), (None, "b")]


def test_columns_are_not_ignored(save, apply):
    with pytest.raises(UserError, match="--columns is for tables"):
        apply(save("a.txt", "a\tb\n"), columns="src=1,mt=2")


@pytest.mark.parametrize("name", ["a.mt", "a.po", "a.jsonl"])
def test_carriage_returns_alone_are_named(save, apply, name):
    with pytest.raises(UserError, match=r"carriage return \(CR\) alone"):
        apply(save(name, "a\rb\rc\r"))


@pytest.mark.parametrize("name", ["a.mt", "a.csv"])
@pytest.mark.parametrize("text", ["Akte", "Größe\n", "открыть файл\nзакрыть\n"])
@pytest.mark.parametrize("encoding", ["utf-16-le", "utf-16-be"])
def test_utf_16_without_a_bom_is_named(save, apply, name, text, encoding):
    with pytest.raises(UserError, match="UTF-16 without a BOM"):
        apply(save(name, text.encode(encoding)))


def test_an_edit_that_the_encoding_cannot_hold_is_counted(save, apply):
    result = apply(save("a.mt", "ä\nö\n".encode("cp1252")), {"ä": "✓", "ö": "€"}.get, encoding="cp1252")
    assert (result.data.decode("cp1252"), result.left_alone.total()) == ("ä\n€\n", 1)


def test_no_encoding_is_guessed(save, apply):
    path = save("a.mt", "a\nä\n".encode("cp1252"))
    with pytest.raises(UserError, match=r"line 2: not UTF-8.*--encoding"):
        apply(path)
    for name in ("nonsense", "hex"):
        with pytest.raises(UserError, match="no encoding called"):
            apply(path, encoding=name)


def test_an_endless_line_is_refused(save, apply):
    with pytest.raises(UserError, match=r"line 2: .* over 4 MB"):
        apply(save("a.mt.gz", gzip.compress(b"a\n") + gzip.compress(b"a " * (1 << 19)) * 1000))
