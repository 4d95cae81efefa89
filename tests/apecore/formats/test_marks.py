"""What `--annotate` and `--mt-command` write, in every format that can hold it."""

import csv
import io
import json
import os
import shutil
import subprocess
import textwrap
from pathlib import Path

import openpyxl
import pytest
from lxml import etree

from apecore.errors import UserError

SOURCES = ["Open the file", 'Say "hi", & go']
MT = ["Akte öffnen", 'Sag "hallo", & geh']
V1 = (
    '<xliff version="1.2" xmlns="urn:oasis:names:tc:xliff:document:1.2"><file original="a" datatype="html" '
    'source-language="en" target-language="de"><body>\n{}\n</body></file></xliff>'
)
V2 = (
    '<xliff version="2.0" xmlns="urn:oasis:names:tc:xliff:document:2.0" srcLang="en">'
    '<file id="f">\n{}\n</file></xliff>'
)
HEADER = (
    'msgid ""\nmsgstr "Language: de\\nContent-Type: text/plain; charset=UTF-8\\n'
    'Plural-Forms: nplurals=2; plural=n!=1;\\n"\n'
)
NAMES = ["a.xlf", "a.2.xlf", "a.utf16.xlf", "a.po", "a.csv", "a.tsv", "a.jsonl", "a.xlsx"]
FILL = {"source_lang": "en", "target_lang": "de"}


def fix(text):
    return text.replace("Akte", "Datei")


def engine(lines):
    return [dict(zip(SOURCES, MT, strict=True)).get(line, line.replace("file", "Akte")) for line in lines]


def write(path, rows):
    escaped = [[text.replace("&", "&amp;") for text in row] for row in rows]
    pairs = [f"<source>{src}</source>" + f"<target>{mt}</target>" * bool(mt) for src, mt in escaped]
    if path.name == "a.2.xlf":
        path.write_text(
            V2.format('<unit id="u">' + "".join(f"<segment>{each}</segment>" for each in pairs) + "</unit>")
        )
    elif path.suffix == ".xlf":
        units = "".join(f'<trans-unit id="{at}">{each}</trans-unit>' for at, each in enumerate(pairs))
        path.write_text(V1.format(units), "utf-16" if "16" in path.name else "utf-8")
    elif path.suffix == ".po":
        quoted = [[json.dumps(text, ensure_ascii=False) for text in row] for row in rows]
        path.write_text(HEADER + "".join(f"\n#: a.c:1\nmsgid {src}\nmsgstr {mt}\n" for src, mt in quoted))
    elif path.suffix == ".jsonl":
        path.write_text("".join(json.dumps({"source": src, "target": mt or None}) + "\n" for src, mt in rows))
    elif path.suffix == ".xlsx":
        book = openpyxl.Workbook()
        for row in [("Source", "Target"), *rows]:
            book.active.append([text or None for text in row])
        book.save(path)
    else:
        with path.open("w", newline="") as file:
            csv.writer(file, "excel" if path.suffix == ".csv" else "excel-tab").writerows(
                [("Source", "Target"), *rows]
            )
    return path


def confirm(path):
    """As a reviewer who agrees with every target."""
    if path.suffix == ".xlsx":
        book = openpyxl.load_workbook(path)
        book.active.delete_cols(5)
        return book.save(path)
    encoding = "utf-16" if "16" in path.name else "utf-8"
    text = path.read_text(encoding).replace("#, fuzzy\n", "").replace("needs review", "")
    return path.write_text(
        text.replace("needs-review-translation", "final").replace("initial", "final"), encoding
    )


@pytest.mark.parametrize("name", NAMES)
def test_an_annotated_file_keeps_the_engines_mt_and_is_not_edited_again(name, tmp_path, apply, read):
    job = write(tmp_path / name, list(zip(SOURCES, MT, strict=True)))
    first = apply(job, fix, annotate=True, all=True)
    assert read(first.path) == list(zip(SOURCES, MT, map(fix, MT), strict=True))
    for annotate in (True, False):
        again = apply(first.path, str.upper, annotate=annotate, all=True)
        assert (again.data, again.left_alone) == (first.data, {"post-edited before": 2})


