"""Beam search over one segment, by the rules of Moses's stack decoder, leaving a lattice.

Stack `t` holds the hypotheses that cover `t` words. An option's `hope` is an optimistic score, by which
most unlikely edits are pruned before the language model sees them.
"""

from typing import NamedTuple

import numpy as np

from apecore.hashing import EMPTY, probe
from apecore.kernels import inlined, search_kernel
from apecore.lm.kneser_ney import END, START
from apecore.lm.scoring import NO_CONTEXT, LanguageModel, advance
from moses_wrappers.embedded.decoding.options import Options

ARCS = 4  # The most incoming arcs that a hypothesis keeps after recombination.
WORST = -1e30
HYPOTHESIS = np.dtype(
    [
        ("state", "i4"),  # Of the language model.
        ("gap", "i4"),  # The first word that is not covered.
        ("covered", "i4"),  # A bit for each word from the gap on.
        ("end", "i4"),  # Of the last phrase.
        ("score", "f4"),  # Less the estimates of the covered words, and the jump that must come next.
        ("arcs", "i4"),
        ("best_arc", "i4"),
        ("loss", "f4"),  # How much worse than the best path is the best one through here,
        ("next_arc", "i4"),  # and how that one goes on.
    ],
    align=True,
)
ARC = np.dtype(
    [("previous", "i4"), ("option", "i4"), ("start", "i4"), ("lm", "f4"), ("score", "f4")], align=True
)
# A cache of language model queries, which overlapping phrases repeat.
MEMO, MEMOS = np.dtype([("key", "i8"), ("score", "f4"), ("state", "i4")], align=True), 1 << 12


class Beam(NamedTuple):
    lm_weight: float
    distortion_weight: float
    distortion_limit: int
    size: int
    width: float


class Lattice(NamedTuple):
    """Hypothesis `h` of stack `t` is at `t * beam.size + h`, and the arcs into `i` begin at `i * ARCS`."""

    hypotheses: np.ndarray
    arcs: np.ndarray
    sizes: np.ndarray  # Of each stack.
    spans: np.ndarray  # By start and length - 1: the first option, and the end of the options.
    estimates: np.ndarray  # For each word, its share of the best option that covers it.
    memos: np.ndarray

    @classmethod
    def allocate(cls, words: int, beam: Beam, max_length: int) -> Lattice:
        stacks = words + 1
        hypotheses, arcs = np.empty(stacks * beam.size, HYPOTHESIS), np.empty(stacks * beam.size * ARCS, ARC)
        spans = np.empty((stacks, max_length, 2), np.int32)
        memos = np.full(MEMOS, EMPTY, MEMO)
        return cls(hypotheses, arcs, np.empty(stacks, np.int64), spans, np.empty(stacks), memos)


@search_kernel
def search(table: Options, lm: LanguageModel, beam: Beam, words: np.ndarray, lattice: Lattice) -> None:
    _find_options(table, words, lattice)
    first = lattice.hypotheses[0]
    first.state = probe(lm.keys, NO_CONTEXT << 32 | START)
    first.gap = first.covered = first.end = first.score = first.arcs = 0
    lattice.sizes[0] = 1
    for stack in range(1, len(words) + 1):
        lattice.sizes[stack], floor = 0, WORST
        for length in range(min(stack, table.e.shape[1]), 0, -1):
            base = (stack - length) * beam.size
            for previous in range(base, base + lattice.sizes[stack - length]):
                floor = _extend(table, lm, beam, lattice, len(words), previous, length, stack, floor)


@search_kernel
def _find_options(table: Options, words: np.ndarray, lattice: Lattice) -> None:
    for start in range(len(words)):
        lattice.estimates[start] = WORST
    for start in range(len(words)):
        slot, found = NO_CONTEXT, True
        for length in range(1, min(table.e.shape[1], len(words) - start) + 1):
            first = last = 0
            if found:
                slot = probe(table.trie, slot << 32 | words[start + length - 1])
                found = table.trie[slot] != EMPTY
                first, last = table.firsts[slot], table.firsts[slot + 1]
            lattice.spans[start, length - 1, 0], lattice.spans[start, length - 1, 1] = first, last
            for position in range(start, start + length if last > first else 0):
                share = table.options[first].estimate / length
                lattice.estimates[position] = max(lattice.estimates[position], share)


