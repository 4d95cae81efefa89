"""Moses's escapes for the characters that its file formats reserve."""

import re
from collections.abc import Iterable

from apecore.storage.corpus import Words

NAMED = {"&": "&amp;", "<": "&lt;", ">": "&gt;", "'": "&apos;", '"': "&quot;"}
# Moses's own script deletes control characters. Here they are numbered, as `|` and the brackets are.
ESCAPES = NAMED | {c: f"&#{ord(c)};" for c in ("|", "[", "]", "\x7f", *map(chr, range(32))) if c != "\n"}
UNESCAPES = {escaped: character for character, escaped in ESCAPES.items()}
RESERVED = re.compile(f"[{re.escape(''.join(ESCAPES))}]")
ESCAPED = re.compile("|".join(UNESCAPES))


def escape(words: Words) -> str:
    """One line of a file for Moses."""
    return RESERVED.sub(lambda match: ESCAPES[match[0]], " ".join(words))


def unescape(words: Iterable[str]) -> Words:
    return [ESCAPED.sub(lambda match: UNESCAPES[match[0]], word) if "&" in word else word for word in words]
