"""The bundled example: generated English-German software help, whose MT keeps making the same mistakes.

No engine or translator wrote this text. It shows the commands at work, and says nothing about quality.
"""

import random
from pathlib import Path

from apecore.storage.corpus import Triple
from apecore.storage.lines import write_lines

SIZES = {"train": 2000, "dev": 300, "test": 200}
MONOLINGUAL_LINES = 6000

# English, German, the MT's German, and the accusative article.
NOUNS = [
    ("file", "Datei", "Akte", "die"),
    ("folder", "Ordner", "Hefter", "den"),
    ("layer", "Ebene", "Schicht", "die"),
    ("table", "Tabelle", "Tafel", "die"),
    ("font", "Schriftart", "Quelle", "die"),
    ("driver", "Treiber", "Fahrer", "den"),
    ("template", "Vorlage", "Schablone", "die"),
    ("window", "Fenster", "Fenster", "das"),
    ("image", "Bild", "Bild", "das"),
    ("document", "Dokument", "Dokument", "das"),
    ("chart", "Diagramm", "Diagramm", "das"),
    ("page", "Seite", "Seite", "die"),
    ("column", "Spalte", "Spalte", "die"),
    ("filter", "Filter", "Filter", "den"),
    ("comment", "Kommentar", "Kommentar", "den"),
    ("paragraph", "Absatz", "Absatz", "den"),
]
VERBS = [
    ("save", "speichern", "retten"),
    ("close", "schließen", "beenden"),
    ("edit", "bearbeiten", "redigieren"),
    ("move", "verschieben", "bewegen"),
    ("open", "öffnen", "öffnen"),
    ("delete", "löschen", "löschen"),
    ("copy", "kopieren", "kopieren"),
    ("print", "drucken", "drucken"),
    ("export", "exportieren", "exportieren"),
    ("lock", "sperren", "sperren"),
]
ADJECTIVES = [("new", "neue"), ("current", "aktuelle"), ("last", "letzte"), ("selected", "markierte")]
BUTTONS = [("OK", "OK"), ("Next", "Weiter"), ("Options", "Optionen"), ("<b>Finish</b>", "<b>Fertig</b>")]
NAMES = ["%s", "%1$s", "{name}", "{0}"]
# The source, the post-edit, and the post-edit with the MT's mistake of grammar.
FRAMES = [
    (
        "Click {button} to {verb} {thing}.",
        "Klicken Sie auf {button}, um {thing} zu {verb}.",
        "Klicken Sie {button} um {thing} zu {verb}.",
    ),
    (
        "You can {verb} {thing} at any time.",
        "Sie können {thing} jederzeit {verb}.",
        "Sie können {verb} {thing} jederzeit.",
    ),
    (
        "Do you really want to {verb} {thing}?",
        "Möchten Sie {thing} wirklich {verb}?",
        "Tun Sie möchten {thing} wirklich {verb}?",
    ),
    (
        "Press Ctrl+{key} to {verb} {thing}.",
        "Drücken Sie Strg+{key}, um {thing} zu {verb}.",
        "Presse Strg+{key}, um {thing} zu {verb}.",
    ),
    (
        "Wait {number} seconds before you {verb} {thing}.",
        "Warten Sie {number} Sekunden, bevor Sie {thing} {verb}.",
        "Warten {number} Sekunden bevor Sie {thing} {verb}.",
    ),
    (
        "Only an administrator may {verb} {thing}.",
        "Nur ein Administrator darf {thing} {verb}.",
        "Nur ein Verwalter darf {thing} {verb}.",
    ),
]
OTHER_TOPICS = (
    ["Am Montag", "Im Sommer", "Nach dem Essen", "Trotz des Regens", "Kurz vor Mitternacht", "Jedes Jahr"],
    ["besucht", "malt", "sucht", "fotografiert", "beschreibt", "verlässt", "entdeckt"],
    ["meine Tante", "der Bäcker", "die Lehrerin", "unser Nachbar", "ein Wanderer", "das Kind"],
    ["den Markt.", "die alte Brücke.", "das Dorf am See.", "den Wald.", "die Kirche.", "den Hafen."],
)
JUNK = [
    "Startseite | Kontakt | Impressum",
    "© 2020",
    ">>> WEITER >>>",
    "This page is also available in English.",
]


def generate_triple(rng: random.Random) -> Triple:
    def usually(mistake: str, right: str) -> str:
        return mistake if rng.random() < 0.7 else right

    source, right, wrong = rng.choice(FRAMES)
    english_noun, noun, wrong_noun, article = rng.choice(NOUNS)
    english_verb, verb, wrong_verb = rng.choice(VERBS)
    english_button, button = rng.choice(BUTTONS)
    english_adjective, adjective = rng.choice(ADJECTIVES)
    if article == "den":
        adjective += "n"
    if rng.random() < 0.4:
        english_adjective = adjective = ""
    name = rng.choice(NAMES) if rng.random() < 0.3 else ""
    shared = {"key": rng.choice("ABEKLMPS"), "number": rng.randint(2, 60)}

    def sentence(frame: str, button: str, verb: str, *thing: str) -> str:
        return frame.format(button=button, verb=verb, thing=" ".join(filter(None, thing)), **shared)

    mt_words = usually(wrong_verb, verb), article, adjective, usually(wrong_noun, noun), name
    return Triple(
        sentence(source, english_button, english_verb, "the", english_adjective, english_noun, name),
        sentence(usually(wrong, right), button, *mt_words),
        sentence(right, button, verb, article, adjective, noun, name),
    )


def _crawled_line(rng: random.Random) -> str:
    kind = rng.random()
    if kind < 0.6:
        return generate_triple(rng).pe
    return " ".join(map(rng.choice, OTHER_TOPICS)) if kind < 0.9 else rng.choice(JUNK)


def write_example(folder: Path, sizes: dict[str, int] = SIZES) -> None:
    """Write `{train,dev,test}.{src,mt,pe}`, which share no sentence, and the monolingual `mono.txt`."""
    rng = random.Random(1)
    folder.mkdir(parents=True, exist_ok=True)
    seen: set[str] = set()
    for split, size in sizes.items():
        triples: list[Triple] = []
        while len(triples) < size:
            triple = generate_triple(rng)
            if triple.pe not in seen:
                seen.add(triple.pe)
                triples.append(triple)
        for side in Triple._fields:
            write_lines(folder / f"{split}.{side}", (getattr(triple, side) for triple in triples))
    write_lines(folder / "mono.txt", (_crawled_line(rng) for _ in range(MONOLINGUAL_LINES)))
