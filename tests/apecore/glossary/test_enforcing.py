import pytest

from apecore.editing.corrector import make_segments
from apecore.editing.editor import Result, Violation
from apecore.editing.guards import Draft
from apecore.editing.judge.lexicon import Lexicon
from apecore.formats.glossary import GlossaryTerm
from apecore.glossary.enforcing import TERM_FORBIDDEN, TERM_LOST, Glossary
from apecore.glossary.redrafting import permit
from apecore.memory.memory import Memory
from apecore.text.limits import Limits
from apecore.text.tokens import Tokenizers

TERMS = "file,fichero,\nfile,lima,forbidden\nsocket,zócalo,\ncluster,clúster,\nWindows,,dnt\nslot,ranura,"
TERMS += "\nfile system,sistema de archivos,\n,clicar,forbidden"


@pytest.mark.parametrize(
    ("src", "mt", "text"),
    [
        ("Open the file now", "Abre la lima ahora", "Abre el fichero ahora"),
        ("File not found", "Lima no encontrada", "Fichero no encontrada"),
        ("Give a FILE here", "Da LIMA aquí", "Da FICHERO aquí"),
        ("Open &file", "Abrir &lima", "Abrir &fichero"),
        ("Close the socket.", "Cierra el socket.", "Cierra el zócalo."),
        ("Close the slot.", "Sale del slot.", "Sale de la ranura."),
        ("A new cluster", "Un cluster nuevo", "Un clúster nuevo"),
        ("Runs on Windows", "Corre en windows", "Corre en Windows"),
        ("Socket: %s", "Casquete: %s", "Zócalo: %s"),
        ('Not on "Windows".', 'No en "Ventanas".', 'No en "Windows".'),
    ],
)
def test_what_is_sure_is_fixed_with_no_data(editing, src, mt, text):
    result = editing(TERMS)(src, mt)
    assert (result.text, result.violations) == (text, ())
    assert {each.stage for each in result.edits} == {"glossary"}


@pytest.mark.parametrize(
    ("src", "mt"),
    [
        ("Open the files", "Abre los ficheros"),
        ("Sharpen a lime", "Afila una lima"),
        ("The file system is full", "El sistema de archivos está lleno"),
        ("Use --file or file.txt or {file} or my_file", "Usa --file o file.txt o {file} o my_file"),
        ("The profile was filed", "El perfil fue archivado"),
        ("Run CLUSTER now", "Ejecuta CLUSTER ahora"),
        ("Close all windows", "Cierra todas las ventanas"),
    ],
)
def test_a_segment_that_breaks_no_term_stays(editing, src, mt):
    assert editing(TERMS)(src, mt) == Result(mt, [])


def test_what_is_not_sure_is_left_and_reported(editing):
    result = editing(TERMS)("Click to close the socket", "Hay que clicar para cerrar el casquete")
    assert not result.edits
    assert result.violations == (Violation("", None, "clicar"), Violation("socket", "zócalo"))


def test_one_post_edit_shows_the_engines_word_and_the_terms_form(editing):
    edit = editing("socket,zócalo,")
    assert edit("No sockets are open", "Ningunos casquetes están abiertos").violations
    edit.editor.learn(["Cierra los casquetes"], ["Cierra los zócalos"], ["Close the sockets"])
    assert edit("No sockets are open", "No hay casquetes abiertos").text == "No hay zócalos abiertos"


def test_post_edits_that_never_use_the_term_still_align_it(editing):
    pairs = [
        ("open the backup", "abre la copia de seguridad"),
        ("backup failed", "copia de seguridad fallida"),
    ]
    pairs += [("open the table", "abre la tabla"), ("read the backup", "lee la copia de seguridad")]
    edit = editing("backup,respaldo,", [(src, mt, mt) for src, mt in pairs])
    assert edit("drop the backup", "borra la copia de seguridad").text == "borra el respaldo"
    assert edit(*pairs[0]).text == "abre el respaldo"  # Over an exact post-edit.


def test_words_that_always_come_together_are_not_told_apart(editing):
    pairs = [("open log file", "abre archivo de registro"), ("read log file", "lee archivo de registro")]
    result = editing("file,fichero,", [(src, mt, mt) for src, mt in pairs])(
        "a log file", "un archivo de registro"
    )
    assert not result.edits and result.violations


def test_an_exact_post_edit_cannot_remove_a_term(editing):
    edit = editing("file,fichero,", [("Open the file", "Abierto el fichero", "Abra el documento")])
    assert edit("Open the file", "Abierto el fichero").text == "Abra el fichero"


