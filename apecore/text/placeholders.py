"""The parts of a segment that are not language: placeholders, markup, addresses, numbers and mnemonics.

Every pattern is anchored, bounded or possessive, so that a search takes linear time on any line.
"""

import re
from functools import lru_cache
from itertools import chain

from apecore.text.scripts import UNSPACED

_LETTER = rf"[^\W{UNSPACED}]"  # Or a digit or underscore, of a script that puts spaces between words.

_FORMAT = r"[-+#0']{0,5}(?:\d{1,4}|\*(?:\d\$)?)?(?:\.(?:\d{1,4}|\*(?:\d\$)?)?(?=[a-z])|\.\d{1,4})?"
_CONVERSION = r"(?:(?:hh|ll|I64|[hlLqjzt])[diouxXfegsc]|[A-Za-z@])"
UNNUMBERED_PRINTF = rf"%(?!(?<=\d%)ig|L\d){_FORMAT}{_CONVERSION}"  # Not the German "10%ig", nor Qt's "%L1".
_NAME = r"[A-Za-z_][A-Za-z0-9_]*+"
_URL_PART = rf"[^\s<>\"«»“”‘’„()\[\]{{}}\u3000-\u303f\uff00-\uff65{UNSPACED}]"
_FILE = rf"{_LETTER}++(?:[-.+]{{1,2}}{_LETTER}++)*+"
_REST_OF_FOLDER = r"(?:(?: [A-Z(][\w()]*+){1,3}(?=\\))"  # As in "C:\Program Files (x86)\".

_KINDS = {
    "tag": r"<!--[^<>]*+>|<(?:/?[^\W\d]|[?!][A-Za-z])(?:=\"[^\"<]*+\"|[^<>])*+>|</?\d{1,3}/?>",
    "template": r"\{\{[^{}]*+\}\}|\{%[^{}]*+\}|<%[^<>]*+(?<=%)>",
    # An ICU message is cut into its syntax and the words of its branches, which can then be edited.
    "choice": r"\{\s*+\w++\s*+,\s*+(?:plural|selectordinal|select)\s*+,[^{}]*+\{|\}\s*+=?\w++\s*+\{",
    "placeholder": (
        r"[$%#]?\{\s*+(?:[$\w.\[\]-]++\s*+(?:[,:!|][^{}]*+)?|[:!][^{}]*+)?\}"
        rf"|\$\({_NAME}\)|\${_NAME}\$?|\$\d(?![\d.,]\d|\d)"
        rf"|%%|%[A-Z][A-Z0-9_]{{2,}}+%?|%[a-z_]{{3,40}}%(?![A-Za-z])|%(?:\d{{1,2}}\$|\({_NAME}\)){_FORMAT}{_CONVERSION}"
    ),
    # Letters after a printf argument stay with it, since "%test" may as well be a name.
    "argument": rf"{UNNUMBERED_PRINTF}[A-Za-z0-9]*+",
    "numbered": r"%L?\d++",
    "entity": r"&(?:[A-Za-z][A-Za-z0-9]{1,30}|#\d{1,7}|#[xX][0-9A-Fa-f]{1,6});",
    "url": (
        r"(?<![A-Za-z])(?:[A-Za-z]{2,12}://|www\.|mailto:(?=\S{1,64}@))"
        rf"(?:{_URL_PART}|\({_URL_PART}*+\)|\{{\w*+\}})+(?<![.,;:!?'])"
    ),
    "email": rf"(?<![-.+])(?<!{_LETTER}){_FILE}@{_LETTER}(?:{_LETTER}|-)*+(?:\.{_LETTER}(?:{_LETTER}|-)*+)++",
    "path": (
        rf"(?<![-.+/\\)}}~])(?<!{_LETTER})(?:"
        rf"(?:~|\.\.?)?(?:/\.{{0,2}}{_FILE})++/?"
        rf"|(?:[A-Za-z]:|\\)(?:[\\/]{{1,2}}\.?{_FILE}{_REST_OF_FOLDER}?)++\\?"
        rf"|{_FILE}(?:[/\\]{_FILE})++(?:(?<=\.[a-z])|(?<=\.[a-z]{{2}})|(?<=\.[a-z]{{3}})|(?<=\.[a-z]{{4}})))"
    ),
    "escape": r"\\(?:[nrt]|[A-Za-z0-9]++)",
    "shortcut": r"\([&_~][A-Za-z0-9]\)",  # The mnemonic of a Japanese or Chinese label.
    "brace": r"[{}]",
}
# These are protected too, but are parts of ordinary words.
MNEMONIC = r"(?:&(?<!&&)|[_~])(?=[^\W_])"
LEADING_MARK = re.compile(r"[&_~](?<![\w&~].)(?=[^\W\d_])")
_IN_WORDS = {"mnemonic": MNEMONIC, "number": r"(?:(?<![^\s(\[])[-−])?\d++(?:[.,:]\d++)*+", "count": "#"}

WHOLE = re.compile("|".join(f"(?P<{kind}>{pattern})" for kind, pattern in _KINDS.items()))
_ANY = re.compile("|".join(f"(?P<{kind}>{pattern})" for kind, pattern in (_KINDS | _IN_WORDS).items()))
_SIGN_OF_PLACEHOLDER = re.compile(r"[\d%${}<&_~@/\\#]")

Placeholder = tuple[str, str]  # Its kind and its text.


def may_span_spaces(text: str) -> bool:
    """Only tags, braces and Windows paths hold white space. Other text is read in chunks, from a cache."""
    return "<" in text or "{" in text or "\\" in text


def find_placeholders(text: str) -> list[Placeholder]:
    if not _SIGN_OF_PLACEHOLDER.search(text) and "www." not in text:
        return []
    if may_span_spaces(text):
        return _search(text)
    return list(chain.from_iterable(map(_search_chunk, text.split())))


def _search(text: str) -> list[Placeholder]:
    return [(match.lastgroup or "", match[0]) for match in _ANY.finditer(text)]


@lru_cache(maxsize=1 << 15)
def _search_chunk(chunk: str) -> tuple[Placeholder, ...]:
    return () if chunk.isalpha() else tuple(_search(chunk))
