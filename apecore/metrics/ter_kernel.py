"""TER in Numba. It makes every choice that sacreBLEU makes, ties and limits included.

Row i of the edit distance table belongs to the first i words of the hypothesis. sacreBLEU fills in only a
beam around the diagonal. Where that cannot change the result, a row is held in machine words (Myers, 1999).
"""

import math
from typing import NamedTuple

import numpy as np

from apecore.kernels import kernel, search_kernel

MAX_SHIFT_SIZE = 10
MAX_SHIFT_DISTANCE = 50
MAX_SHIFT_CANDIDATES = 1000
BEAM = 25
UNREACHED = 1 << 29
INSERTION, DELETION, SUBSTITUTION, SHIFT, LENGTH = range(5)
MATCHES, RISES, FALLS, DIAGONAL, DOWN = range(5)


class Scratch(NamedTuple):
    words: np.ndarray  # the hypothesis, as shifted so far
    aligned: np.ndarray  # [j]: how many hypothesis words the best path has used after j reference words
    hyp_errors: np.ndarray  # [i]: how many hypothesis words from i on are wrong
    ref_errors: np.ndarray
    bits: np.ndarray  # [i, MATCHES to DOWN]: one bit for each reference word
    distances: np.ndarray  # [i]: the last cell of the row held in bits[i]
    beam: np.ndarray  # [i]: first column, end column, and where column 0 would lie in cells
    cells: np.ndarray  # the beam of each row, then two spare rows

    @classmethod
    def for_length(cls, longest: int) -> Scratch:
        size = longest + 2
        words, aligned, hyp_errors, ref_errors, distances = np.empty((5, size), np.int32)
        bits, beam = np.empty((size, 5), np.int64), np.empty((size, 3), np.int64)
        cells = np.empty(size * (2 * BEAM + 8), np.int32)
        return cls(words, aligned, hyp_errors, ref_errors, bits, distances, beam, cells)


@search_kernel
def swapped(position: int, left: int, middle: int, right: int) -> int:
    """Where the word at `position` comes from, once the blocks left:middle and middle:right change places."""
    if position >= right:
        return position
    origin = position + middle - left
    return origin if origin < right else origin - (right - left)


@search_kernel
def next_bit_row(matches: int, rises: int, falls: int) -> tuple[int, int, int, int, int]:
    """Which cells exceed or undercut their left neighbour, the one above, and equal the one between."""
    level = (((matches & rises) + rises) ^ rises) | matches | falls
    more, less = falls | ~(level | rises), rises & level
    carried = (more << 1) | 1
    return (less << 1) | ~(level | carried), carried & level, more, less, level


@search_kernel
def fill_bits(scratch: Scratch, first: int, n: int, m: int) -> int:
    bits, distances = scratch.bits, scratch.distances
    rises, falls, distance = bits[first, RISES], bits[first, FALLS], distances[first] + 0
    for i in range(first, n):
        rises, falls, more, less, level = next_bit_row(bits[i, MATCHES], rises, falls)
        distance += (more >> (m - 1) & 1) - (less >> (m - 1) & 1)
        bits[i + 1, RISES], bits[i + 1, FALLS], distances[i + 1] = rises, falls, distance
        bits[i + 1, DIAGONAL], bits[i + 1, DOWN] = bits[i, MATCHES] | ~level, more
    return distance


@search_kernel
def gain_in_bits(scratch: Scratch, n: int, m: int, left: int, middle: int, right: int) -> int:
    bits = scratch.bits
    rises, falls, gain = bits[left, RISES], bits[left, FALLS], scratch.distances[n] - scratch.distances[left]
    for i in range(left, n):
        rises, falls, more, less, _ = next_bit_row(
            bits[swapped(i, left, middle, right), MATCHES], rises, falls
        )
        gain += (less >> (m - 1) & 1) - (more >> (m - 1) & 1)
    return gain


@search_kernel
def start_bits(scratch: Scratch, ref: np.ndarray, n: int) -> int:
    """Set up the rows of bits, and return a distance that no order of the words can get below."""
    paired = missing = 0
    for i in range(n):
        word, matches = scratch.words[i], 0
        for j in range(len(ref)):
            matches |= (ref[j] == word) << j
        scratch.bits[i, MATCHES] = matches
        free = matches & ~paired
        paired |= free & -free
        missing += free == 0
    scratch.bits[0, RISES], scratch.bits[0, FALLS], scratch.distances[0] = -1, 0, len(ref)
    return missing + max(0, len(ref) - n)


