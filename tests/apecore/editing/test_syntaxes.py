"""What protection knows beyond single words, through the whole editor."""

import pytest

from apecore.editing.corrector import Segment
from apecore.editing.editor import Editor
from apecore.editing.guards import protecting
from apecore.editing.protection import Protection
from apecore.editing.system import System
from apecore.text.edits import WordEdit, find_edits
from apecore.text.placeholders import find_placeholders
from apecore.text.spacing import Spacing
from apecore.text.tokens import Tokenizers


def make_editor(language="de", spacing=None, terms=(), min_confidence=0.0):
    spacing, tokenizers = spacing or Spacing(), Tokenizers.of(None, language, False)
    return Editor(System([], spacing), tokenizers, spacing, [protecting(Protection(terms))], min_confidence)


def apply(editor, text, words, edits, source=None):
    return editor.apply(Segment(text, source, words, editor.tokenizers), edits)


def towards(text, goal, source=None, **options):
    editor = make_editor(**options)
    words, new = map(editor.tokenizers.target.words, (text, goal))
    return apply(editor, text, words, find_edits(words, new), source).text


SYNTAX = [
    *["%,d", "%1$,d", "%1$tY", "% d", "%[1]s", "%(user.name)s", "%<count>d", "%1$#@files@", "%#@file_count@"],
    *["%,.2f", "%2$,.2f", "%6.2[1]f", "%d.%d", "%s:%d", "{0}/{1}"],
    *[":attribute", "@count", "$t(settings)", "@:common.file", "@.lower:common.file", "@string/file"],
    *["{Fahrer Name}", "{ NUMBER($n) }", '{ -brand(case: "gen") }'],
    *["<code>git push</code>", "<kbd>Strg</kbd>", '<span translate="no">Akte <span>a</span> b</span>'],
    *["<b class='x notranslate'>Akte</b>", "`git push`", "``a ` b``", "--force", "--no-subscriptions", "-f"],
    *[
        "--format=",
        ":file:`x`",
        ":py:func:`a b`",
        "|version|",
        "|product name|",
        "`Akte <a.html>`_",
        "[^note]",
    ],
]


@pytest.mark.parametrize("syntax", SYNTAX)
@pytest.mark.parametrize("has_source", [False, True])
def test_no_word_of_a_syntax_is_edited_and_the_words_around_it_are(syntax, has_source):
    text, editor = f"Die Akte ist {syntax} und alt", make_editor()
    source = f"The file is {syntax} and old" if has_source else None
    words = editor.tokenizers.target.words(text)
    for index in range(3, len(words) - 2):
        for new in ((), ("Treiber",)):
            edits = [WordEdit(1, 2, ("Datei",), 0), WordEdit(index, index + 1, new, 1)]
            edits.append(WordEdit(len(words) - 1, len(words), ("neu",), 2))
            assert apply(editor, text, words, edits, source).text == f"Die Datei ist {syntax} und neu"


