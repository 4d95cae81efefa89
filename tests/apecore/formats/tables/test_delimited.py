import csv
import io

import pytest

from apecore.errors import UserError

HEADER = ["source", "mt", "post-edit"]
ROWS = [["Save, or; not", 'der "Text"', "zwei\nZeilen"], ["=1+1", "der <b>", "Größe"]]


def table(rows, **dialect):
    text = io.StringIO()
    csv.writer(text, **{"lineterminator": "\n"} | dialect).writerows(rows)
    return text.getvalue()


CLEAN = table([HEADER, *ROWS])
SAVED = {
    "clean": CLEAN,
    "semicolons": table([HEADER, *ROWS], delimiter=";"),
    "tabs": table([HEADER, *ROWS], delimiter="\t"),
    "separator line": "sep=;\n" + table([HEADER, *ROWS], delimiter=";"),
    "all quoted": table([HEADER, *ROWS], quoting=csv.QUOTE_ALL),
    "title": "Translation\nExported by Acme, in May,,\n\n" + CLEAN,
    "empty rows": table([[], HEADER, ["", "", ""], ROWS[0], [], ROWS[1], [" "]]),
    "BOM and CRLF": "\ufeff" + CLEAN.replace("\n", "\r\n"),
    "no last newline": CLEAN[:-1],
    "other names": table([[" Source Text (en-US)", "Machine Translation", "TARGET"], *ROWS]),
    "language codes": table([["en_US", "MT", "de-DE"], *ROWS]),
    "target as MT": table([["SRC", "Target", "Post-edited"], *ROWS]),
    "more columns": table([["", row[2], "note", *row[:2], ""] for row in [HEADER, *ROWS]]),
    "repeated header": table([HEADER, ROWS[0], HEADER, ROWS[1]]),
    "spaces": "".join(", ".join(table([[cell]])[:-1] for cell in row) + "\n" for row in [HEADER, *ROWS]),
}


@pytest.mark.parametrize("name", ["a.csv", "a.TSV"])
@pytest.mark.parametrize("form", SAVED)
def test_tables_as_people_save_them(save, read, apply, name, form):
    path = save(name, SAVED[form])
    assert read(path) == list(map(tuple, ROWS))
    result = apply(path, lambda text: text.replace("der", "die"), source_lang="en", target_lang="de")
    assert result.data == path.read_bytes().replace(b"der ", b"die ")


@pytest.mark.parametrize("cells", [['"Hi" he said', "a"], ['"Starts here', 'ends here"'], ['"A"', '5" disk']])
def test_quotes_in_an_unquoted_tsv_are_text(save, read, cells):
    rows = [(cell, "mt", "pe") for cell in cells]
    assert read(save("a.tsv", "".join("\t".join(row) + "\n" for row in [HEADER, *rows]))) == rows


def test_columns_can_be_named_or_numbered(save, read):
    named = save("a.csv", table([["English", "Raw, v2", "mt", "Final"], ["a", "b", "c", "d"]]))
    assert read(named, columns="src=english,mt=Raw, v2,pe=4") == [("a", "b", "d")]
    for header in ([], [HEADER]):
        path = save("a.csv", table(header + ROWS, delimiter=";"))
        assert read(path, columns="src=1,mt=2,pe=3") == list(map(tuple, ROWS))


def test_an_edit_is_quoted_where_needed_and_never_becomes_a_formula(save, apply):
    changes = {"a": 'x, "y"', "b": "=1+1", "c": " @x", "-d": "-e"}
    result = apply(save("a.csv", "src,mt\n1,a\n2,b\n3,c\n4,-d\n"), changes.get)
    assert result.data == b'src,mt\n1,"x, ""y"""\n2,b\n3,c\n4,-e\n'
    assert result.left_alone == {"edit would make the cell a formula": 2}


@pytest.mark.parametrize(
    ("content", "columns", "message"),
    [
        ("", None, "is empty"),
        ("a,b,c\nd,Translation,f\n", None, "no column of post-edits in de among 'a', 'b', 'c'"),
        (CLEAN, "mt=Raw", "no column 'Raw'"),
        (CLEAN, "pe=9", "no column '9'"),
        (CLEAN, "text=1", "not ROLE=COLUMN"),
        ("src,mt,pe,PE\na,b,c,d\n", None, "cannot choose between the columns 'pe', 'PE'"),
        ("src,mt,Target (fr)\na,b,c\n", None, "is fr, but the model's is de"),
        ("src,mt,pe,tgt_lang\na,b,c,fr\n", None, "is fr, but the model's is de"),
        (CLEAN + "a,b,c,d\n", None, "line 5: 4 cells"),
        (CLEAN + 'a,"b,c\nd,e,f\n', None, "line 5: not valid CSV"),
        (CLEAN.encode("cp1252"), None, "line 4: not UTF-8"),
    ],
)
def test_bad_tables_are_refused(save, read, content, columns, message):
    with pytest.raises(UserError, match=message):
        read(save("a.csv", content), columns=columns)


def test_a_status_column_is_not_the_post_edit(cases, read, caplog):
    caplog.set_level("INFO", "chained-ape")
    assert read(cases / "status-column.csv")[0].pe == "Sie können die markierte Ebene jederzeit öffnen."
    assert "source 'Source', MT 'MT', post-edit 'Translation'" in caplog.text


@pytest.mark.parametrize("name", ["Edited", "Final", "Post-edited", "PE", "Ref"])
@pytest.mark.parametrize("values", [["TRUE", "", "false"], ["2024-05-01", "3.5.24", "1"], ["Kész"] * 3])
def test_ticks_dates_and_states_are_not_text(save, read, name, values):
    rows = [(f"Open file {n}", f"Akte {n} öffnen", f"Datei {n} öffnen") for n in range(3)]
    body = [[*row, value] for row, value in zip(rows, values, strict=True)]
    assert read(save("a.csv", table([["Source", "MT", "Translation", name], *body]))) == rows


def test_short_strings_are_still_text(save, read):
    assert read(save("a.csv", "src,Translation,Final\nYes,Si,Ja\nNo,Non,Nein\n"))[1] == ("No", "Non", "Nein")


def test_no_segment_passes_for_the_header(cases, save, apply):
    assert len(apply(cases / "headerless.csv", columns="src=2,mt=3").offered) == 4
    path = save("a.csv", "Name,Source,MT\na,b,c\nkey,Original,Translation\n")
    assert apply(path).offered == [("b", "c"), ("Original", "Translation")]


def test_formulas_are_left_alone(cases, apply):
    assert apply(cases / "formula.csv", str.lower).left_alone == {"formula": 1}


def test_a_column_may_limit_the_length(save, apply):
    path = save("a.csv", "src,mt,Max. length\na,Akte,4\nb,Akte,\nc,Akte,5\n")
    assert apply(path, lambda _: "Datei").ids == [3, 4]
