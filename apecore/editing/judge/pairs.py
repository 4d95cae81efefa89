"""Whether brackets and quotes are balanced."""

import re
from functools import lru_cache
from itertools import accumulate, pairwise

from apecore.storage.corpus import Words

_MARKS = re.compile("""[()\\[\\]«»‹›「」『』（）“”„"¿?¡!`]""")
_SINGLE_QUOTES = re.compile(r"['‘’‚](?:(?<!\w.)|(?!\w))")  # Between two letters, it is an apostrophe.
_OPENERS = {")": "(", "]": "[", "」": "「", "』": "『", "）": "（"}
# Languages open and close these in unlike orders, so only their numbers must agree.
_EITHER_WAY = (("«", "»"), ("‹", "›"))
_EVEN = ('"', "“”„", "`")
_EMPTY = {("«", "»"), ("“", "”"), ("„", "“"), ("「", "」")}
_QUOTES = frozenset(["&quot;", *'"«»“”„'])
_INVERTED = (("¿", "?"), ("¡", "!"))


@lru_cache(maxsize=1 << 16)
def marks_in(word: str) -> str:
    return '"' if word == "&quot;" else "".join(_MARKS.findall(word))


def breaks_pair(old: Words, new: Words) -> bool:
    before, after = (_unpaired("".join(map(marks_in, words))) for words in (old, new))
    return any(now > then for then, now in zip(before, after, strict=True)) or _empty(new) > _empty(old)


def leaves_quotes(source: Words, new: Words, added: Words) -> bool:
    """Whether an option that the source quotes, as in `"git --help"`, is put outside the quotes."""
    options = {word for word in added if word.startswith("-") and word.strip("-")}
    return bool(options) and not options & _quoted(source) <= _quoted(new)


def _quoted(words: Words) -> set[str]:
    depths = accumulate(word in _QUOTES for word in words)
    return {word for word, depth in zip(words, depths, strict=True) if depth % 2}


def _empty(words: Words) -> int:
    return sum(map(_EMPTY.__contains__, pairwise(words)))


def breaks_single_quotes(old: str, new: str) -> bool:
    """It takes the spacing to tell them from apostrophes."""
    before, after = ("".join(_SINGLE_QUOTES.findall(text)) for text in (old, new))
    return before != after and (
        len(after) % 2 > len(before) % 2 or after.count("'") % 2 > before.count("'") % 2
    )


@lru_cache(maxsize=1 << 12)
def _unpaired(marks: str) -> list[int]:
    """For each sort of pair, how many of these marks lack their partner."""
    waiting, stray = [], 0
    for mark in marks:
        if mark in _OPENERS.values():
            waiting.append(mark)
        elif mark in _OPENERS and waiting[-1:] == [_OPENERS[mark]]:
            waiting.pop()
        elif mark in _OPENERS:
            stray += 1
    count = marks.count
    return [
        len(waiting),
        stray,
        *(abs(count(first) - count(second)) for first, second in _EITHER_WAY),
        *(sum(map(count, sort)) % 2 for sort in _EVEN),
        *(max(0, count(first) - count(last)) for first, last in _INVERTED),
    ]
