"""What goes between two words, learned from the user's own post-edits."""

import re
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from functools import lru_cache
from itertools import islice, pairwise, zip_longest

import msgspec

from apecore.storage.corpus import Words
from apecore.text.placeholders import WHOLE
from apecore.text.scripts import UNSPACED
from apecore.text.tokens import Tokenizer, locate, surface

Shape = tuple[str, str]  # What a word looks like from its left, and from its right.

ENOUGH_SEGMENTS = 50_000
_WORD, _DIGIT, _UNSPACED = "word", "digit", "unspaced"
_STRAIGHT_QUOTES = ('"', "'")
_IS_UNSPACED = re.compile(f"[{UNSPACED}]").match
GAPS = ("", " ", "\u00a0", "\u202f", "\u2009")
_APOSTROPHE = "''"  # Stands for a `'` that is no quote, and has the shape of one that clings to both sides.
_INNER_APOSTROPHE = re.compile(rf"(?<=[^\W{UNSPACED}])\\?'{{1,2}}(?=[^\W{UNSPACED}])")
_is_elided = re.compile("(?i)[cdjlmnrst]|qu").fullmatch


class Spacing(msgspec.Struct, frozen=True):
    tokenized: bool = False
    gaps: dict[str, dict[str, str]] = {}  # The commonest gap, by the edge on its left and on its right.

    @classmethod
    def learn(cls, texts: Iterable[str], tokenizer: Tokenizer) -> Spacing:
        if tokenizer.tokenized:
            return cls(tokenized=True)
        counts: dict[tuple[str, str], Counter[str]] = defaultdict(Counter)
        for text in islice(texts, ENOUGH_SEGMENTS):
            words = tokenizer.words(text)
            for (left, (_, start)), (right, (end, _)) in pairwise(
                zip(shapes(mark_apostrophes(words, text)), locate(words, text), strict=True)
            ):
                if text[start:end] in GAPS:
                    counts[left[1], right[0]][text[start:end]] += 1
        gaps: dict[str, dict[str, str]] = {}
        for (before, after), seen in sorted(counts.items()):
            gap, times = seen.most_common(1)[0]
            if times > 1:  # One sighting may be a slip.
                gaps.setdefault(before, {})[after] = gap
        return cls(gaps=gaps)

    def gap(self, left: str, right: str) -> str:
        """The usual gap between the right edge of one word and the left edge of the next."""
        if self.tokenized:
            return " "
        learned = self.gaps.get(left, {}).get(right)
        if learned is not None:
            return learned
        if _WORD in (left, right) or _UNSPACED in (left, right):
            return "" if _clings_to_next(left) or _clings_to_previous(right) else " "
        # A pair never seen: each side does what it does beside a plain word.
        after, before = self.gap(left, _WORD), self.gap(_WORD, right)
        return after and before and max(after, before)

    def join(self, words: Words) -> str:
        return self.join_shaped(words, shapes(words))

    def join_shaped(self, words: Words, edges: list[Shape], given: Sequence[str | None] = ()) -> str:
        """The gaps that are `given` win over the usual ones."""
        if self.tokenized:
            return " ".join(words)
        if len(words) < 2:
            return surface("".join(words))
        usual = (self.gap(left[1], right[0]) for left, right in pairwise(edges))
        gaps = ["", *(gap if own is None else own for gap, own in zip_longest(usual, given))]
        return "".join(gap + surface(word) for gap, word in zip(gaps, words, strict=True))


def mark_apostrophes(words: Words, text: str) -> Words:
    """The words for `shapes`, which cannot see that the `'` of `d'obrir` lies inside a word of `text`."""
    if "'" not in words:
        return words
    inner = {place for match in _INNER_APOSTROPHE.finditer(text) for place in range(*match.span())}
    return [
        _APOSTROPHE if word == "'" and start in inner else word
        for word, (start, _) in zip(words, locate(words, text), strict=True)
    ]


def shapes(words: Words) -> list[Shape]:
    result = list(map(_shape, words))
    for quote in _STRAIGHT_QUOTES:
        if quote in words:
            places = [index for index, word in enumerate(words) if word == quote]
            for count, index in enumerate(_without_apostrophes(places, words) if quote == "'" else places):
                edge = ("closing" if count % 2 else "opening") + quote
                result[index] = (edge, edge)
    return result


def _without_apostrophes(places: list[int], words: Words) -> list[int]:
    """Between words, a `'` is no quote beside an elided word such as `l`, or if it has no partner."""
    inner = {
        index
        for index in places
        if 0 < index < len(words) - 1 and words[index - 1].isalpha() and words[index + 1][0].isalpha()
    }
    quotes: list[int] = []
    for index in places:
        elided = index in inner and (
            (_is_elided(words[index - 1]) and not (len(quotes) % 2 and quotes[-1] == index - 2))
            or (
                _is_elided(words[index + 1]) and words[index + 2 : index + 3] != ["'"] and not len(quotes) % 2
            )
        )
        if not elided:
            quotes.append(index)
    return [] if len(quotes) == 1 and quotes[0] in inner else quotes


@lru_cache(maxsize=1 << 15)
def _shape(word: str) -> Shape:
    word = "&" if word == "&amp;" else word  # It stands between spaces, unlike most entities.
    placeholder = None if word.isalpha() else WHOLE.fullmatch(surface(word))
    if placeholder is None or placeholder.lastgroup == "brace":
        return _plain_shape(word)
    if placeholder.lastgroup == "tag":
        edge = "closing tag" if word[1] == "/" else "lone tag" if word[-2] == "/" else "opening tag"
    elif placeholder.lastgroup == "choice":
        return "}" if word[0] == "}" else "{", "{"
    else:
        edge = placeholder.lastgroup if placeholder.lastgroup in ("shortcut", "entity", "escape") else "item"
    return edge, edge


def _plain_shape(word: str) -> Shape:
    left, right = _edge(word[0]), _edge(word[-1])
    if not any(map(str.isalnum, word)):
        return left, right
    # The dots of ".log" and "etc." and a mnemonic's mark are parts of a word, but "'s" and "l'" cling.
    return _WORD if left in ".-&_~" else left, _WORD if right in ".-_" else right


def _edge(character: str) -> str:
    if _IS_UNSPACED(character):
        return _UNSPACED
    if character.isdigit():
        return _DIGIT
    return _WORD if unicodedata.category(character)[0] in "LM" else character


def _is_wide(edge: str) -> bool:
    return edge == _UNSPACED or (len(edge) == 1 and unicodedata.east_asian_width(edge) in "WF")


def _clings_to_next(edge: str) -> bool:
    return edge.startswith("opening") or edge in tuple("([{¿¡«“„‘‚'’/") or _is_wide(edge)


def _clings_to_previous(edge: str) -> bool:
    return edge.startswith(("closing", "shortcut")) or edge in tuple(")]}.,;:!?…»”'’/") or _is_wide(edge)
