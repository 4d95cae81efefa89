"""Words to a pretrained model's subword pieces and back, without loss.

Each word is cut on its own. Text that the vocabulary cannot spell borrows a piece that the training data
never used: for good if it is a common character, and otherwise for one segment, where it can be copied.
"""

from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from functools import lru_cache
from itertools import chain
from typing import Any, NamedTuple

import msgspec

from apecore.storage.corpus import Words

SPACE = "▁"  # SentencePiece's mark at the start of a word.
STOPS = (".", ",")  # As words, these take no mark, as in the raw text that the model has read.
MAX_PIECES_IN_WORD = 12  # A longer word of the source or the MT, such as a URL, is copied whole.
MAX_PIECE_LENGTH = 16
MIN_COUNT = 5  # Of a character that gets a piece for good.
STAND_INS = 64
_MAX_CACHED = 200_000

# A piece's id, or text that has none. Text that starts with a space starts a word.
Part = int | str


class Loans(msgspec.Struct):
    """The pieces that were borrowed."""

    characters: dict[str, int] = {}
    inner: list[int] = []  # Stand-ins for a character.
    initial: list[int] = []  # Stand-ins for a whole word.


class Cut(NamedTuple):
    """The texts of one segment."""

    sides: list[list[int]]
    stand_ins: dict[int, str]


def _cutters(tokenizer: Any) -> list[Callable[[str], list[str]]]:
    """For a word of the source, and for one of the target language."""
    if hasattr(tokenizer, "spm_target"):  # Marian has one vocabulary, but cuts each language in its own way.
        return [tokenizer.spm_source.encode_as_pieces, tokenizer.spm_target.encode_as_pieces]
    if hasattr(tokenizer, "backend_tokenizer"):  # Its wrapper starts threads, which do not survive a fork.
        return [lambda word: tokenizer.backend_tokenizer.encode(word, add_special_tokens=False).tokens] * 2
    return [tokenizer.tokenize] * 2


class Pieces:
    def __init__(self, tokenizer: Any, loans: Loans) -> None:
        self.loans = loans
        reserved = {*tokenizer.all_special_tokens, *tokenizer.get_added_vocab()}
        self.ids = {piece: id for piece, id in tokenizer.get_vocab().items() if piece not in reserved}
        self.texts = {id: piece.replace(SPACE, " ") for piece, id in self.ids.items()}
        self.texts |= {id: character for character, id in loans.characters.items()}
        self.stops = {self.ids[stop] for stop in STOPS if stop in self.ids}
        self._borrowed = set(loans.characters.values())
        self._cutters = _cutters(tokenizer)
        self.parts = lru_cache(_MAX_CACHED)(self._parts)

    def borrow(self, sources: Iterable[Words], targets: Iterable[Words], prompt: Iterable[int]) -> Loans:
        """The loans for this training data."""
        counts: Counter[Part] = Counter(prompt)
        for is_target, segments in enumerate((sources, targets)):
            for word, count in Counter(chain.from_iterable(segments)).items():
                for part in self.parts(word, bool(is_target)):
                    counts[part] += count
        # The last pieces are the rarest, and so have the least meaning to unlearn.
        spare = [id for id in sorted(self.texts, reverse=True) if id not in counts]
        spare = [id for id in spare if self.texts[id].strip().isalpha() and len(self.texts[id].strip()) > 1]
        initial = [id for id in spare if self.texts[id][0] == " "]
        inner = [id for id in spare if self.texts[id][0] != " "]
        common = [part for part, count in counts.most_common() if count >= MIN_COUNT]
        lacking = [part for part in common if isinstance(part, str) and len(part) == 1]
        characters = dict(zip(lacking, inner[STAND_INS:], strict=False))
        return Loans(characters, inner[:STAND_INS], initial[:STAND_INS])

    def cut(self, src: Words, mt: Words, *pe: Words) -> Cut | None:
        """None if there are too few stand-ins."""

        def parts(word: str, is_target: bool) -> tuple[Part, ...]:
            found = self.parts(word, is_target)
            return (" " + word,) if len(found) > MAX_PIECES_IN_WORD and word in src + mt else found

        sides = [
            [part for word in words for part in parts(word, index > 0)]
            for index, words in enumerate((src, mt, *pe))
        ]
        used = dict.fromkeys(chain.from_iterable(sides))
        inner, initial = ((i for i in ids if i not in used) for ids in (self.loans.inner, self.loans.initial))
        lacking = [part for part in used if isinstance(part, str)]
        given = {text: next(initial if text[0] == " " else inner, -1) for text in lacking}
        if -1 in given.values():
            return None
        ids = [[given[part] if isinstance(part, str) else part for part in side] for side in sides]
        return Cut(ids, {id: text for text, id in given.items()})

    def join(self, ids: Sequence[int], stand_ins: dict[int, str]) -> Words:
        """The words of any sequence of pieces."""
        words: Words = []
        word, stops = "", []
        for id in ids:
            text = stand_ins.get(id) or self.texts[id]
            if id in self.stops:
                stops.append(text)
            elif text[0] == " ":
                words += [word, *stops]
                word, stops = text[1:], []
            else:
                word, stops = "".join([word, *stops, text]), []
        return list(filter(None, [*words, word, *stops]))

    def _parts(self, word: str, is_target: bool) -> tuple[Part, ...]:
        if word in STOPS and word in self.ids:
            return (self.ids[word],)
        if not word.isprintable() or " " in word or SPACE in word or len(word) > 100:
            return (" " + word,)
        pieces = self._cutters[is_target](word)
        if "".join(pieces) != SPACE + word or not all(map(self._has, pieces)):
            pieces = self._longest_matches(SPACE + word)
        if not self._has(pieces[0]):
            return (" " + word,)
        parts = [self.ids[piece] if self._has(piece) else self._character(piece) for piece in pieces]
        if parts[-1] in self.stops:  # It would come back as a word of its own.
            parts[-1] = self._character(pieces[-1])
        return tuple(parts)

    def _has(self, piece: str) -> bool:
        return piece in self.ids and self.ids[piece] not in self._borrowed

    def _character(self, character: str) -> Part:
        return self.loans.characters.get(character, character)

    def _longest_matches(self, text: str) -> list[str]:
        """For a word that the tokeniser would normalise, or turn into special pieces."""
        pieces = []
        while text:
            size = next((size for size in range(MAX_PIECE_LENGTH, 1, -1) if self._has(text[:size])), 1)
            pieces.append(text[:size])
            text = text[size:]
        return pieces
