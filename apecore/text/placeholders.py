"""The parts of a segment that are not language: placeholders, tags, options, addresses, numbers and so on.

Every pattern is anchored, bounded or possessive, so that a search takes linear time on any line.
"""

import re
from functools import cache, lru_cache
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
_CHOICE = r"\{\s*+[\w.-]++\s*+,\s*+(?:plural|selectordinal|select)\s*+,[^{}]*+\{"

# Each of these is one word. A change here changes the words that saved models are given.
_KINDS = {
    "tag": r"<!--[^<>]*+>|<(?:/?[^\W\d]|[?!][A-Za-z])(?:=\"[^\"<]*+\"|[^<>])*+>|</?\d{1,3}/?>",
    "template": r"\{\{[^{}]*+\}\}|\{%[^{}]*+\}|<%[^<>]*+(?<=%)>",
    # An ICU message is cut into its syntax and the words of its branches, which can then be edited.
    "choice": rf"{_CHOICE}|\}}\s*+=?[\w.-]++\s*+\{{",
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

# Not in "10 % d'eau".
FLAGGED_PRINTF = (
    r"%(?<![\d}]%)(?<![\d}]\s%)(?:[-+#0(]{0,3}[, ][-+#0(]{0,3}\d{0,4}(?:\.\d{1,4})?[dif](?![\w'’]))"
)
_ALPHA = "[0-9A-Z_a-zÀ-ɏͰ-ԯ]"  # Latin, Greek and Cyrillic: far quicker to compile than _LETTER.
_KEY = r"[A-Za-z_][A-Za-z0-9_]*+(?:[-.][A-Za-z0-9_]++)*+"
_APART = rf"(?<!{_ALPHA})(?<![-:.)\]}}»”])"  # From the word before.
_DASH = rf"{_APART}(?<![\w}}>][\"'])(?<!/>)-"
_REST_OF_OPTION = rf"{_ALPHA}*+(?:-{_ALPHA}*+)*+=?"

# Syntax that may be several words. It is looked for in the edited text, before the kinds above.
_SYNTAX = (
    ("argument", rf"{FLAGGED_PRINTF}|%#@\w++@"),  # Java's "%,d", C's "% d", Apple's "%#@files@"
    ("placeholder", r"%\d{1,2}\$(?:#@\w++@|[-+#0,( ]{0,5}\d{0,4}(?:\.\d{1,4})?(?:[tT][A-Za-z]|[df]))"),
    ("placeholder", rf"%{_FORMAT}\[\d{{1,2}}\](?:[*.\d]|\[\d{{1,2}}\]){{0,12}}[A-Za-z]"),  # Go's "%[1]s"
    ("placeholder", rf"%(?:\([\w.\[\] -]++\)|<\w++>){_FORMAT}{_CONVERSION}"),  # "%(a.b)s", Ruby's "%<n>d"
    ("placeholder", r"\$t\([^()]*+\)"),  # i18next
    ("placeholder", rf"@(?:\.[a-z]++)?:(?:{_KEY}|\({_KEY}\))"),  # Vue's "@:common.file"
    ("placeholder", rf"{_APART}@\+?(?:[a-z]++:)?[a-z]++/{_KEY}"),  # Android's "@string/file"
    ("choice", r"\{(?:[^{}>]|(?<!-)>)*+(?<=-)>"),  # Fluent's "{ $count ->"
    ("placeholder", r"[$%#]?\{(?![{%])(?:\"[{}]\"|[^{}])*+\}"),  # "{File Name}", "{ NUMBER($n) }"
    ("brace", "'[{}]'"),  # ICU's way to write one.
    ("brace", r"\}\s*+\}"),  # The end of an ICU choice, after which "} and {" is no key.
    ("option", rf"(?<!{_ALPHA})(?<!-)--(?:\[no-\])?(?=[%{{]|{_ALPHA}){_REST_OF_OPTION}"),
    ("option", rf"{_DASH}[A-Za-z?](?!{_ALPHA}|-)"),
    ("dashed", rf"{_DASH}(?![\d_])(?={_ALPHA}){_REST_OF_OPTION}"),  # "-name", or the German "und -pfad"
    ("role", r"(?<![\w:])(?::[\w+.-]++){1,3}:(?=`)|(?<=`)__?(?!\w)"),  # reST's ":file:`x`" and "`link`_"
    ("role", r"(?<!\S)\.\. [\w-]++::|\[\^[\w-]++\]|\[[\w#*-]++\]_(?!\w)"),  # A directive, and footnotes
    ("parameter", rf"{_APART}[:@]{_NAME}(?!\.?{_ALPHA})"),  # Laravel's ":attribute", Drupal's "@count"
    ("substitution", rf"(?<!{_ALPHA}|\|)\|[A-Za-z][\w .-]{{0,40}}+(?<! )\|(?!{_ALPHA}|\|)"),  # "|version|"
    ("reference", r"\[(?=[^\[\]]++\]\[[\w .-]*+\])|\]\[[\w .-]*+\]"),  # Markdown's "[text][label]"
    ("escape", r"\\(?:\\(?![\w.])|[^\w\\']|_|\Z)"),  # "\"" and "\*". An apostrophe may come and go.
)
# Prose can look like these, so they count only where the source has their kind.
DOUBTFUL = frozenset({"parameter", "dashed", "substitution", "reference"})

WHOLE = re.compile("|".join(f"(?P<{kind}>{pattern})" for kind, pattern in _KINDS.items()))
_ROWS = (*_SYNTAX, *_KINDS.items(), *_IN_WORDS.items())
_SIGN_OF_PLACEHOLDER = re.compile(r"[-:|\[\d%${}<&_~@/\\#]")
_SIGN_OF_SPACES = re.compile(r"[<{}\\|]|\]\[|%[^A-Za-z\d]|\$[ t]|::")
_VALUES = ("argument", "placeholder", "numbered")
_JOINTS = tuple(".:/=@-")

Placeholder = tuple[str, str]  # Its kind and its text.


def may_span_spaces(text: str) -> bool:
    """Of words, only tags, braces and Windows paths hold spaces. The rest is read in cached chunks."""
    return "<" in text or "{" in text or "\\" in text


def find_placeholders(text: str) -> list[Placeholder]:
    if not _SIGN_OF_PLACEHOLDER.search(text) and "www." not in text:
        return []
    if _SIGN_OF_SPACES.search(text):
        return _search(text)
    return list(chain.from_iterable(map(_search_chunk, text.split())))


@cache
def _any_row() -> re.Pattern[str]:
    # Nothing starts at a space or amid letters, and most of a text is passed over for that.
    return re.compile("(?! |(?<=[A-Za-z])[A-Za-z])(?:" + "|".join(f"({row})" for _, row in _ROWS) + ")")


def _search(text: str) -> list[Placeholder]:
    found: list[Placeholder] = []
    end = 0
    for match in _any_row().finditer(text):
        kind = _ROWS[(match.lastindex or 0) - 1][0]
        if kind in _VALUES and found and found[-1][0] in _VALUES and text[end : match.start()] in _JOINTS:
            found.append(("joint", text[end]))  # "%d.%d" is one value.
        found.append((kind, match[0]))
        end = match.end()
    return found


@lru_cache(maxsize=1 << 15)
def _search_chunk(chunk: str) -> tuple[Placeholder, ...]:
    return () if chunk.isalpha() else tuple(_search(chunk))