@pytest.mark.parametrize("name", NAMES)
def test_filled_segments_teach_nothing_until_they_are_reviewed(name, tmp_path, apply, read):
    job = write(tmp_path / name, [(source, "") for source in SOURCES])
    first = apply(job, fix, translate=engine, annotate=True, **FILL)
    assert (first.filled, read(first.path), read.skipped) == (2, [], {"unreviewed": 2})
    assert apply(first.path, str.upper, translate=engine, annotate=True, **FILL).data == first.data
    confirm(first.path)
    assert read(first.path) == list(zip(SOURCES, MT, map(fix, MT), strict=True))


@pytest.mark.parametrize("name", NAMES)
def test_filling_leaves_translations_and_damaged_placeholders_alone(name, tmp_path, apply):
    job = write(tmp_path / name, [("One file", "Eine Akte"), ("Open %s", ""), ("A file", "")])
    result = apply(job, fix, translate=lambda lines: ["Akte"] * len(lines), **FILL)
    assert (result.filled, result.left_alone.total()) == (1, 2)
    assert apply(result.path, all=True).offered == [("One file", "Eine Akte"), ("A file", "Datei")]


@pytest.mark.parametrize("name", NAMES)
def test_the_mt_is_found_in_the_annotated_file_if_the_review_lost_it(name, tmp_path, apply, read):
    annotated = apply(
        write(tmp_path / name, list(zip(SOURCES, MT, strict=True))), fix, annotate=True, all=True
    )
    reviewed = write(tmp_path / name, [(source, "Gut") for source in SOURCES])
    assert [triple.mt for triple in read(f"{annotated.path}::{reviewed}")] == MT


@pytest.mark.parametrize("name", ["a.csv", "a.jsonl", "a.xlsx"])
def test_a_later_edit_of_ours_is_no_review(name, tmp_path, apply, read):
    filled = apply(write(tmp_path / name, [("A file", "")]), translate=engine)
    edited = apply(filled.path, fix)
    assert (len(edited.ids), read(edited.path, need_mt=False), read.skipped) == (1, [], {"unreviewed": 1})


def test_a_filled_cell_may_keep_its_sources_dash_but_no_call(tmp_path, apply):
    sources = ["  -f, --file  a file", "- a file", "-a+cmd|' /C calc'!A0", "-a+SUM(A1)", "-2+3 a", "+a", "@a"]
    result = apply(write(tmp_path / "a.csv", [(source, "") for source in sources]), translate=list)
    assert [source for source, _ in apply(result.path).offered] == sources[:2]


def test_a_row_whose_text_was_changed_is_reviewed(tmp_path, apply, read):
    result = apply(
        write(tmp_path / "a.csv", [("A file", ""), ("B file", "")]), fix, translate=engine, annotate=True
    )
    result.path.write_text(result.path.read_text().replace(",A Datei,", ",Eine Datei,"))
    assert read(result.path) == [("A file", "A Akte", "Eine Datei")]


@pytest.mark.parametrize(
    ("name", "table"), [("a.csv", "id,source\n1,A file\n"), ("a.jsonl", '{"src":"A file"}\n')]
)
def test_a_table_of_sources_gets_a_column_of_mt(name, table, save, apply):
    assert apply(apply(save(name, table), fix, translate=engine).path).offered == [("A file", "A Datei")]


def test_the_reviewer_may_work_in_the_mt_column_or_beside_it(save, apply, read):
    for table, pe in (("src,mt\nfile,Akte\n", "Datei"), ("src,mt,pe\nfile,Akte,Dokument\n", "Dokument")):
        assert read(apply(save("a.csv", table), fix, annotate=True).path) == [("file", "Akte", pe)]