@pytest.mark.parametrize(
    "text",
    [
        "Siehe [Akte](ziel) und *Akte* oder __Akte__ ~~Akte~~",
        "- Akte\n- [Akte][ref]",
        "| Akte | b |\n|---|---|\n| c | Akte |",
        "      --hilfe     die Akte zeigen",
        "{user.role, select, super-user {Akte} other {die Akte}} von {name}",
        "{ $n ->\n    [one] Eine Akte\n   *[other] { $n } mal Akte\n}",
        '<b>Akte</b> <img translate="no"/> Akte <span translate="no">x</span> Akte',
        "`%s' ist eine Akte und `%s' auch",
    ],
)
def test_the_text_inside_markup_is_edited(text):
    assert towards(text, text.replace("Akte", "Datei")) == text.replace("Akte", "Datei")


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("[text](target)", "text] [(target)"),
        ("[text](target)", "[text](Ziel)"),
        ("[text](target) x", "[](target) text x"),
        ("[text][label]", "[text][Etikett]"),
        ("*a*", "****a"),
        ("*a* b", "* a* b"),
        ("# Titel", "Titel"),
        ("```sh\nls akte\n```", "```sh\nls datei\n```"),
        ('\\"%s\\"', "\\\\ «%s»"),
        ('\\"%s\\" a', '\\"%s\\" "a"'),
        ("a \\* b", "a * b"),
        ("(%d.%d)", "%d(%d)."),
        ("%,d von %s", "%s hat %,d"),
        ("{a, select, super-user {x} other {y}}", "{a, select, Superuser {x} other {y}}"),
        ("{n, plural, one {x} other {y}} von {name}", "{n, plural, one {x} other {y}} von {Name}"),
        ("{ $n ->\n [one] a\n *[other] b\n}", "{ $n ->\n [eins] a\n *[other] b\n}"),
        ("{ $n -> [one] a *[other] b }", "{ $n -> [one] a [other] b }"),
        ("L''élément {0}", "L'élément {0}"),
        ("L\\'image", "L'image"),
        ("L\\'image", "L\\ image"),
    ],
)
def test_broken_markup_is_refused(old, new):
    assert not Protection().allows(old, new)
    assert not Protection().allows(old, new, source=old)


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("Nom : le fichier", "Nom : la liste"),
        ("10 % de plus, 5 % d'eau, 7 % d’air", "10 % en plus, 5 % de lait, 7 % de gaz"),
        ("a*b ist gut", "a*c ist gut"),
        ("a * b * c", "a mal b mal c"),
        ("tod@s an me@example.org", "todos über me@example.org"),
        ("Akten und/oder Ordner", "Dateien oder Ordner"),
        ("Dateiname und -pfad", "Dateiname und -ort"),
        ("ein Wort--und mehr - so", "ein Wort – oder mehr – so"),
        ("ja|nein|nie", "ja|nicht|nie"),
        ("`%s' y `%s'", "«%s» y «%s»"),
        ("'{name}' fehlt", "„{name}“ fehlt"),
        ("a { -brand }-t", "a { -brand }-et"),
        ("--format=FORMAT", "--format=FORMATO"),
    ],
)
def test_prose_is_no_syntax(old, new):
    assert Protection().allows(old, new)


def test_what_only_looks_like_syntax_is_free_where_the_source_has_none():
    assert Protection().allows("Erreur :fichier", "Erreur :dossier", "Error: folder")
    assert Protection().allows("file name and -pfad", "file name and path", "Dateiname und -pfad")


@pytest.mark.parametrize(
    ("source", "old", "goal", "expected"),
    [
        ("--no-subscriptions", "--No-las suscripciones", "--no-instructions", "--No-las suscripciones"),
        ("--no-subscriptions", "--No-las suscripciones", "--no-subscriptions", "--no-subscriptions"),
        ("use --force", "usar --fuerza", "usar fuerza", "usar --fuerza"),
        ("-a, --all", "-Un, --todo", "-A, --all", "-Un, --all"),
        ("-a, --all", "-Un, --todo", "-a, --todo", "-a, --todo"),
        ("--in or --out", "--en o --fuera", "--out o --fuera", "--en o --fuera"),
        ("find -name", "buscar -name", "buscar -nombre", "buscar -name"),
        ("run `push`", "usar `empujar`", "usar `push`", "usar `push`"),
        ("run `push`", "usar `empujar`", "usar `pulsar`", "usar `empujar`"),
    ],
)
def test_options_and_code_change_only_into_the_sources(source, old, goal, expected):
    assert towards(old, goal, source) == expected


@pytest.mark.parametrize(
    ("source", "old", "goal", "expected"),
    [
        (None, "le fichier {0}", "l'archive {0}", "le fichier {0}"),
        (None, "de {name}", "d'{name}", "de {name}"),
        (None, "le fichier {name}", "l'archive {name}", "l'archive {name}"),
        (None, "le fichier %s", "l'archive %s", "l'archive %s"),
        ("Can't read {0}", "le fichier {0}", "l'archive {0}", "l'archive {0}"),
        ("Can''t read {0}", "le fichier {0}", "l'archive {0}", "l''archive {0}"),
        (None, "L''élément et le fichier {0}", "L''élément et l'archive {0}", "L''élément et l''archive {0}"),
        (None, "L''élément {0}", "L'objet {0}", "L''objet {0}"),
        (None, "L\\'image et le fichier", "L\\'image et l'archive", "L\\'image et l\\'archive"),
        (None, "L\\'image", "L'icône", "L\\'icône"),
        (None, "L’image et le fichier {0}", "L’image et l'archive {0}", "L’image et l’archive {0}"),
    ],
)
def test_a_new_apostrophe_follows_the_segment_and_swallows_nothing(source, old, goal, expected):
    assert towards(old, goal, source, language="fr") == expected


