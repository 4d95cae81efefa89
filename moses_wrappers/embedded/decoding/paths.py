"""Decoding a batch of segments, and reading the best path and its closest rivals from each lattice."""

from typing import NamedTuple

import numpy as np

from apecore.kernels import kernel
from apecore.lm.ngrams import Text
from moses_wrappers.embedded.decoding.language_model import LanguageModel
from moses_wrappers.embedded.decoding.margins import find_margins
from moses_wrappers.embedded.decoding.options import Options
from moses_wrappers.embedded.decoding.search import ARCS, WORST, Beam, Lattice, search
from moses_wrappers.embedded.hashing import mix

STEP = np.dtype([("option", "i4"), ("start", "i4")])
PATH = np.dtype([("segment", "i4"), ("steps", "i4"), ("jumps", "i4"), ("changed", "i4"), ("lm", "f4")])
RIVAL = np.dtype([("digest", "i8"), ("arc", "i4"), ("loss", "f4")])  # The best path through an arc.


class Found(NamedTuple):
    paths: np.ndarray
    steps: np.ndarray  # Of one path after another.
    margins: np.ndarray  # By input word, in the segments whose best path changes something.


@kernel
def decode(
    table: Options,
    lm: LanguageModel,
    beam: Beam,
    text: Text,
    lattice: Lattice,
    rivals: np.ndarray,
    trail: np.ndarray,
    found: Found,
) -> tuple[int, int]:
    """For each segment with words, find up to `len(rivals)` paths with distinct outputs, the best first."""
    paths = steps = 0
    for segment in range(len(text.offsets) - 1):
        begin, end = text.offsets[segment], text.offsets[segment + 1]
        if begin == end:
            continue
        words = text.words[begin:end]
        search(table, lm, beam, words, lattice)
        rivals[0].arc, rivals[0].loss = lattice.hypotheses[len(words) * beam.size].best_arc, 0
        for rival in range(
            _find_rivals(table, beam, lattice, len(words), rivals, trail) if len(rivals) > 1 else 1
        ):
            path = found.paths[paths]
            path.segment, path.steps = segment, _trace(lattice, np.int64(rivals[rival].arc), trail)
            path.jumps = path.changed = path.lm = position = 0
            for index in range(path.steps):
                arc, step = lattice.arcs[trail[index]], found.steps[steps + index]
                step.option, step.start = arc.option, begin + arc.start
                path.lm += arc.lm
                path.jumps += abs(arc.start - position)
                path.changed |= arc.start != position or not table.options[arc.option].copies
                position = lattice.hypotheses[trail[index] // ARCS].end
            if path.changed and rival == 0:
                find_margins(table, lm, beam, words, lattice, trail[: path.steps], found.margins[begin:end])
            paths, steps = paths + 1, steps + path.steps
    return paths, steps


@kernel
def _find_rivals(
    table: Options, beam: Beam, lattice: Lattice, words: int, rivals: np.ndarray, trail: np.ndarray
) -> int:
    """Going backwards, find the loss of the best path through each arc, and keep the best of them."""
    lattice.hypotheses[words * beam.size].loss, count = 0, 1
    rivals[0].digest = _digest(table, lattice, np.int64(rivals[0].arc), trail)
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
                    count = _consider(rivals, count, _digest(table, lattice, place, trail), place, loss)
    return count


@kernel
def _consider(rivals: np.ndarray, count: int, digest: int, arc: int, loss: float) -> int:
    """Put a path in place of a worse one with its output, or else in a free place, or else the worst's."""
    place = worst = 0
    while place < count and rivals[place].digest != digest:
        if rivals[place].loss > rivals[worst].loss:
            worst = place
        place += 1
    if place == len(rivals):
        place = worst
    if place == count or loss < rivals[place].loss:
        rivals[place].digest, rivals[place].arc, rivals[place].loss = digest, arc, loss
    return max(count, place + 1)


@kernel
def _digest(table: Options, lattice: Lattice, through: int, trail: np.ndarray) -> int:
    digest = 0
    for index in range(_trace(lattice, through, trail)):
        for word in table.e[lattice.arcs[trail[index]].option]:
            if word >= 0:
                digest = mix(digest, word)
    return digest


@kernel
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
