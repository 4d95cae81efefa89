"""The mark of `_Open` is no part of the word. Models see `Open`, and the mark goes to what replaces it."""

import re
from collections.abc import Sequence

from apecore.storage.corpus import Words
from apecore.text.edits import WordEdit
from apecore.text.placeholders import MNEMONIC
from apecore.text.tokens import locate

_has_mark = re.compile(MNEMONIC).search
# `co&py` and `E_xit`, but neither `R&D` nor an identifier such as `max_size`.
_inner_mark = re.compile(r"(?:[^\W_]++(?=[&~])|[A-Z][a-z]*+)([&_~])[a-z][^\W_]*+").fullmatch


def with_marks(text: str, words: Words, edits: Sequence[WordEdit]) -> tuple[Words, Sequence[WordEdit]]:
    """The words with their marks put back, and edits that pass on the marks of the words that they remove."""
    if not _has_mark(text):
        return words, edits
    marked, edits, previous_end = [], list(edits), 0
    for index, (word, (start, end)) in enumerate(zip(words, locate(words, text), strict=True)):
        leading, inner = text[previous_end:start].strip(), _inner_mark(word)
        marked.append(leading + word)
        previous_end = end
        if mark := leading or (inner and inner[1]):
            for group in [edit.group for edit in edits if edit.start <= index < edit.end]:
                _pass_on(mark, word.lower(), group, edits)
    return marked, edits


def _pass_on(mark: str, old_word: str, group: int, edits: list[WordEdit]) -> None:
    """Mark the same word if it only moved, else one with the same initial, else the first new one."""
    candidates = []
    for number, edit in enumerate(edits):
        for index, word in enumerate(map(str.lower, edit.words)):
            if edit.group == group and _has_mark(word, 1) and word.count(mark) == 1:
                return  # The edit brings a mark of its own, inside a word.
            if word.isalpha():
                candidates.append(
                    (word != old_word, edit.group != group, word[0] != old_word[0], number, index)
                )
    if candidates:
        *_, number, index = min(candidates)
        words = list(edits[number].words)
        words[index] = mark + words[index]
        edits[number] = edits[number]._replace(words=tuple(words))
