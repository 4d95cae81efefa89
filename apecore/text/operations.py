"""The edit operations of Bérard et al. (2017), section 1.1."""

from apecore.storage.corpus import Words
from apecore.text.edits import differences

KEEP, DEL, EOS, INS = range(4)


def edit_path(mt: Words, pe: Words) -> tuple[list[int], Words]:
    """A shortest path from `mt` to `pe`, and the word that each operation keeps, deletes or inserts.

    As in the paper, a replacement deletes before it inserts.
    """
    kinds: list[int] = []
    words: Words = []
    position = 0
    for start, end, new_start, new_end in differences(mt, pe):
        kinds += [KEEP] * (start - position) + [DEL] * (end - start) + [INS] * (new_end - new_start)
        words += mt[position:end] + pe[new_start:new_end]
        position = end
    return [*kinds, *[KEEP] * (len(mt) - position), EOS], words + mt[position:]