def test_no_added_cell_is_a_formula(tmp_path, apply, read):
    mt = ["- Akte", "+1 Akte", "@Akte", "'-Akte", "'Akte'"]
    result = apply(write(tmp_path / "a.csv", [("s", text) for text in mt]), fix, annotate=True)
    rows = list(csv.reader(io.StringIO(result.data.decode())))
    assert not [cell for row in rows for cell in row[2:] if cell.startswith(("=", "+", "-", "@"))]
    assert [triple.mt for triple in read(result.path)] == mt
    for name, filled in (("b.csv", 0), ("b.xlsx", 1)):
        result = apply(write(tmp_path / name, [("sum", "")]), translate=lambda _: ["=1+1"], annotate=True)
        assert result.filled == filled
    row = list(openpyxl.load_workbook(result.path, read_only=True).active)[1]
    assert [(cell.value, cell.data_type) for cell in row[1:3]] == [("=1+1", "s")] * 2


@pytest.mark.parametrize(
    ("name", "content", "options", "cause"),
    [
        ("a.mt", "a\n", {}, "no place for notes"),
        ("a.tmx", "", {}, "no place for notes"),
        ("a.csv", "a,b\n", {"columns": "src=1,mt=2"}, "needs a header"),
    ],
)
def test_a_file_with_no_place_for_marks_is_refused(name, content, options, cause, save, apply):
    with pytest.raises(UserError, match=cause):
        apply(save(name, content), annotate=True, **options)


CATALOGUE = (
    HEADER
    + """
#~ msgid "old"
#~ msgstr "alt"

# Mind the length.
#. A button
#, c-format
msgid "%d file"
msgid_plural "%d files"
msgstr[0] ""
msgstr[1] ""

#| msgid "before"
msgid "A file\\n"
"with a rather long second line, which is well-known to make some tools wrap its comment\\n"
msgstr ""
"""
)


@pytest.mark.skipif(not shutil.which("msgfmt"), reason="needs gettext")
@pytest.mark.parametrize("line_end", ["\n", "\r\n"])
def test_gettext_accepts_and_keeps_the_comments(line_end, save, apply, read):
    result = apply(save("a.po", CATALOGUE.replace("\n", line_end)), fix, translate=engine, annotate=True)
    assert (result.filled, result.data.count(b"#, fuzzy"), result.data.count(b"\n")) == (
        3,
        2,
        result.data.count(line_end.encode()),
    )
    subprocess.run(["msgfmt", "--check", "--use-fuzzy", "-o", os.devnull, result.path], check=True)
    reviewed = save("b.po", subprocess.check_output(["msgattrib", "--clear-fuzzy", result.path]))
    assert [triple.mt for triple in read(reviewed)][:2] == ["%d Akte", "%d Aktes"]
    assert "\n# Mind the length.\n# chained-ape MT[0]:" in reviewed.read_text()


def test_a_comment_survives_wrapping_but_not_a_new_source(save, apply, read):
    done = apply(save("a.po", CATALOGUE), fix, translate=engine, annotate=True).path
    confirm(done)
    triples, lines = read(done), done.read_text().split("\n")
    for width in (24, 50, 78):
        wrapped = [
            textwrap.fill(line, width, subsequent_indent="# ") if line[:2] == "# " else line for line in lines
        ]
        assert read(save("b.po", "\n".join(wrapped))) == triples != []
    merged = save("c.po", done.read_text().replace('msgid "A file', 'msgid "The file'))
    assert [triple.mt for triple in read(merged, need_mt=False)] == [None]
    again = apply(merged, annotate=True, all=True)
    assert len(again.offered) == 1 and again.data.count(b"MT:") == 1


