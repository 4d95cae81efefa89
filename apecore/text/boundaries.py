"""Where the words of ordinary text end: by sacremoses, and by a segmenter for Japanese and Chinese."""

import os
import re
from collections.abc import Callable, Iterable
from functools import cache
from typing import Any

from apecore.storage.corpus import Words
from apecore.text.placeholders import LEADING_MARK, MNEMONIC
from apecore.text.scripts import UNSPACED

_UNSPACED_RUN = re.compile(f"([{UNSPACED}]{{1,2000}})")  # Sudachi refuses a long input.


def split_chunk(chunk: str, language: str, following: str = "A") -> Words:
    """Cut text that has no white space, leaving out the mark of `_Open` (see `apecore.editing.mnemonics`).

    A last full stop may stay with its word, going by the `following` word.
    """
    *pieces, last = LEADING_MARK.split(chunk)
    words = [word for piece in pieces for word in _split_piece(piece, language, "A")]
    return words + _split_piece(last, language, following)


def _split_piece(chunk: str, language: str, following: str) -> Words:
    if language not in ("ja", "zh"):
        return _split_like_moses(chunk, language, following)
    words = []
    for index, run in enumerate(_UNSPACED_RUN.split(chunk)):
        words += _cut(run, _segmenter(language)(run)) if index % 2 else _split_like_moses(run, "en", "A")
    return words


def _split_like_moses(chunk: str, language: str, following: str) -> Words:
    if len(chunk) < 2 or chunk.isalnum():
        return [chunk] if chunk else []
    # sacremoses drops control characters and the word DOTMULTI, and cuts words at accents and mnemonics.
    # So it sees a stand-in of the same length, between two neighbours, and only its cuts are used.
    stand_in = _inside_words().sub("a", chunk).replace("DOT", "Dot").translate(_CONTROLS)
    return _cut(chunk, _moses(language).tokenize(f"A {stand_in} {following}", escape=False)[1:-1])


def _cut(text: str, pieces: Iterable[str]) -> Words:
    words, start = [], 0
    for piece in filter(None, pieces):
        words.append(text[start : start + len(piece)])
        start += len(piece)
    return words


_CONTROLS = dict.fromkeys(range(32), "*")


@cache
def _inside_words() -> Any:
    import regex

    return regex.compile(rf"{MNEMONIC}|(?<=\w)_|_(?=\w)|[\p{{M}}\u00ad\u200c\u200d]|(?![\x00-\x7f])\p{{Lo}}")


@cache
def _moses(language: str) -> Any:
    was_set = "KMP_INIT_AT_FORK" in os.environ
    from sacremoses import MosesTokenizer

    if not was_set:  # It imports joblib, which sets this in the host's environment.
        os.environ.pop("KMP_INIT_AT_FORK", None)
    moses = MosesTokenizer(language)
    # The originals build a set of every letter in Unicode on each call.
    moses.islower = str.islower
    moses.isanyalpha = lambda text: any(map(str.isalpha, text))
    return moses


@cache
def _segmenter(language: str) -> Callable[[str], Iterable[str]]:
    if language == "zh":
        import rjieba

        return rjieba.cut
    from sudachipy import Dictionary

    # A tokenizer serves one thread at a time, and costs little beside its dictionary.
    dictionary = Dictionary(dict="small")
    return lambda text: [morpheme.surface() for morpheme in dictionary.tokenizer().tokenize(text)]