@pytest.mark.parametrize(
    ("language", "old", "new"),
    [
        ("ca", "Abans d'obrir la petició", "Abans d'obrir l'aplicació"),
        ("ca", "Abans de tancar la petició", "Abans d'obrir l'aplicació"),
        ("ca", "Cal 'obrir' la petició d'ara", "Cal 'desar' l'aplicació d'ara"),
        ("cy", "Mae y ffeil yn y ffolder", "Mae'r ffeil i'r ffolder"),
        ("tr", "Ankara'da ve İzmir", "Ankara'da ve İzmir'de"),
        ("es", "la opción x o y vale", "la opción 's' o 'n' vale"),
    ],
)
def test_an_elision_is_no_quote(language, old, new):
    assert towards(old, new, language=language) == new


@pytest.mark.parametrize(
    ("old", "goal", "expected"),
    [
        ("  -f ARCHIVO    lima vieja", "-f ARCHIVO nueva", "  -f ARCHIVO    nueva"),
        (
            "  -f LIMA    lima de salida",
            "-f FICHERO el fichero de salida",
            "  -f FICHERO    el fichero de salida",
        ),
        ("  -f LIMA  lima de salida", "-f FICHERO fichero de salida", "  -f FICHERO  fichero de salida"),
        ("Nombre     el valor", "Nombre valor", "Nombre     valor"),
        ("Nombre     valor", "Nombre: valor", "Nombre:     valor"),
        ("a   b   c", "a c", "a   b   c"),
    ],
)
def test_columns_are_kept(old, goal, expected):
    assert towards(old, goal) == expected


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("Buscar &amp; Reemplaza", "Buscar &amp; el reemplazo"),
        ("Buscar &amp; reemplazar", "Buscar &amp; luego reemplazar"),
        ("Menú &gt; abrir", "Menú &gt; luego abrir"),
        ("Menú &gt; abrir", "Menú &gt; «abrir»"),
        ("Ver &lt;lima&gt;", "Ver &lt;el archivo&gt;"),
    ],
)
def test_the_space_beside_an_entity_is_kept(old, new):
    spacing = Spacing.learn(["&lt;a&gt;", "&lt;«a»&gt;"] * 2, make_editor().tokenizers.target)
    assert towards(old, new, spacing=spacing) == new


def test_a_move_that_changes_case_is_refused_whole():
    text, editor = "Tun Sie möchten die Akte", make_editor(terms=["Sie"])
    edits = [WordEdit(0, 1, ("Möchten",), 0), WordEdit(1, 3, (), 1), WordEdit(4, 5, ("Datei",), 2)]
    assert apply(editor, text, text.split(), edits).text == "Tun Sie möchten die Datei"


@pytest.mark.parametrize(
    ("text", "goal"),
    [
        ('el "%s" x', "el «%s» x"),
        ("a b c d", "a (b c) d"),
        ("a (b c) d", "a b c d"),
        ("a b (c) d", "a (b c) d"),
    ],
)
@pytest.mark.parametrize("confidences", [(0.9, 0.5), (0.5, 0.9), (0.9, 0.85)])
def test_both_marks_of_a_pair_change_or_neither(text, goal, confidences):
    editor = make_editor(min_confidence=0.8)
    words, new = map(editor.tokenizers.target.words, (text, goal))
    edits = [
        edit._replace(group=group, confidence=confidences[group])
        for group, edit in enumerate(find_edits(words, new))
    ]
    result = apply(editor, text, words, edits)
    assert result.text == (goal if min(confidences) > 0.8 else text)
    assert {(edit.group, edit.confidence) for edit in result.edits} <= {(0, 0.85)}


@pytest.mark.parametrize(
    "piece", ["{", "{ a ", "[a]", "[", "|a ", "$t(", ":a", "-", "--a-", "%(", "% ", "@a.", "\\"]
)
def test_a_long_line_of_openings_is_read(piece):
    """A pattern that went back over the line would take hours here."""
    assert ("argument", "%s") in find_placeholders(piece * 100_000 + " x %s")
