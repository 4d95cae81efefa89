"""Splitting the paragraphs of web pages into sentences."""

import re
from functools import cache

_BOUNDARY = re.compile(
    r"""[.!?؟۔।॥։።။។。！？]
    (?: (?<=[。！？]) [！？」』）”]*+ [ ]*+ (?=[^\n])  # Chinese and Japanese need no space.
    | (?P<closers>["'“”’«»)\]]*) [ \t]++ (?=["'„“‘«»¿¡(]? (?P<next>\w))
    )""",
    re.VERBOSE,
)
_MAX_ABBREVIATION = 20


def split_sentences(text: str, language: str) -> str:
    """`text`, with a line feed in place of the space between two sentences."""
    abbreviations = _abbreviations(language)

    def split(boundary: re.Match[str]) -> str:
        if boundary["next"] and boundary["next"].islower() and boundary["next"].title() != boundary["next"]:
            return boundary[0]
        if boundary[0][0] == "." and not boundary["closers"]:
            before = text[max(0, boundary.start() - _MAX_ABBREVIATION) : boundary.start()].split()
            word = before[-1].lstrip("(\"'„“«»") if before else ""
            last_part = word.rpartition(".")[2]  # The B of z.B.
            if word in abbreviations or (len(last_part) == 1 and last_part.lower() != last_part.upper()):
                return boundary[0]
        return boundary[0].rstrip() + "\n"

    return _BOUNDARY.sub(split, text)


@cache
def _abbreviations(language: str) -> frozenset[str]:
    from sacremoses.corpus import NonbreakingPrefixes

    prefixes = NonbreakingPrefixes()
    known = language if language in prefixes.available_langs else "en"
    return frozenset(entry.split()[0] for entry in prefixes.words(known))
