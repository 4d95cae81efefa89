"""PO's quoted strings, and what `msgfmt --check` asks of a translation."""

import re

from apecore.formats.unit import BAD_CHARACTER, Unwritable

STRING = r'"(?:[^"\\]++|\\[ntrabfv"\\0-7]|\\x[0-9a-fA-F])*+"'
ESCAPE = re.compile(r"(?:\\[0-7]{1,3}|\\x[0-9a-fA-F]{1,2})+|\\.")
LETTERS = dict(zip('ntrabfv"\\', '\n\t\r\a\b\f\v"\\', strict=True))
ESCAPES = {ord(character): "\\" + letter for letter, character in LETTERS.items()}
WIDTH = 77
# What starts a directive in each family of format flags. They are broad: "50% of" holds one in C.
PRINTF = r"%(?:%|(?:\([^)%]*\)|<[^>%]*>)?[^a-zA-Z%@]*[hlLqjzt]*(?:<\w+>|.?))"
BRACES = r"\{[^{}]*\}|[{}]"
DIRECTIVES = {
    **dict.fromkeys(("python-brace", "perl-brace", "csharp", "rust", "c++"), BRACES),
    **dict.fromkeys(("qt", "qt-plural", "kde", "smalltalk", "ycp"), r"%L?[\dn%]+"),
    **dict.fromkeys(("lisp", "scheme"), r"~[^a-zA-Z]*.?"),
    "java": BRACES + "|'",
    "ruby": r"%[-+ #\d.]*\{[^}%]*\}|" + PRINTF,
    "sh": r"\$\{?\w*\}?",
    "kde-kuit": r"%\d+|<[^<>]*>|[<&]",
}


def unquote(strings: str, encoding: str) -> str:
    if "\\" not in strings:
        return "".join(strings.split('"')[1::2])

    def unescape(match: re.Match[str]) -> str:
        if match[0][1] in LETTERS:
            return LETTERS[match[0][1]]
        codes = match[0].split("\\")[1:]
        values = [int(code[1:], 16) if code[0] == "x" else int(code, 8) % 256 for code in codes]
        return bytes(values).decode(encoding, "backslashreplace")

    return "".join([ESCAPE.sub(unescape, string[1:-1]) for string in re.findall(STRING, strings)])


def quote_like(old: str, text: str) -> str:
    """Put `text` in `old`, a keyword and its strings. One line stays one; several are rewrapped."""
    *_, last = re.finditer(STRING, old)
    keyword, end = old[: old.index('"')], old[last.end() :]
    if last.start() == len(keyword):
        return f'{keyword}"{text.translate(ESCAPES)}"{end}'
    lines = [""]
    fresh = True
    for word in re.findall(r"[^ \n]*(?:\n| +)|[^ \n]+", text):
        escaped = word.translate(ESCAPES)
        if fresh or len(lines[-1] + escaped) > WIDTH:
            lines.append("")
        lines[-1] += escaped
        fresh = word.endswith("\n")
    return keyword + ("\r\n" if "\r\n" in old else "\n").join(f'"{line}"' for line in lines) + end


def check_message(new: str, old: str, source: str, flags: set[str]) -> None:
    """Refuse what could make a valid catalogue invalid, even where protection is switched off."""
    if re.search("[\0\x04]", new):
        raise Unwritable(BAD_CHARACTER)
    if not new or _line_breaks(new) not in (_line_breaks(old), _line_breaks(source)):
        raise Unwritable("edit would fail msgfmt's checks")
    for flag in flags:
        if flag.endswith("-format") and not flag.startswith("no-"):
            pattern = DIRECTIVES.get(flag.removeprefix("possible-").removesuffix("-format"), PRINTF)
            if _directives(new, pattern) not in (_directives(old, pattern), _directives(source, pattern)):
                raise Unwritable("edit would fail msgfmt's checks")


def _line_breaks(text: str) -> tuple[bool, bool]:
    return text.startswith("\n"), text.endswith("\n")


def _directives(text: str, pattern: str) -> list[str]:
    """In order, unless each has a name or number."""
    found = re.findall(pattern, text)
    movable = all(re.match(r"%\d+\$|%[(<{]|%\d+$|%%|\$|\{\w", directive) for directive in found)
    return sorted(found) if movable else found