@search_kernel
def start_beam(scratch: Scratch, n: int, m: int) -> None:
    ratio = m / n
    width = math.ceil(ratio / 2 + BEAM) if ratio / 2 > BEAM else BEAM
    used = 0
    for i in range(n + 1):
        diagonal = math.floor(i * ratio)
        first, end = max(0, diagonal - width), min(m + 1, diagonal + width) if 0 < i < n else m + 1
        scratch.beam[i, 0], scratch.beam[i, 1], scratch.beam[i, 2] = first, end, used - first
        used += end - first
    for j in range(m + 1):
        scratch.cells[j] = j


@search_kernel
def cell(scratch: Scratch, i: int, j: int, origin: int) -> int:
    return scratch.cells[origin + j] if scratch.beam[i, 0] <= j < scratch.beam[i, 1] else UNREACHED


@search_kernel
def next_beam_row(scratch: Scratch, ref: np.ndarray, word: int, i: int, above: int, origin: int) -> None:
    """Fill in row i + 1 at `origin` from row i at `above`."""
    first = scratch.beam[i + 1, 0]
    cost, diagonal = UNREACHED, cell(scratch, i, first - 1, above)
    for j in range(first, scratch.beam[i + 1, 1]):
        up = cell(scratch, i, j, above)
        cost = min(cost + 1, min(up + 1, diagonal + (ref[j - 1] != word)))
        scratch.cells[origin + j], diagonal = cost, up


@search_kernel
def fill_beam(scratch: Scratch, ref: np.ndarray, first: int, n: int) -> int:
    for i in range(first, n):
        next_beam_row(scratch, ref, scratch.words[i], i, scratch.beam[i, 2], scratch.beam[i + 1, 2])
    return scratch.cells[scratch.beam[n, 2] + len(ref)]


@search_kernel
def gain_in_beam(scratch: Scratch, ref: np.ndarray, n: int, left: int, middle: int, right: int) -> int:
    beam, cells, m = scratch.beam, scratch.cells, len(ref)
    above = beam[left, 2]
    for i in range(left, n):
        origin = len(cells) - (m + 1) * (1 + i % 2)
        next_beam_row(scratch, ref, scratch.words[swapped(i, left, middle, right)], i, above, origin)
        above = origin
        if i + 1 >= right:
            # Once a row differs from the unshifted one by a constant, so do all that follow.
            j, end, unshifted = beam[i + 1, 0], beam[i + 1, 1], beam[i + 1, 2]
            gain = cells[unshifted + j] - cells[origin + j]
            while j < end and cells[unshifted + j] - cells[origin + j] == gain:
                j += 1
            if j == end:
                return gain
    return cells[beam[n, 2] + m] - cells[above + m]


@search_kernel
def trace(scratch: Scratch, ref: np.ndarray, n: int, in_bits: bool) -> int:
    """Walk the best path backwards to align the words and mark errors. Return its substitutions."""
    i, j, substitutions = n, len(ref), 0
    hyp_errors, ref_errors = scratch.hyp_errors, scratch.ref_errors
    hyp_errors[i] = ref_errors[j] = scratch.aligned[0] = 0
    while i > 0 or j > 0:
        wrong, diagonal, down = True, False, j == 0
        if i > 0 and j > 0:
            differ = scratch.words[i - 1] != ref[j - 1]
            if in_bits:
                diagonal = scratch.bits[i, DIAGONAL] >> (j - 1) & 1 != 0
                down = scratch.bits[i, DOWN] >> (j - 1) & 1 != 0
            else:
                cost, above = scratch.cells[scratch.beam[i, 2] + j], scratch.beam[i - 1, 2]
                diagonal = cell(scratch, i - 1, j - 1, above) + differ == cost
                down = cell(scratch, i - 1, j, above) + 1 == cost
            wrong = differ or not diagonal
            substitutions += diagonal and differ
        if diagonal or not down:
            scratch.aligned[j], ref_errors[j - 1] = i, ref_errors[j] + wrong
            j -= 1
        if diagonal or down:
            hyp_errors[i - 1] = hyp_errors[i] + wrong
            i -= 1
    return substitutions


