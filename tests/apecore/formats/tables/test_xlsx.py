from zipfile import ZIP_DEFLATED, ZipFile

import openpyxl
import pytest
from openpyxl.cell.rich_text import CellRichText, TextBlock
from openpyxl.cell.text import InlineFont
from openpyxl.styles import Font

from apecore.errors import UserError


@pytest.fixture
def workbook(tmp_path):
    book = openpyxl.Workbook()
    book.active.append(["Translation"])
    book.active.append(["Notes for the translator"])
    sheet = book.create_sheet("Job")
    rich = CellRichText("der ", TextBlock(InlineFont(b=True), "fette"))
    for row in (
        ["Acme, May"],
        [],
        [None, "Source", "MT", "Post-edit"],
        [None, "der", "der", "die\nZeile"],
        [],
        [None, "bold", rich, "der fette"],
        [None, "five", 5, "fünf"],
        [None, "formula", "=C4", None],
    ):
        sheet.append(row)
    sheet["C4"].font = Font(italic=True)
    book.save(tmp_path / "a.xlsx")
    return tmp_path / "a.xlsx"


def test_the_table_is_found_under_a_title_on_any_sheet(workbook, read):
    assert read(workbook) == [
        ("der", "der", "die\nZeile"),
        ("bold", "der fette", "der fette"),
        ("five", "5", "fünf"),
    ]


def test_only_plain_text_cells_change_and_they_stay_text(workbook, apply):
    result = apply(workbook, lambda _: '=SUM(1) <b> & "ü" ')
    sheet = openpyxl.load_workbook(result.path)["Job"]
    assert (sheet["C4"].value, sheet["C4"].data_type, sheet["C4"].font.i) == ('=SUM(1) <b> & "ü" ', "s", True)
    assert [sheet[name].value for name in ("B4", "C6", "C7", "C8")] == ["der", "der fette", 5, "=C4"]
    assert result.ids == [4]
    with ZipFile(workbook) as old, ZipFile(result.path) as new:
        assert [name for name in old.namelist() if old.read(name) != new.read(name)] == [
            "xl/worksheets/sheet2.xml"
        ]


def test_editing_a_shared_string_changes_one_cell(tmp_path, apply):
    link = '<Relationship Id="{0}" Type="types/{0}" Target="{0}.xml"/>'
    members = {
        "_rels/workbook.xml.rels": f"<Relationships>{link.format('worksheet')}{link.format('sharedStrings')}"
        "</Relationships>",
        "workbook.xml": '<workbook xmlns:r="links"><sheet name="A" r:id="worksheet"/></workbook>',
        "sharedStrings.xml": "<sst><si><t>src</t></si><si><t>mt</t></si>"
        "<si><t>a_x000D_\nb</t><rPh><t>reading</t></rPh></si></sst>",
        "worksheet.xml": '<worksheet><row><c t="s"><v>0</v></c><c t="s"><v>1</v></c></row>'
        '<row><c t="s"><v>2</v></c><c t="s"><v>2</v></c></row></worksheet>',
    }
    with ZipFile(tmp_path / "a.xlsx", "w") as archive:
        for name, content in members.items():
            archive.writestr(f"xl/{name}", content)
    assert apply(apply(tmp_path / "a.xlsx", str.upper).path).offered == [("a\nb", "A\nB")]


def test_excel_escapes_survive(workbook, apply):
    assert apply(apply(workbook, lambda _: "a_x0041_b").path).offered == [("der", "a_x0041_b")]


def test_a_zip_bomb_is_refused_unopened(workbook, read):
    with ZipFile(workbook, "a", ZIP_DEFLATED) as archive:
        archive.writestr("xl/padding.xml", b" " * (20 << 20))
    with pytest.raises(UserError, match="unpacks to 20 MB"):
        read(workbook)


def test_other_files_are_not_workbooks(workbook, save, read):
    for content in (b"source,mt,pe\n", workbook.read_bytes()[:-40], b"PK\5\6" + bytes(18)):
        with pytest.raises(UserError, match=r"not an \.xlsx workbook"):
            read(save("b.xlsx", content))


def test_skipped_sheets_are_named(cases, apply, caplog):
    assert len(apply(cases / "multi.xlsx").offered) == 2
    assert "skipped the sheets without such columns: 'Second', 'Third'" in caplog.text
    assert len(apply(cases / "multi.xlsx", columns="src=1,mt=2").offered) == 4
