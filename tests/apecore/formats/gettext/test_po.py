import shutil
import subprocess

import pytest

from apecore.errors import UserError
from apecore.formats.unit import NOT_FUZZY, TOO_LONG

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
    result = apply(save("de.po", data), lambda text: text.replace("der", "für"), target_lang="de", all=True)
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
    result = apply(save("de.po", CATALOGUE), change, all=True)
    subprocess.run(["msgfmt", "--check", "-o", tmp_path / "de.mo", result.path], check=True)
    assert len(result.ids) + result.left_alone.total() > 1


def test_a_character_outside_the_charset_is_not_written(save, apply):
    data = CATALOGUE.replace("UTF-8", "ISO-8859-1").encode("latin-1")
    assert apply(save("de.po", data), lambda text: text.replace("der", "✓"), all=True).data == data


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


def test_finished_translations_are_left_alone_unless_all_are_asked_for(save, apply, read):
    path = save("de.po", CATALOGUE)
    result = apply(path)
    assert (result.offered, result.left_alone) == ([], {NOT_FUZZY: 4, "untranslated": 1})
    assert len(apply(path, all=True).offered) == 4
    assert len(read(f"{path}::{save('after.po', CATALOGUE)}")) == 4


def test_weblate_flags_lock_and_limit(save, apply):
    flags = ("read-only", "max-length:4", "c-format, max-length:5")
    text = "".join(f'#, fuzzy, {flag}\nmsgid "{n}"\nmsgstr "Akte"\n' for n, flag in enumerate(flags))
    result = apply(save("de.po", text), lambda _: "Datei", all=True)
    assert (result.ids, result.left_alone) == (["2"], {"locked": 1, TOO_LONG: 1})


@pytest.mark.parametrize(
    ("name", "source"), [("plural-ru.po", "Here are %d files"), ("plural-ja.po", "%d files")]
)
def test_a_form_for_many_numbers_has_the_plural_as_its_source(cases, apply, name, source):
    result = apply(cases / name, all=True)
    assert {src for src, _ in result.offered} == {source}


@pytest.mark.parametrize(
    ("rule", "sources"), [("n != 1", "One %d"), ("n > 1", "%d %d"), ("n == 1", "%d One")]
)
def test_the_singular_goes_with_the_form_for_one_alone(save, apply, rule, sources):
    header = f'msgid ""\nmsgstr "Plural-Forms: nplurals=2; plural={rule};"\n'
    path = save("a.po", header + '#, fuzzy\nmsgid "One"\nmsgid_plural "%d"\nmsgstr[0] "a"\nmsgstr[1] "b"\n')
    assert [src for src, _ in apply(path).offered] == sources.split()


@pytest.mark.parametrize("name", ["ruby-named.po", "source-c.po", "keyword-alone.po", "language-name.po"])
def test_valid_catalogues_are_edited(cases, apply, name):
    def change(text):
        return text.replace("Akte", "Datei").replace("öffnete", "lud")

    result = apply(cases / name, change, source_lang="en", target_lang="de", all=True)
    assert result.data.decode() == change((cases / name).read_text())


@pytest.mark.parametrize(
    "field", ["Language: French", "X-Language: zh_TW", "Language: zh\\nX-Language: zh_TW"]
)
def test_any_declared_language_is_checked(save, apply, field):
    with pytest.raises(UserError, match="but the model's is zh"):
        apply(save("a.po", f'msgid ""\nmsgstr "{field}\\n"\n'), target_lang="zh")


def test_an_entry_of_many_lines_is_limited_too(save, read):
    with pytest.raises(UserError, match="may not be over 4 MB"):
        read(save("a.po", 'msgid "a"\nmsgstr ""\n' + f'"{"a" * 1000}"\n' * 5000))