@inlined
def _extend(
    table: Options,
    lm: LanguageModel,
    beam: Beam,
    lattice: Lattice,
    words: int,
    previous: int,
    length: int,
    stack: int,
    floor: float,
) -> float:
    """Follow a hypothesis with each phrase of one length. Return the stack's new pruning threshold."""
    old = lattice.hypotheses[previous]
    for skipped in range(max(beam.distortion_limit - length, 0) + 1):
        start, bits = old.gap + skipped, ((1 << length) - 1) << skipped
        end, jump = start + length, abs(start - old.end)
        if end > words or old.covered & bits or jump > beam.distortion_limit:
            continue
        gap, covered = np.int64(old.gap), old.covered | bits
        while covered & 1:
            gap, covered = gap + 1, covered >> 1
        jumps = jump - abs(old.gap - old.end) + (abs(gap - end) if gap < words else 0)
        base = old.score - beam.distortion_weight * jumps
        for position in range(start, end):
            base -= lattice.estimates[position]
        for option in range(lattice.spans[start, length - 1, 0], lattice.spans[start, length - 1, 1]):
            if base + table.options[option].hope < floor:
                break
            lm_score, state = 0.0, np.int64(old.state)
            for column in range(table.e.shape[1]):
                if table.e[option, column] >= 0:
                    word = np.int64(table.e[option, column])
                    memo = lattice.memos[(state * 31 + word) & (MEMOS - 1)]
                    if memo.key != state << 32 | word:
                        memo.key = state << 32 | word
                        memo.score, memo.state = advance(lm, state, word)
                    lm_score, state = lm_score + memo.score, np.int64(memo.state)
            if gap == words:
                lm_score += advance(lm, state, np.int64(END))[0]
                state, end = np.int64(0), 0  # So that all paths meet in one hypothesis.
            score = base + table.options[option].score + beam.lm_weight * lm_score
            if score >= floor:
                floor = max(floor, score - beam.width)
                index = _admit(lattice, beam.size, stack, state, gap, covered, end, score)
                if index >= 0:
                    arc = lattice.arcs[index]
                    arc.previous, arc.option, arc.start = previous, option, start
                    arc.lm, arc.score = lm_score, score
    return floor


@inlined
def _admit(
    lattice: Lattice, size: int, stack: int, state: int, gap: int, covered: int, end: int, score: float
) -> int:
    """Find or make the hypothesis. Return the place for the arc into it, or -1 if that scores too low."""
    hypotheses, arcs = lattice.hypotheses, lattice.arcs
    index = worst = stack * size
    top = index + lattice.sizes[stack]
    while index < top and not (
        hypotheses[index].state == state
        and hypotheses[index].covered == covered
        and hypotheses[index].end == end
    ):
        if hypotheses[index].score < hypotheses[worst].score:
            worst = index
        index += 1
    if index == top:
        if lattice.sizes[stack] < size:
            lattice.sizes[stack] += 1
        elif score > hypotheses[worst].score:
            index = worst
        else:
            return -1
        new = hypotheses[index]
        new.state, new.gap, new.covered, new.end, new.score, new.arcs = state, gap, covered, end, WORST, 0
        new.loss, new.next_arc = -WORST, -1
    hypothesis = hypotheses[index]
    place = index * ARCS + hypothesis.arcs
    if hypothesis.arcs < ARCS:
        hypothesis.arcs += 1
    else:
        place = index * ARCS
        for other in range(place + 1, place + ARCS):
            if arcs[other].score < arcs[place].score:
                place = other
        if score <= arcs[place].score:
            return -1
    if score > hypothesis.score:
        hypothesis.score, hypothesis.best_arc = score, place
    return place
