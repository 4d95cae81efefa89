"""The margin of each change on the best path: its score less that of copying. This is its raw confidence."""

import numpy as np

from apecore.kernels import search_kernel
from apecore.lm.kneser_ney import END
from apecore.lm.scoring import LanguageModel, advance
from moses_wrappers.embedded.decoding.options import UNKNOWN_WORD_COST, Options
from moses_wrappers.embedded.decoding.search import ARCS, Beam, Lattice


@search_kernel
def find_margins(
    table: Options,
    lm: LanguageModel,
    beam: Beam,
    words: np.ndarray,
    lattice: Lattice,
    trail: np.ndarray,
    out: np.ndarray,
) -> None:
    """Give each word the margin of its block: a phrase, or phrases that swap places. `trail` is the path."""
    before, changed = lattice.hypotheses[0], False
    for index in range(len(trail)):
        arc, after = lattice.arcs[trail[index]], lattice.hypotheses[trail[index] // ARCS]
        changed |= after.covered != 0 or not table.options[arc.option].copies
        if after.covered:
            continue
        margin = 0.0
        if changed:
            margin = (
                after.score
                - before.score
                - _best_copy(table, lattice, np.int64(before.gap), np.int64(after.gap), out)
            )
            state, own_state, copy_lm = np.int64(before.state), np.int64(after.state), 0.0
            for position in range(before.gap, after.gap):
                score, state = advance(lm, state, np.int64(words[position]))
                copy_lm += score
                margin += lattice.estimates[position]
            # The words that follow score differently too, until the language model forgets the change.
            for later in range(index + 1, len(trail)):
                for word in table.e[lattice.arcs[trail[later]].option]:
                    if word >= 0 and state != own_state:
                        score, state = advance(lm, state, np.int64(word))
                        own_score, own_state = advance(lm, own_state, np.int64(word))
                        copy_lm += score - own_score
            copy_lm += advance(lm, state, np.int64(END))[0]
            copy_lm -= advance(lm, own_state, np.int64(END))[0] if after.gap < len(words) else 0
            margin -= beam.lm_weight * copy_lm
        for position in range(before.gap, after.gap):
            out[position] = max(margin, 0)
        before, changed = after, False


@search_kernel
def _best_copy(table: Options, lattice: Lattice, first: int, last: int, best: np.ndarray) -> float:
    """The table's score for copying these words, cut into phrases in the best way. `best` is scratch."""
    for end in range(first + 1, last + 1):
        best[end - 1] = -UNKNOWN_WORD_COST * (end - first)
        for start in range(max(first, end - table.e.shape[1]), end):
            span = lattice.spans[start, end - start - 1]
            for option in range(span[0], span[1]):
                if table.options[option].copies:
                    score = table.options[option].score + (best[start - 1] if start > first else 0)
                    best[end - 1] = max(best[end - 1], score)
    return best[last - 1]
