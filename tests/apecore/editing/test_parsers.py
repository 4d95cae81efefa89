"""Whatever is proposed, a real parser finds the same in the edited text as in the MT."""

import random
import re

import pytest
from fluent.syntax import parse
from icu4py.messageformat import MessageFormat
from markdown_it import MarkdownIt

from apecore.editing.corrector import Segment
from apecore.editing.editor import Editor
from apecore.editing.guards import protecting
from apecore.editing.protection import Protection
from apecore.editing.system import System
from apecore.text.edits import WordEdit
from apecore.text.spacing import Spacing
from apecore.text.tokens import Tokenizers

ROUNDS = 400
PLAIN = ["Akte", "le", "fichier", "Datei", "und", ",", "."]
STRAY = [*PLAIN, *PLAIN, "l'", "other", *"'\"*_`[](){}#<>!-+=|\\~:$@&"]
MARKDOWN = MarkdownIt("commonmark").enable(["strikethrough", "table"])


def phrase(draw, pieces):
    def fill(piece):
        return re.sub("…", lambda _: draw.choice(PLAIN[:5]), piece)

    return " ".join(map(fill, draw.choices(["…", "… …", "…,", *pieces], k=draw.randint(1, 4))))


def markdown(draw):
    pieces = [
        "*…*",
        "**… …**",
        "_…_",
        "`… …`",
        "[… …](…)",
        '![…](a.png "…")',
        "~~…~~",
        "\\*",
        "<b>…</b>",
        "…",
    ]
    lines = [draw.choice(["", "", "", "- ", "# ", "> ", "1. "]) + phrase(draw, pieces) for _ in range(3)]
    return draw.choice(["\n", "\n\n"]).join(lines[: draw.choice([1, 1, 2, 3])])


def found_in_markdown(text):
    tokens = [each for token in MARKDOWN.parse(text) for each in (token, *(token.children or ()))]
    return [
        (token.type, token.tag, token.attrs, token.content if "code" in token.type else "")
        for token in tokens
        if token.type != "text"
    ]


def fluent(draw):
    pieces = ["{ $name }", "{ -brand }", "{ NUMBER($n, style: 1) }", '{ "{" }', "{ menu.label }"]
    first, one, other, last = (phrase(draw, pieces) for _ in range(4))
    selector = f"{{ $n ->\n    [one] {one}\n   *[other] {other}\n}}"
    return draw.choice([first, f"{first}\n{last}", selector, f"{first} {selector} {last}"])


def found_in_fluent(text):
    def without_text(node):
        if node["type"] == "Pattern":  # Placeables may move within their own text.
            return sorted(str(element) for element in node["elements"] if element["type"] != "TextElement")
        return node

    return parse("key =\n" + re.sub("(?m)^", "    ", "x " + text), with_spans=False).to_json(without_text)


def icu(draw):
    pieces = ["{name}", "{0}", "{n, number}", "l''…"]
    first, one, other, last = (phrase(draw, pieces + ["#", "'{'"] * (part in (1, 2))) for part in range(4))
    plural = f"{{n, plural, offset:1 =0 {{{one}}} other {{{other}}}}}"
    select = f"{{role, select, admin {{{plural}}} other {{{last}}}}}"
    return draw.choice([first, plural, select, f"{first} {plural} {last}"])


def found_in_icu(text):
    """The values that ICU itself puts into each branch."""
    message = MessageFormat(text, "fr")
    return [
        sorted(
            re.findall(
                r"NAME|ZERO|77\d|[{}]", message.format({"name": "NAME", "0": "ZERO", "n": n, "role": role})
            )
        )
        for n in (0, 778)
        for role in ("admin", "guest")
    ]


def random_edits(draw, words):
    cuts = sorted(draw.choices(range(len(words) + 1), k=draw.randint(1, 4)))
    ends = [
        min(start + draw.choice([0, 1, 1, 2]), end)
        for start, end in zip(cuts, [*cuts[1:], len(words)], strict=True)
    ]
    edits = []
    for start, end in zip(cuts, ends, strict=True):
        new = tuple(draw.choices(draw.choice([STRAY, STRAY, words]), k=draw.randint(0, 2)))
        gaps = draw.choice([(), (), tuple(draw.choices(["", " "], k=len(new) + 1))])
        edits.append(WordEdit(start, end, new, draw.randrange(4), gaps=gaps))
    return edits


@pytest.mark.parametrize(
    ("write", "find"), [(markdown, found_in_markdown), (fluent, found_in_fluent), (icu, found_in_icu)]
)
def test_no_edit_changes_what_the_parser_finds(write, find):
    draw, changed = random.Random(1), 0
    editor = Editor(
        System([], Spacing()), Tokenizers.of("en", "fr", False), Spacing(), [protecting(Protection())]
    )
    for _ in range(ROUNDS):
        text = write(draw)
        words = editor.tokenizers.target.words(text)
        segment = Segment(text, draw.choice([None, text]), words, editor.tokenizers)
        edited = editor.apply(segment, random_edits(draw, words)).text
        assert find(edited) == find(text), (text, edited)
        changed += edited != text
    assert changed > ROUNDS / 4
