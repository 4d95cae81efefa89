import shutil
import subprocess

import pytest

from apecore.errors import UserError

CATALOGUE = r"""#, fuzzy
msgid ""
msgstr ""
"Language: de_DE\n"
"Content-Type: text/plain; charset=UTF-8\n"
"Plural-Forms: nplurals=2; plural=(n != 1);\n"

#, fuzzy
#~ msgid "Old"
#~ msgstr "der Alte"

# A note
#, c-format
msgctxt "menu"
msgid "Open \"%s\"\n"
msgstr "Öffne der \"%s\"\n"
#, c-format
msgid "%d file in %s"
msgid_plural "%d files in %s"
msgstr[0] "%d der Datei in %s"
msgstr[1] ""
"%d der Dateien\n"
"in %s"

#, python-brace-format
msgid "Hello {name}"
msgstr "Hallo der {name}"

msgid "Empty"
msgstr ""
"""


@pytest.mark.parametrize(("encoding", "line_end"), [("UTF-8", "\n"), ("ISO-8859-1", "\r\n")])
def test_only_translations_change(save, apply, encoding, line_end):
    data = CATALOGUE.replace("UTF-8", encoding).replace("\n", line_end).encode(encoding)
    result = apply(save("de.po", data), lambda text: text.replace("der", "für"), target_lang="de")
    assert result.data == data.replace(b" der ", " für ".encode(encoding))
    assert result.offered[0] == ('Open "%s"\n', 'Öffne der "%s"\n')
    assert result.offered[2] == ("%d files in %s", "%d der Dateien\nin %s")
    assert result.ids[:2] == ['menu|Open "%s"\n', "%d file in %s[0]"]


def test_fuzzy_entries_are_edited_and_not_learnt(save, apply, read):
    path = save("de.po", CATALOGUE + '\n#, fuzzy\nmsgid "New"\nmsgstr "N\\303\\244"')
    assert apply(path).offered == [("New", "Nä")]
    assert len(read(path, need_mt=False)) == 4
    assert read.skipped == {"unreviewed": 1, "untranslated": 1}


@pytest.mark.skipif(not shutil.which("msgfmt"), reason="gettext is not installed")
@pytest.mark.parametrize(
    "change",
    [
        lambda text: text.replace("der", 'a "b" \\ \t' + " long" * 40),
        lambda text: text.replace("der", "50% von"),
        lambda text: text.replace("%s", "").replace("name", "Name"),
        lambda text: text.replace("%d", "%x").replace("%s", "%d").replace("%x", "%s"),
        lambda text: text.strip() + "}",
        lambda text: "\n" + text,
        lambda text: text.replace("der", "\x04"),
    ],
)
def test_msgfmt_accepts_whatever_the_model_does(save, apply, tmp_path, change):
    result = apply(save("de.po", CATALOGUE), change)
    subprocess.run(["msgfmt", "--check", "-o", tmp_path / "de.mo", result.path], check=True)
    assert len(result.ids) + result.left_alone.total() > 1


def test_a_character_outside_the_charset_is_not_written(save, apply):
    data = CATALOGUE.replace("UTF-8", "ISO-8859-1").encode("latin-1")
    assert apply(save("de.po", data), lambda text: text.replace("der", "✓")).data == data


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ('msgid "a"\nmsgstr "b\n', "line 2: not valid PO"),
        ('msgid "a"\nmsgid "b"\nmsgstr "c"\n', "line 2: .*msgid is out of place"),
        ('msgstr "a"\n', "line 1: .*out of place"),
        ('msgid "a"\n', "has no msgstr"),
        (CATALOGUE.encode("latin-1"), "line 16: not UTF-8"),
        (CATALOGUE.replace("UTF-8", "nonsense"), "unknown charset"),
        (CATALOGUE.replace("de_DE", "fr"), "is fr, but the model's is de"),
    ],
)
def test_bad_catalogues_are_refused(save, read, content, message):
    with pytest.raises(UserError, match=message):
        read(save("de.po", content))
