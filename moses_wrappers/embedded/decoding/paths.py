"""Decoding a batch of segments, and reading the n-best paths from each lattice."""

from typing import NamedTuple

import numpy as np

from apecore.hashing import mix
from apecore.kernels import search_kernel
from apecore.lm.ngrams import Text
from apecore.lm.scoring import LanguageModel
from moses_wrappers.embedded.decoding.margins import find_margins
from moses_wrappers.embedded.decoding.options import Options
from moses_wrappers.embedded.decoding.search import ARCS, WORST, Beam, Lattice, search

STEP = np.dtype([("option", "i4"), ("start", "i4")])
PATH = np.dtype(
    [("segment", "i4"), ("steps", "i4"), ("jumps", "i4"), ("changed", "i4"), ("lm", "f4"), ("loss", "f4")]
)
CANDIDATE = np.dtype([("digest", "i8"), ("arc", "i4"), ("loss", "f4")])  # The best path through an arc.


class Found(NamedTuple):
    paths: np.ndarray
    steps: np.ndarray  # Of one path after another.
    margins: np.ndarray  # By input word, in the segments whose best path changes something.


@search_kernel
def decode(
    table: Options,
    lm: LanguageModel,
    beam: Beam,
    text: Text,
    lattice: Lattice,
    nbest: np.ndarray,
    trail: np.ndarray,
    found: Found,
) -> tuple[int, int]:
    """For each segment with words, find up to `len(nbest)` paths with distinct outputs, the best first.

    `lattice`, `nbest` (of CANDIDATE) and `trail` (a slot for each word) are scratch. Returns how many
    paths and steps of `found` were filled.
    """
    paths = steps = 0
    for segment in range(len(text.offsets) - 1):
        begin, end = text.offsets[segment], text.offsets[segment + 1]
        if begin == end:
            continue
        words = text.words[begin:end]
        search(table, lm, beam, words, lattice)
        nbest[0].arc, nbest[0].loss = lattice.hypotheses[len(words) * beam.size].best_arc, 0
        count = _find_nbest(table, beam, lattice, len(words), nbest, trail) if len(nbest) > 1 else 1
        for rank in range(count):
            path = found.paths[paths]
            path.segment, path.steps = segment, _trace(lattice, np.int64(nbest[rank].arc), trail)
            path.loss = nbest[rank].loss
            path.jumps = path.changed = path.lm = position = 0
            for index in range(path.steps):
                arc, step = lattice.arcs[trail[index]], found.steps[steps + index]
                step.option, step.start = arc.option, begin + arc.start
                path.lm += arc.lm
                path.jumps += abs(arc.start - position)
                path.changed |= arc.start != position or not table.options[arc.option].copies
                position = lattice.hypotheses[trail[index] // ARCS].end
            if path.changed and rank == 0:
                find_margins(table, lm, beam, words, lattice, trail[: path.steps], found.margins[begin:end])
            paths, steps = paths + 1, steps + path.steps
    return paths, steps


@search_kernel
def _find_nbest(
    table: Options, beam: Beam, lattice: Lattice, words: int, nbest: np.ndarray, trail: np.ndarray
) -> int:
    """Going backwards, find the loss of the best path through each arc, and keep the best of them."""
    lattice.hypotheses[words * beam.size].loss, count = 0, 1
    nbest[0].digest = _digest(table, lattice, np.int64(nbest[0].arc), trail)
    for stack in range(words, 0, -1):
        for index in range(stack * beam.size, stack * beam.size + lattice.sizes[stack]):
            hypothesis = lattice.hypotheses[index]
            if hypothesis.loss > -WORST / 2:
                continue  # No path goes on from here.
            for place in range(index * ARCS, index * ARCS + hypothesis.arcs):
                loss = hypothesis.loss + (hypothesis.score - lattice.arcs[place].score)
                previous = lattice.hypotheses[lattice.arcs[place].previous]
                if loss < previous.loss:
                    previous.loss, previous.next_arc = loss, place
                if place != hypothesis.best_arc:
                    count = _consider(nbest, count, _digest(table, lattice, place, trail), place, loss)
    return count


@search_kernel
def _consider(nbest: np.ndarray, count: int, digest: int, arc: int, loss: float) -> int:
    """Add a path to the n-best list. It competes with one of the same output, or, if full, the worst."""
    place = worst = 0
    while place < count and nbest[place].digest != digest:
        if nbest[place].loss > nbest[worst].loss:
            worst = place
        place += 1
    if place == len(nbest):
        place = worst
    if place == count or loss < nbest[place].loss:
        nbest[place].digest, nbest[place].arc, nbest[place].loss = digest, arc, loss
    return max(count, place + 1)


@search_kernel
def _digest(table: Options, lattice: Lattice, through: int, trail: np.ndarray) -> int:
    digest = 0
    for index in range(_trace(lattice, through, trail)):
        for word in table.e[lattice.arcs[trail[index]].option]:
            if word >= 0:
                digest = mix(digest, word)
    return digest


@search_kernel
def _trace(lattice: Lattice, through: int, trail: np.ndarray) -> int:
    """Put the arcs of the best path through one of them into `trail`, and count them."""
    size, trail[0] = 1, through
    while lattice.arcs[trail[size - 1]].previous:
        trail[size] = lattice.hypotheses[lattice.arcs[trail[size - 1]].previous].best_arc
        size += 1
    for index in range(size // 2):
        trail[index], trail[size - 1 - index] = trail[size - 1 - index], trail[index]
    while lattice.hypotheses[trail[size - 1] // ARCS].next_arc >= 0:
        trail[size] = lattice.hypotheses[trail[size - 1] // ARCS].next_arc
        size += 1
    return size
