import openpyxl
import pytest

from apecore.errors import UserError
from apecore.formats.termbase import Term, read_termbase
from apecore.formats.terms import read_terms

TERMS = ("Größe", "Acme, Inc.")
TBX_2008 = """<?xml version="1.0"?><!DOCTYPE martif SYSTEM "TBXcoreStructV02.dtd"><martif><text><body>
<termEntry id="c1"><langSet xml:lang="en"><tig><term>size</term></tig></langSet><langSet xml:lang="de-DE">
<ntig><termGrp><term>Größe</term>
<termNote type="normativeAuthorization">preferredTerm</termNote></termGrp></ntig>
<tig><term>Umfang</term><termNote type="administrativeStatus">deprecatedTerm-admn-sts</termNote></tig>
</langSet></termEntry>
<termEntry><langSet xml:lang="en"><tig><term>Acme,\n  Inc.</term></tig></langSet></termEntry>
</body></text></martif>"""
TBX_2019 = """<tbx xmlns="urn:iso:std:iso:30042:ed-2" xmlns:min="http://www.tbxinfo.net/ns/min"><text><body>
<conceptEntry id="c1"><langSec xml:lang="en"><termSec><term>size</term></termSec></langSec>
<langSec xml:lang="de-DE"><termSec><term>Größe</term>
<min:administrativeStatus>preferredTerm-admn-sts</min:administrativeStatus></termSec>
<termSec><term>Umfang</term><min:administrativeStatus>supersededTerm-admn-sts</min:administrativeStatus></termSec>
</langSec></conceptEntry>
<conceptEntry><langSec xml:lang="de"><termSec><term>Acme, Inc.</term></termSec></langSec></conceptEntry>
</body></text></tbx>"""


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("a.txt", "\ufeffGro\u0308ße \r\n\r\nAcme, Inc.\r\nGröße"),
        ("a.txt", '"Größe"\n„Acme, Inc.“\n'),
        ("a.csv", 'Größe\n"Acme, Inc."\n'),
        ("a.csv", 'Terms\nGröße\n\n"Acme, Inc."\n'),
        ("a.csv", "Größe;\nAcme, Inc.;\n"),
        ("a.csv", "Our terms\n\nID;English;German (Germany);Notes\n1;size;Größe;\n2;Acme, Inc.;;brand\n"),
        ("a.csv", 'en,de,Status\nsize,Größe,\nsize,Umfang,Do not use\n"Acme, Inc.",,\n'),
        ("a.csv", 'Source term,Target term,Forbidden\nsize,Größe,\nsize,Umfang,x\nAcme,"Acme, Inc.",no\n'),
        ("a.tsv", "Term\tComment\nGröße\ta noun\nAcme, Inc.\n"),
        ("a.tsv", "fr\tde_DE\ntaille\tGröße\nAcme\t'Acme, Inc.'\n"),
        ("a.tsv", "Term (de)\tDefinition (de)\nGröße\tein Maß\nAcme, Inc.\n"),
        ("a.tbx", TBX_2008),
        ("a.tbx", TBX_2019),
    ],
)
def test_term_lists_as_people_keep_them(save, name, text):
    assert read_terms(save(name, text), "en", "de") == TERMS


def test_a_workbook(tmp_path):
    book = openpyxl.Workbook()
    book.active.append(["How to use this list"])
    sheet = book.create_sheet()
    for row in (["Glossary"], [], [None, "EN", "DE"], [None, "size", TERMS[0]], [None, TERMS[1]]):
        sheet.append(row)
    book.save(tmp_path / "a.xlsx")
    assert read_terms(tmp_path / "a.xlsx", "en", "de") == TERMS


def test_a_first_term_is_no_heading(save):
    assert read_terms(save("a.csv", "IT\nPolish\nsource\n"), "en", "de") == ("IT", "Polish", "source")


@pytest.mark.parametrize("text", [TBX_2008, TBX_2019])
def test_tbx_keeps_each_terms_status(save, text):
    assert read_termbase(save("a.tbx", text))[0].terms == {
        "en": [Term("size")],
        "de-DE": [Term("Größe", "preferred"), Term("Umfang", "forbidden")],
    }


def test_a_table_keeps_its_other_columns(save):
    path = save("a.csv", "id,German,German,Part of speech\nberkas,Datei,Akte,noun\n")
    terms = {"id": [Term("berkas")], "de": [Term("Datei"), Term("Akte")]}
    assert read_termbase(path, ["id", "de"]) == [(f"{path}, line 2", terms, {"Part of speech": "noun"})]


@pytest.mark.parametrize(
    ("name", "text", "message"),
    [
        ("a.txt", "size\tGröße\n", "line 1: several cells"),
        ("a.txt", "size,Größe\nfile,Datei\n", "line 1: several cells"),
        ("a.txt", 'a\n"Größe", "Datei"\n', "line 2: several cells"),
        ("a.txt", TBX_2008, r"\.tbx"),
        ("a.csv", "size,Größe\nfile,Datei\n", "line 1: cannot tell which cells"),
        ("a.csv", "Größe\nAcme, Inc.\n", "cannot tell which cells"),
        ("a.csv", "en,de\nAcme, Inc.,Acme\n", "line 2: cannot tell which cells"),
        ("a.csv", "English,Deutsch\nsize,Größe\n", "whether the column 'Deutsch'"),
        ("a.csv", "en,fr\nsize,taille\n", "in en, fr, but none in de"),
        ("a.csv", "en,de\n", "has no terms"),
        ("a.tmx", "", "is no term list"),
    ],
)
def test_unclear_lists_are_refused(save, name, text, message):
    with pytest.raises(UserError, match=message):
        read_terms(save(name, text), "en", "de")
