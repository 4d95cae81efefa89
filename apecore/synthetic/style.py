"""Making synthetic text look like the user's own, as words and as raw text."""

from collections import Counter
from collections.abc import Sequence

from apecore.editing.rewrite import splice, to_spans
from apecore.storage.corpus import Words
from apecore.text.edits import find_edits
from apecore.text.moses_escapes import escape
from apecore.text.spacing import Spacing
from apecore.text.tokens import Tokenizer, surface

_STRAIGHT = str.maketrans("„“”«»‚‘’", '"""""\'\'\'')
RESPELLING_RATIO = 10  # A spelling gives way to one that the post-edits use this many times as often.


class Style:
    """Text that came tokenised has often had its quotes straightened, or been escaped or truecased."""

    def __init__(self, language: str, tokenized: bool, post_edits: Sequence[Words]) -> None:
        self._tokenizer = Tokenizer(language, tokenized=False)
        self._tokenized = tokenized
        self._counts = Counter(word for words in post_edits for word in words)
        self._truecased = 2 * sum(words[0][0].islower() for words in post_edits) > len(post_edits)
        self._lowercased = all(word == word.lower() for word in self._counts)

    def words(self, line: str) -> Words:
        words = self._tokenizer.words(line)
        if not self._tokenized:
            return words
        text = " ".join(map(surface, words))
        words = (text.lower() if self._lowercased else text).split()
        if self._truecased and self._counts[words[0].lower()] > self._counts[words[0]]:
            words[0] = words[0].lower()
        return [word if word.isalnum() else self._respell(word) for word in words]

    def _respell(self, word: str) -> str:
        straight = word.translate(_STRAIGHT)
        usual = max(straight, escape([straight]), key=self._counts.__getitem__)
        return usual if self._counts[usual] > RESPELLING_RATIO * self._counts[word] else word


def mt_text(line: str, pe: Words, mt: Words, spacing: Spacing) -> str:
    """The MT as an edit of the post-edit's own `line`, so that they differ only where their words do."""
    if mt == pe:
        return line
    edits = None if spacing.tokenized else to_spans(line, pe, find_edits(pe, mt), spacing)
    return one_line(spacing.join(mt)) if edits is None else splice(line, edits)


def one_line(text: str) -> str:
    """A tag that was copied from a real segment may hold a line break."""
    return " ".join(text.splitlines())
