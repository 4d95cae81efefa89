"""The comments that `--annotate` and `--mt-command` give an entry.

They are translator's comments, the only kind that `msgmerge` keeps. It also copies them to an entry whose
source has changed, so they carry a fingerprint of theirs.
"""

import re

from apecore.formats.notes import fingerprint
from apecore.formats.unit import Unit

LABEL = "chained-ape"
_ANNOTATION = re.compile(
    rf'^# *{LABEL} MT(?P<form>\[\d+\]|):\s+(?:# *)?"(?P<mt>(?:(?!\n# *{LABEL} )[\s\S])*)"\s*\n'
    rf"# *{LABEL} \((?P<source>\w+)\):.*\n",
    re.MULTILINE,
)
# Some tools wrap long comments, at a space or after a hyphen.
_WRAP = re.compile(r"(?:(?<=\w-)()|)\r?\n# ?")
_SPECIAL = re.compile("[\\\\\0-\x1f\x85\u2028\u2029]")
_LETTERS = {"\\": "\\", "\n": "n", "\t": "t", "\r": "r"}
_CHARACTERS = {letter: character for character, letter in _LETTERS.items()}


def annotations(comments: list[str], source: str) -> dict[str, str]:
    """The MT that is kept for this source, by keyword."""
    return {
        f"msgstr{match['form']}": _unescape(match["mt"])
        for match in _ANNOTATION.finditer("".join(comments[_own_start(comments) :]))
        if match["source"] == fingerprint(source)
    }


def marked(comments: list[str], units: dict[str, Unit], is_fuzzy: bool, line_end: str) -> str:
    """What comes before an entry's first keyword, with the marks of its edited units."""
    start = _own_start(comments)
    own = comments[start:]
    if not is_fuzzy and any(unit.filled for unit in units.values()):
        if flags := [at for at, line in enumerate(own) if line.lstrip().startswith("#,")]:
            own[flags[-1]] = own[flags[-1]].replace("#,", "#, fuzzy,", 1)
        else:
            own.insert(_first(own, ("#|",)), "#, fuzzy" + line_end)
    noted = {keyword.removeprefix("msgstr"): unit for keyword, unit in units.items() if unit.note}
    at = _first(own, ("#.", "#:", "#,", "#|"))
    # What is there for the same form belongs to an earlier source.
    kept = _ANNOTATION.sub(lambda match: "" if match["form"] in noted else match[0], "".join(own[:at]))
    added = [
        f'# {LABEL} MT{form}: "{_escape(unit.before)}"{line_end}'
        f"# {LABEL} ({fingerprint(unit.src or '')}): {unit.note}{line_end}"
        for form, unit in noted.items()
    ]
    return "".join([*comments[:start], kept, *added, *own[at:]])


def _own_start(comments: list[str]) -> int:
    """Obsolete entries, with comments of their own, may come first."""
    start = max((at + 1 for at, line in enumerate(comments) if line.lstrip().startswith("#~")), default=0)
    return next((at for at in range(start, len(comments)) if comments[at].strip()), len(comments))


def _first(lines: list[str], starts: tuple[str, ...]) -> int:
    return next((at for at, line in enumerate(lines) if line.lstrip().startswith(starts)), len(lines))


def _escape(text: str) -> str:
    return _SPECIAL.sub(lambda match: "\\" + _LETTERS.get(match[0], f"u{ord(match[0]):04x}"), text)


def _unescape(written: str) -> str:
    text = _WRAP.sub(lambda match: " " if match[1] is None else "", written)
    return re.sub(
        r"\\(?:([\\ntr])|u((?:00|20)[0-9a-f]{2}))",
        lambda match: _CHARACTERS[match[1]] if match[1] else chr(int(match[2], 16)),
        text,
    )