@search_kernel
def best_shift(
    scratch: Scratch, ref: np.ndarray, n: int, in_bits: bool, max_gain: int, checked: int
) -> tuple[int, int, int, int]:
    """The blocks that the best shift swaps (empty if none helps), and how many candidates have been checked.

    No shift can gain more than `max_gain`.
    """
    words, aligned, m = scratch.words, scratch.aligned, len(ref)
    best, blocks = (0, MAX_SHIFT_SIZE + 1, 0, 0), (0, 0, 0)
    for start in range(n):
        for at in range(max(0, start - MAX_SHIFT_DISTANCE), min(m, start + MAX_SHIFT_DISTANCE + 1)):
            if words[start] != ref[at] or aligned[at + 1] == start + 1:
                continue
            for size in range(1, min(MAX_SHIFT_SIZE, min(n - start, m - at)) + 1):
                end = start + size
                if words[end - 1] != ref[at + size - 1] or start < aligned[at + 1] <= end:
                    break
                if scratch.hyp_errors[start] == scratch.hyp_errors[end]:
                    continue
                if scratch.ref_errors[at] == scratch.ref_errors[at + size]:
                    continue
                for j in range(at, at + size + 1):
                    target = aligned[j] + 0
                    if j > at and target == aligned[j - 1]:
                        continue
                    checked += 1
                    if checked >= MAX_SHIFT_CANDIDATES:
                        return 0, 0, 0, checked
                    if target < start:
                        left, middle, right = target, start, end
                    else:
                        left, middle, right = start, end, target if target > end else min(n, target + size)
                    if not in_bits:
                        gain = gain_in_beam(scratch, ref, n, left, middle, right)
                    elif (
                        min(max_gain, 2 * min(middle - left, right - middle)),
                        size,
                        -start,
                        -target,
                    ) > best:
                        gain = gain_in_bits(scratch, n, m, left, middle, right)
                    else:
                        continue
                    if (gain, size, -start, -target) > best:
                        best, blocks = (gain, size, -start, -target), (left, middle, right)
    return blocks[0], blocks[1], blocks[2], checked


@search_kernel
def reverse(scratch: Scratch, start: int, end: int) -> None:
    words, bits = scratch.words, scratch.bits
    for i in range(start, (start + end) // 2):
        k = start + end - 1 - i
        words[i], words[k] = words[k], words[i]
        bits[i, MATCHES], bits[k, MATCHES] = bits[k, MATCHES], bits[i, MATCHES]


@search_kernel
def count_edits(scratch: Scratch, ref: np.ndarray, n: int) -> tuple[int, int, int]:
    """Shift while it helps. Return the distance that is left, its substitutions, and the shifts."""
    m = len(ref)
    distance = floor = left = shifts = checked = 0
    in_bits = m <= 64
    if in_bits:
        floor = start_bits(scratch, ref, n)
        distance = fill_bits(scratch, left, n, m)
        # A path that leaves the beam and still reaches the corner costs at least this much.
        in_bits = m < BEAM or distance < 2 * (BEAM - 1) - abs(m - n)
    if not in_bits:
        start_beam(scratch, n, m)
        distance = fill_beam(scratch, ref, left, n)
    while True:
        substitutions = trace(scratch, ref, n, in_bits)
        if distance == floor:
            break
        left, middle, right, checked = best_shift(scratch, ref, n, in_bits, distance - floor, checked)
        if left == right:
            break
        reverse(scratch, left, middle)
        reverse(scratch, middle, right)
        reverse(scratch, left, right)
        shifts += 1
        distance = fill_bits(scratch, left, n, m) if in_bits else fill_beam(scratch, ref, left, n)
    return distance, substitutions, shifts


@kernel
def score_pairs(
    ids: np.ndarray, offsets: np.ndarray, hyps: np.ndarray, refs: np.ndarray, scratch: Scratch
) -> np.ndarray:
    out = np.empty((len(hyps), 5), np.int32)
    for pair in range(len(hyps)):
        start, ref = offsets[hyps[pair]], ids[offsets[refs[pair]] : offsets[refs[pair] + 1]]
        n, m = offsets[hyps[pair] + 1] - start, len(ref)
        for i in range(n):
            scratch.words[i] = ids[start + i]
        distance, substitutions, shifts = count_edits(scratch, ref, n) if n and m else (n + m, 0, 0)
        insertions = (distance - substitutions + m - n) // 2
        out[pair, INSERTION], out[pair, DELETION] = insertions, insertions + n - m
        out[pair, SUBSTITUTION], out[pair, SHIFT], out[pair, LENGTH] = substitutions, shifts, m
    return out
