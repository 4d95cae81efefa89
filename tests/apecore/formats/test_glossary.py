import pytest

from apecore.errors import UserError
from apecore.formats.glossary import GlossaryTerm, read_glossary

FILE = GlossaryTerm("file", ("fichero",))
BANNED = GlossaryTerm("file", ("fichero",), ("archivo", "lima"))
TBX = """<martif><text><body><termEntry id="c1">
<langSet xml:lang="en"><tig><term>file</term></tig></langSet>
<langSet xml:lang="es">
<tig><term>archivo</term><termNote type="administrativeStatus">deprecatedTerm-admn-sts</termNote></tig>
<tig><term>documento</term><termNote type="administrativeStatus">admittedTerm-admn-sts</termNote></tig>
<tig><term>fichero</term><termNote type="administrativeStatus">preferredTerm-admn-sts</termNote></tig>
</langSet></termEntry></body></text></martif>"""


def read(tmp_path, text, name="terms.csv", source="en"):
    (tmp_path / name).write_text(text)
    return read_glossary(tmp_path / name, source, "es")


@pytest.mark.parametrize(
    ("text", "terms"),
    [
        ("en,es\nfile,fichero\nfile,fichero\nslot,\n", [FILE]),
        ("Spanish;German;English;Author;Notes\nfichero;Datei;file;x;a noun\n", [FILE]),
        ("source,target\nfile,fichero\n", [FILE]),
        ("en,es,status\nfile,archivo,forbidden\nfile,fichero,required\nfile,lima,Deprecated\n", [BANNED]),
        ("en,es,type\nfile,fichero,\nfile,archivo,forbidden\nfile,lima,forbidden\n", [BANNED]),
        ("en,es,Forbidden\nfile,fichero,archivo; lima\n", [BANNED]),
        ("en,es,forbidden\nfile,fichero,no\nfile,archivo,yes\nfile,lima,x\n", [BANNED]),
        ("en,es,status\nWAL,,do not translate\n", [GlossaryTerm("WAL", ("WAL",))]),
        ("en,es,status\n,lima,forbidden\n", [GlossaryTerm("", (), ("lima",))]),
        (
            "en,es,status\nfile,archivo,admitted\nfile,fichero,\n",
            [GlossaryTerm("file", ("fichero", "archivo"))],
        ),
        ("en,es\nIT,TI\nit,ello\n", [GlossaryTerm("IT", ("TI",)), GlossaryTerm("it", ("ello",))]),
    ],
)
def test_a_table_gives_its_terms(tmp_path, text, terms):
    assert read(tmp_path, text) == terms


def test_tbx_gives_each_term_its_status(tmp_path):
    assert read(tmp_path, TBX, "t.tbx") == [GlossaryTerm("file", ("fichero", "documento"), ("archivo",))]


def test_a_model_that_names_no_source_language_takes_the_only_other(tmp_path):
    assert read(tmp_path, "en,es\nfile,fichero\n", source=None) == [FILE]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("foo,bar\nfile,fichero\n", "cannot tell which cells"),
        ("en,es,foo\nfile,fichero,x\n", "unknown column 'foo'"),
        ("en,foo\nfile,fichero\n", "unknown column 'foo'"),
        ("en,de\nfile,Datei\n", "none in es"),
        ("fr,es\nfichier,fichero\n", "none in en"),
        ("en,es\n", "no term"),
        ("file\nslot\n", "--protected-terms"),
        ("en,es,status\nfile,fichero,perhaps\n", "line 2: unknown status 'perhaps'"),
        (
            "en,es\nfile,fichero\nFile,archivo\n",
            "line 3: 'File' is 'archivo' here, but 'fichero' at .*line 2",
        ),
        ("en,es,status\nfile,fichero,\nfile,fichero,forbidden\n", "line 3: 'fichero' is both"),
        ("en,es,status\nfile,fichero,\n,fichero,forbidden\n", "line 2: 'fichero' is required, but .*line 3"),
        ("en,es,status\nfile,fichero,\nfile,,dnt\n", "line 3: 'file' is 'file' here"),
        ("en,es,status\nfile,fichero,dnt\n", "not to be translated"),
    ],
)
def test_a_bad_glossary_is_refused_with_its_cause(tmp_path, text, message):
    with pytest.raises(UserError, match=message):
        read(tmp_path, text)
