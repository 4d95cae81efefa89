"""Markup that no pattern can find: Markdown and Fluent by their own parsers, and elements not to translate.

A parser is imported and run only for a text that shows a sign of its syntax.
"""

import re
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from functools import cache, lru_cache
from typing import TYPE_CHECKING, Any

from apecore.text.placeholders import Placeholder

if TYPE_CHECKING:
    from markdown_it import MarkdownIt
    from markdown_it.token import Token

_SIGN_OF_BLOCK = r"[ \t]*+(?:(?:[-+*]|#++|\d++[.)])(?!\S)|>|---|(?:=++|--) *+$|<(?!/?[gx]\d))"
# It is given a line break before the text, so that every branch starts with one character: a fast search.
_SIGN_OF_MARKDOWN = re.compile(
    rf"(?m)\n{_SIGN_OF_BLOCK}|\n(?:(?<=  \n)|(?<=\\\n)|(?<=\|\n))\s*+\S|\|[ :]*+--"
    r"|`[^`]*+`|\*[^*]*+\*|_(?![^\W_])|~~|\][(:]|@[\w.-]++>"
)
_OLD_QUOTES = re.compile(r"(?<![^\s(\[/=:,])`++(?:[^`']|'(?=\w))*+'")  # `these', which are no code span
_SIGN_OF_FLUENT = re.compile(r"\n *+[\[*.]|->")
_VARIANT_KEY = re.compile(r"\*?\[[\w. -]++\]")
_TAG = re.compile(r"<(/?)([A-Za-z][\w:-]*+)([^<>]*+)>")
_CODE_ELEMENTS = {"code", "kbd", "pre", "samp", "script", "style", "tt", "var"}  # HTML's
_CODE_ELEMENTS |= {"cmd", "codeph", "command", "envar", "filename", "filepath", "literal", "userinput"}
_NOT_TO_TRANSLATE = re.compile(r"(?i)\btranslate\s*+=\s*+\\?[\"']?no\b|\bnotranslate\b")

Reader = Callable[[str], Sequence[Placeholder]]


def markup_readers(old: str, new: str, source: str) -> list[Reader]:
    """What must read a text before and after an edit, and its source, for their markup to be compared."""
    readers: list[Reader] = []
    if "</" in old or "</" in new:
        readers.append(_code_elements)
    if _SIGN_OF_MARKDOWN.search("\n" + old) or _SIGN_OF_MARKDOWN.search("\n" + new):
        readers.append(
            _markdown_without_code if _has_old_quotes(old) or _has_old_quotes(source) else _markdown
        )
    if ("\n" in old or "{" in old) and (_SIGN_OF_FLUENT.search(old) or _SIGN_OF_FLUENT.search(new)):
        readers.append(_fluent)
    return readers


def _code_elements(text: str) -> Sequence[Placeholder]:
    """What lies in `<code>` and its like, and in any element that is marked as not to be translated."""
    open_tags: dict[str, list[re.Match[str]]] = defaultdict(list)
    spans: list[tuple[int, int]] = []
    for tag in _TAG.finditer(text):
        name = tag[2].lower()
        if not tag[1]:
            open_tags[name] += [] if tag[3].endswith("/") else [tag]
        elif open_tags[name]:
            opening = open_tags[name].pop()
            if name in _CODE_ELEMENTS or _NOT_TO_TRANSLATE.search(opening[3]):
                start = opening.end()
                while spans and spans[-1][1] > start:
                    start = min(start, spans.pop()[0])
                spans.append((start, tag.start()))
    return [("code", text[start:end]) for start, end in spans]


def _has_old_quotes(text: str) -> bool:
    return "`" in text and "`" not in _OLD_QUOTES.sub("", text)


def _markdown_without_code(text: str) -> Sequence[Placeholder]:
    return _markdown(text.replace("`", "'"))


@cache
def _markdown_parser() -> MarkdownIt:
    from markdown_it import MarkdownIt

    # Indented text is far more often help in columns than code.
    parser = MarkdownIt("commonmark", {"inline_definitions": True}).enable(["strikethrough", "table"])
    parser.disable("code").parse("*a*")  # It compiles its rules on first use, which threads must not share.
    return parser


@lru_cache(maxsize=8)  # The MT and the source are read again for each edit that is tried.
def _markdown(text: str) -> Sequence[Placeholder]:
    return tuple(_structure(_markdown_parser().parse(text)))


def _structure(tokens: Sequence[Token]) -> Iterator[Placeholder]:
    for index, token in enumerate(tokens):
        if token.type in ("code_inline", "fence"):
            yield "code", token.info + token.content
        if token.type == "link_close" and tokens[index - 1].type == "link_open":
            yield "markdown", "empty link"
        if token.type not in ("text", "inline", "softbreak"):
            yield "markdown", f"{token.type} {token.markup} {token.attrs} {token.meta}"
        yield from _structure(token.children or ())


@lru_cache(maxsize=8)
def _fluent(text: str) -> Sequence[Placeholder]:
    """All of a Fluent value but its text."""
    from fluent.syntax import FluentParser, ast

    try:
        entries = FluentParser(with_spans=False).parse("key = " + text.replace("\n", "\n ")).body
        if len(entries) == 1 and isinstance(entries[0], ast.Message):
            return [("fluent", str(entries[0].to_json(_without_text)))]
    except RecursionError:
        pass
    return [("fluent", " ".join(_VARIANT_KEY.findall(text)) if "->" in text else "")]


def _without_text(node: dict[str, Any]) -> dict[str, Any]:
    if node["type"] == "Pattern":
        node["elements"] = [element for element in node["elements"] if element["type"] != "TextElement"]
    return node
