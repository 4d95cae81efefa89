"""Using a rule on a segment."""

from apecore.editing.corrector import Segment
from apecore.memory.exact import STAGE
from apecore.memory.lessons import ANY_WORD, ENDING, Rewrite, span
from apecore.memory.pieces import Pieces
from apecore.text.edits import WordEdit
from apecore.text.tokens import gaps_around


def word_edit(segment: Segment, pieces: Pieces, at: int, rewrite: Rewrite, confidence: float) -> WordEdit:
    """The rule, used at piece `at`. Where it changes part of a word, the edit is of the whole word."""
    old, new, end = pieces.texts[at], rewrite.new, at + span(rewrite.pattern)
    if rewrite.pattern == ANY_WORD:
        new = old[0].swapcase() + old[1:]
    elif rewrite.pattern > ENDING:
        new = old[: -len(rewrite.old)] + new
    elif rewrite.follows_case and old[0].isupper():
        new = new[:1].upper() + new[1:]
    around = pieces.gaps[at], pieces.gaps[end]
    lead, trail = (gap if isinstance(gap, str) else around[gap] for gap in (rewrite.lead, rewrite.trail))
    if owners := pieces.words:
        first, last = owners.index(owners[at]), end
        while owners[last] == owners[end - 1] and (first < at or at < end):
            last += 1
        if first < at or end < last:
            text = pieces.join(first, at) + lead + new + trail + pieces.join(end, last)
            lead = pieces.gaps[first] if first < at else text[: len(text) - len(text.lstrip())]
            trail = pieces.gaps[last] if end < last else text[len(text.rstrip()) :]
            new = text.strip()
        at, end = owners[first] + 1, owners[last] + 1
    words = segment.tokenizers.target.words(new)
    gaps = (lead, *gaps_around(words, new)[1:-1], trail) if words else (lead,)
    return WordEdit(at - 1, end - 1, tuple(words), at, confidence, STAGE, gaps)