TAGGED = {
    "1.2": V1.format(
        """<trans-unit id="1"><source>A <g id="1">file</g><x id="2"/></source><note>Hi</note></trans-unit>
<trans-unit id="2"><source>B file</source><target state="needs-translation">B file</target></trans-unit>
<trans-unit id="3"><source>C file</source><target/></trans-unit>
<trans-unit id="4"><source>D file. E file.</source>
<seg-source><mrk mtype="seg" mid="1">D file.</mrk> <mrk mtype="seg" mid="2">E file.</mrk></seg-source>
<target><mrk mtype="seg" mid="1"/> <mrk mtype="seg" mid="2">E Akte.</mrk></target></trans-unit>"""
    ),
    "2.0": V2.format(
        """<unit id="1"><notes><note>Hi</note></notes>
<originalData><data id="d1">&lt;br/></data></originalData>
<segment><source>A <pc id="2">file</pc><ph id="1" dataRef="d1"/></source></segment></unit>
<unit id="2"><matches xmlns="urn:oasis:names:tc:xliff:matches:2.0"
xmlns:x="urn:oasis:names:tc:xliff:document:2.0">
<match ref="#s"><x:source>Z</x:source><x:target>Z</x:target></match></matches>
<segment id="s" state="initial"><source>B file</source><target>B file</target></segment></unit>
<unit id="3"><segment state="translated"><source>C file</source><target/></segment></unit>
<unit id="4"><segment><source>D file.</source></segment><ignorable><source> </source></ignorable>
<segment><source>E file.</source><target>E Akte.</target></segment></unit>"""
    ),
}


@pytest.mark.parametrize("version", TAGGED)
def test_inline_tags_and_segments_are_filled_and_annotated(version, save, apply, read):
    result = apply(save("a.xlf", TAGGED[version]), fix, translate=engine, annotate=True, all=True, **FILL)
    assert result.data.count(b"Changed '") == 5 and (b'trgLang="de"' in result.data) == (version == "2.0")
    confirm(result.path)
    mt = ["A <g1>Akte</g1><x2/>", "B Akte", "C Akte", "D Akte.", "E Akte."]
    assert [triple[1:] for triple in read(result.path)] == [(text, fix(text)) for text in mt]


@pytest.mark.skipif(
    "XLIFF_SCHEMAS" not in os.environ, reason="XLIFF_SCHEMAS is the folder of OASIS's schemas"
)
@pytest.mark.parametrize(("version", "name"), [("1.2", "xliff-core-1.2-strict.xsd"), ("2.0", "matches.xsd")])
def test_the_official_schemas_accept_it(version, name, save, apply):
    folder = Path(os.environ["XLIFF_SCHEMAS"])
    text = (folder / name).read_bytes()
    text = text.replace(b"http://www.w3.org/2001/xml.xsd", next(folder.rglob("xml.xsd")).as_uri().encode())
    schema = etree.XMLSchema(etree.fromstring(text, base_url=str(folder / name)))
    result = apply(save("a.xlf", TAGGED[version]), fix, translate=engine, annotate=True, all=True, **FILL)
    schema.assertValid(etree.fromstring(result.data))


def test_a_memory_match_or_another_engines_mt_is_not_passed_off_as_the_mt(xliff, apply, read):
    job = xliff(
        '<trans-unit id="1"><source>a</source><target state-qualifier="fuzzy-match">Akte</target>'
        "</trans-unit>",
        '<trans-unit id="2"><source>b</source><target>Akte</target>'
        '<alt-trans origin="DeepL"><target>Feile</target></alt-trans></trans-unit>',
    )
    assert (read(apply(job, fix, annotate=True).path), read.skipped) == (
        [("b", "Feile", "Datei")],
        {"no MT": 1},
    )


def test_trados_and_memoq_get_their_own_states(xliff, apply):
    job = xliff(
        '<trans-unit id="1" mq:status="NotStarted"><source>a file</source><target></target></trans-unit>',
        '<trans-unit id="2"><source>b file</source>'
        '<seg-source><mrk mtype="seg" mid="1">b file</mrk></seg-source>'
        '<target><mrk mtype="seg" mid="1"/></target>'
        '<sdl:seg-defs><sdl:seg id="1"/></sdl:seg-defs></trans-unit>',
    )
    text = apply(job, translate=engine).data.decode()
    assert 'mq:status="MachineTranslated"><source>a file</source><target>a Akte</target>' in text
    assert (
        '<target><mrk mtype="seg" mid="1">b Akte</mrk>' in text and '"1" conf="Draft" origin="mt"/>' in text
    )
