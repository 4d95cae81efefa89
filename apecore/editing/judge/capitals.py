"""A sentence's first capital goes only where the source has none."""

from itertools import pairwise

from apecore.storage.corpus import Words
from apecore.text.content_words import is_word

_STOPS = frozenset(".!?")


def _starts(words: Words) -> list[int]:
    """The place of each sentence's first word, placeholder or number."""
    after_stops = [place + 1 for place, word in enumerate(words) if word in _STOPS]
    places = []
    for start, end in pairwise([0, *after_stops, len(words)]):
        while start < end and not is_word(words[start]):
            start += 1
        if start < end:
            places.append(start)
    return places


def has_lower_start(words: Words) -> bool:
    return any(words[place][0].islower() for place in _starts(words))


def recased(mt: Words, new: Words, source: Words) -> Words:
    """`new`, with the capitals put back that both the MT and the source, if there is one, have."""
    new = list(new)
    for sentences in (slice(1), slice(1, None)):
        initials = [[side[place][0] for place in _starts(side)[sentences]] for side in (mt, source)]
        if any(map(str.isupper, initials[0])) and not any(map(str.islower, initials[0] + initials[1])):
            for place in _starts(new)[sentences]:
                # Not an identifier, nor a word that the source has in lower case.
                if new[place].isalpha() and new[place].islower() and new[place] not in source:
                    new[place] = new[place].capitalize()
    return new


def has_own_capital(words: Words, source: Words) -> bool:
    """Whether it starts with a capital where the source has none, in a word that is not the source's."""
    return bool(words and source) and source[0].islower() and words[0].istitle() and words[0] not in source