def test_the_files_limit_wins_over_a_term_and_a_term_over_other_edits(editing):
    edit = editing(TERMS, [("Open file now", "Abre lima ya", "Abra lima ahora")])
    assert edit("Open file now", "Abre lima ya").text == "Abra fichero ahora"
    assert edit("Open file now", "Abre lima ya", Limits(characters=15)).text == "Abre fichero ya"
    result = edit("Open file now", "Abre lima ya", Limits(characters=12))
    assert "lima" in result.text and result.violations == (Violation("file", "fichero", "lima"),)


def test_protection_wins_over_a_term(editing, tmp_path):
    editor = editing(TERMS).editor.load(
        tmp_path / "model", glossary=tmp_path / "terms.csv", protected_terms=["lima"]
    )
    (result,) = editor.edit(["Abre la lima"], ["Open the file"])
    assert not result.edits and result.violations


@pytest.mark.parametrize(
    ("languages", "rows", "src", "mt", "text"),
    [
        (
            ("en", "ja"),
            "folder,フォルダー,\nfolder,書類,forbidden",
            "Open a folder",
            "書類を開く",
            "フォルダーを開く",
        ),
        (
            ("ja", "en"),
            "ファイル,file,\nファイル,dossier,forbidden",
            "ファイルを開く",
            "Open a dossier",
            "Open a file",
        ),
        (
            ("ja", "en"),
            "ファイル,file,\nファイル,dossier,forbidden",
            "プロファイルを開く",
            "Open a dossier",
            None,
        ),
        (("en", "zh"), "file,文件,\nfile,档案,forbidden", "Open the file", "打开档案", "打开文件"),
        (("en", "th"), "file,ไฟล์,\nfile,แฟ้ม,forbidden", "Open file", "เปิดแฟ้ม", "เปิดไฟล์"),
        (
            ("ru", "en"),
            "жёсткий диск,hard disk,\n,hard drive,forbidden",
            "нет жёсткого диска",
            "no hard disk",
            None,
        ),
        (("de", "en"), "Datei,file,\nDatei,record,forbidden", "Mit Dateien", "With a record", "With a file"),
        (
            ("en", "de"),
            "file,Datei,\nfile,Akte,forbidden",
            "An image file",
            "Eine Bildakte",
            "Eine Bilddatei",
        ),
        (("en", "de"), "file,Datei,", "Give a file name", "Geben Sie einen Dateinamen an", None),
        (("en", "ru"), "folder,папка,", "In the folder", "В этой папке", None),
    ],
)
def test_terms_are_found_in_other_forms_and_scripts(editing, languages, rows, src, mt, text):
    result = editing(rows, languages=languages)(src, mt)
    assert (result.text, result.violations) == (text or mt, ())


LEXICON = Lexicon(
    from_source=True,
    sources={
        "archivo": "file archive",
        "archivos": "files",
        "dateiname": "file name",
        "versiones": "releases",
    },
    translations={
        "file": "archivo dateiname",
        "files": "archivos",
        "archive": "archivo",
        "name": "dateiname",
        "releases": "versiones ediciones",
        **{
            name + ending: f"{name}ero{ending}"
            for name in ("lap", "map", "cap", "tap", "gap")
            for ending in ("", "s")
        },
    },
)


def glossary(*terms):
    tokenizers = Tokenizers.of("en", "es", False)
    return Glossary(terms, tokenizers, LEXICON, Memory(), permit(None)), tokenizers


@pytest.mark.parametrize(
    ("src", "mt", "text"),
    [
        ("copy the file to the archive", "copia el archivo al archivo", "copia el fichero al archivo"),
        ("all files are read", "todos los archivos son leídos", "todos los ficheros son leídos"),
        ("old releases exist", "hay versiones viejas", "hay ediciones viejas"),
        ("a file in the archive", "algo en el archivo", None),
        ("the file name", "el dateiname", None),
    ],
)
def test_the_lexicon_gives_the_engines_word_and_the_terms_form(src, mt, text):
    terms, tokenizers = glossary(GlossaryTerm("file", ("fichero",)), GlossaryTerm("release", ("edicion",)))
    (result,) = terms.enforce(make_segments(tokenizers, [mt], [src]), [Result(mt, [])])
    assert (result.text, bool(result.violations)) == (text or mt, not text)


def test_the_guard_keeps_a_translation_in_and_a_forbidden_term_out():
    terms, tokenizers = glossary(GlossaryTerm("file", ("fichero",)), GlossaryTerm("", (), ("clicar",)))
    check = terms.guard(make_segments(tokenizers, ["pulsar el fichero"], ["click the file"])[0])
    reasons = [
        check(Draft(text, [], []))
        for text in ("pulsar el archivo", "clicar el fichero", "pulse los ficheros")
    ]
    assert reasons == [TERM_LOST, TERM_FORBIDDEN, None]
