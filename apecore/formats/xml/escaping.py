"""Escaping new text the way that a file escapes its old text."""

import re
from collections.abc import Callable

from apecore.formats.unit import BAD_CHARACTER, Unwritable

ILLEGAL = re.compile("[\0-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]")
SPELLING = re.compile(r"&(?:quot|apos|#\d{1,6}|#x[0-9a-fA-F]{1,5});|\r\n?")
NEEDED = {"&": "&amp;", "<": "&lt;", ">": "&gt;", "\r": "&#13;"}
ALWAYS_ESCAPED = re.compile("[&<>\r]")
NAMED = {"&quot;": '"', "&apos;": "'", "\r\n": "\n", "\r": "\n"}
CDATA = "<![CDATA["


def escape_like(old_markup: str, encoding: str) -> Callable[[str], str]:
    in_cdata = CDATA in old_markup
    spellings = [] if in_cdata else SPELLING.findall(old_markup)
    table = NEEDED | {_character(spelling): spelling for spelling in spellings}
    special = re.compile(f"[{re.escape(''.join(sorted(table)))}]") if spellings else ALWAYS_ESCAPED

    def escape(text: str) -> str:
        if ILLEGAL.search(text):
            raise Unwritable(BAD_CHARACTER)
        if in_cdata and text and _fits_cdata(text, encoding):
            return CDATA + (text.replace("\n", "\r\n") if "\r\n" in old_markup else text) + "]]>"
        return special.sub(lambda match: table[match[0]], text)

    return escape


def _character(spelling: str) -> str:
    if spelling in NAMED:
        return NAMED[spelling]
    return chr(int(spelling[3:-1], 16) if spelling[2] == "x" else int(spelling[2:-1]))


def _fits_cdata(text: str, encoding: str) -> bool:
    return (
        "]]>" not in text and "\r" not in text and text.encode(encoding, "replace").decode(encoding) == text
    )
