import pytest

from apecore.editing.protection import Protection

ICU = "{n, plural, one {# Akte} other {# Akten von {name}}}"


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("Datei %s fehlt", "Datei fehlt"),
        ("Datei %s fehlt", "Datei %s %s fehlt"),
        ("Datei %s fehlt", "Datei % s fehlt"),
        ("Datei fehlt", "Datei {0} fehlt"),
        ("%d von %s", "%s hat %d"),
        ("{} von {:d}", "{:d} hat {}"),
        ('%d <a href="%s">', '<a href="%s"> %d'),
        ("%d Prozent %%", "%d Prozent %"),
        ("<g1>fett</g1>", "</g1>fett<g1>"),
        ("<x1/>fett<x2/>", "<x2/>fett<x1/>"),
        ("{% if a %}ja{% endif %}", "{% endif %}ja{% if a %}"),
        ("a &amp; b", "a und b"),
        ("siehe https://example.org/a hier", "siehe https://example.org/ahier"),
        ("an a@example.org", "an b@example.org"),
        ("in /etc/hosts", "in /etc/wirte"),
        ("<b>/etc/hosts</b>", "<b>/etc/wirte</b>"),
        ("um 12:30", "um 12 : 30"),
        ("-5 Grad", "5 Grad"),
        ("1,5 mg", "15 mg"),
        ("&Datei öffnen", "Datei öffnen"),
        ("_Datei öffnen", "_Datei _öffnen"),
        ("~Datei", "~ Datei"),
        ("ファイル(_F)", "ファイル(_O)"),
        (ICU, ICU.replace("# Akten", "Akten")),
        (ICU, ICU.replace("Akte}", "Akte {name}}").replace("von {name}", "von")),
        (ICU, ICU[:-1]),
    ],
)
def test_harm_is_refused(old, new):
    assert not Protection().allows(old, new)
    assert not Protection().allows(old, new, source=old)


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ('Art "%s" fehlt', "Es fehlt der Typ «%s»"),
        ("%1$d von %2$s, {0} {1}", "%2$s hat %1$d, {1} {0}"),
        ("%B %d, %Y", "%d. %B %Y"),
        ("3 von 5", "von 5 nur 3"),
        ("<g1>fett</g1> %s", "%s <g1>sehr dick</g1>"),
        ("&Akte öffnen", "Datei ö&ffnen"),
        ("Tom & Jerry, # der 10%igen", "Tom und Jerry, Zahl der 10 Prozent"),
        (ICU, ICU.replace("Akte", "Datei")),
    ],
)
def test_the_words_around_placeholders_are_free(old, new):
    assert Protection().allows(old, new)


@pytest.mark.parametrize(
    ("source", "old", "new", "allowed"),
    [
        ("file %s", "Datei", "Datei %s", True),
        ("file %s", "Datei %s %s", "Datei %s", True),
        ("%s has %d", "%d von %s", "%s hat %d", True),
        ("<b>a</b>", "<b>a</Ente>", "<b>a</b>", True),
        ("_File", "Datei", "_Datei", True),
        ("file %s", "Datei", "Datei %d", False),
        ("%s has %d", "hat %d", "hat %d %s", False),
        ("1.5 mg", "1,5 mg", "mg", False),
        ("_File", "ファイル(_F)", "ファイル", False),
    ],
)
def test_edits_may_move_towards_the_source(source, old, new, allowed):
    assert Protection().allows(old, new, source) == allowed
    assert not Protection().allows(old, new)


@pytest.mark.parametrize(
    ("source", "old", "new", "allowed"),
    [
        (None, "Mit Creative Cloud starten", "Mit Creative Wolke starten", False),
        (None, "Mit Creative Cloud starten", "Über Creative Cloud öffnen", True),
        (None, "Creative Cloud Pro", "Creative Cloud Profi", False),
        (None, "in C++ und Go", "in C und Go", False),
        (None, "in C + + ist", "in C + ist", False),
        (None, "_Go", "_Los", False),
        (None, "Gold", "Silber", True),
        (None, "los", "Go", False),
        ("Go", "los", "Go", True),
        ("start", "Go", "los", False),
        (None, "この設定画面を", "この設定窓を", False),
    ],
)
def test_terms(source, old, new, allowed):
    protection = Protection(["Creative Cloud", "Cloud Pro", " C++ ", "Go", "", "設定画面"])
    assert protection.allows(old, new, source) == allowed


def test_quotes_escaped_by_the_moses_tokeniser_are_punctuation():
    old, new = "auf Neu", "auf &quot; Neu &quot;"
    assert Protection().allows(old, new, tokenized=True)
    assert not Protection().allows(old, new)


def test_a_url_that_the_tokeniser_cut_up_may_be_written_whole_as_the_source_has_it():
    source = "See http : / / www.example.com / go / vid0185 ."
    old = "Siehe http : / / www.example.com / go / vid0185 _ de ."

    def allows(url):
        return Protection().allows(old, f"Siehe {url} .", source, tokenized=True)

    assert allows("http://www.example.com/go/vid0185")
    assert not allows("http://www.example.com/go/vid0185_de")
    assert not allows("http://www.example.com/go/vid0186")
    assert not allows("http://www.example.com/go/vid018")
