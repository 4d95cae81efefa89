"""Whether brackets and quotes are balanced."""

import re

_MARKS = re.compile(r"""[()\[\]«»‹›「」『』（）“”„"¿?¡!`]|(?<!\w)['‘’‚]|['‘’‚](?!\w)""")
_OPENERS = {")": "(", "]": "[", "」": "「", "』": "『", "）": "（"}
# Languages open and close these in unlike orders, so only their numbers must agree.
_EITHER_WAY = (("«", "»"), ("‹", "›"))
_EVEN = ('"', "“”„", "'", "‘’‚", "`")
_INVERTED = (("¿", "?"), ("¡", "!"))


def marks(text: str) -> str:
    return "".join(_MARKS.findall(text))


def unpaired(found: str) -> list[int]:
    """For each sort of pair, how many of these `marks` lack their partner."""
    waiting, stray = [], 0
    for mark in found:
        if mark in _OPENERS.values():
            waiting.append(mark)
        elif mark in _OPENERS and waiting[-1:] == [_OPENERS[mark]]:
            waiting.pop()
        elif mark in _OPENERS:
            stray += 1
    count = found.count
    return [
        len(waiting),
        stray,
        *(abs(count(first) - count(second)) for first, second in _EITHER_WAY),
        *(sum(map(count, sort)) % 2 for sort in _EVEN),
        *(max(0, count(first) - count(last)) for first, last in _INVERTED),
    ]


def breaks_pair(old: str, new: str) -> bool:
    """From the `marks` of a text and of its edited form."""
    return old != new and any(
        after > before for before, after in zip(unpaired(old), unpaired(new), strict=True)
    )
