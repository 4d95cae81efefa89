"""Word alignments: their files, and symmetrising the two directions as Moses's `symal` does."""

from itertools import pairwise
from pathlib import Path

import numpy as np

from apecore.kernels import kernel
from apecore.lm.columns import strings
from apecore.lm.ngrams import Text
from apecore.storage.lines import write_lines
from moses_wrappers.embedded.fields import read_text
from moses_wrappers.files import MAX_TRAINING_WORDS

# Alignments are a `Text` whose words are links: `f * WIDTH + e` joins the words at those two positions.
WIDTH = MAX_TRAINING_WORDS
FORWARD, REVERSE, BOTH, CHOSEN = 1, 2, 3, 4
NEIGHBOURS = np.array([(-1, 0), (0, -1), (1, 0), (0, 1), (-1, -1), (-1, 1), (1, -1), (1, 1)])


def read_links(path: Path) -> Text:
    def number(link: str) -> int:
        f, e = link.split("-")
        return int(f) * WIDTH + int(e)

    return read_text(path, number)


def write_links(path: Path, links: Text) -> None:
    fields = strings(f"{f}-{e}" for f in range(WIDTH) for e in range(WIDTH))[links.words].tolist()
    write_lines(path, (" ".join(fields[start:end]) for start, end in pairwise(links.offsets.tolist())))


@kernel
def grow_diag_final_and(forward: Text, reverse: Text) -> Text:
    """`grid[e, f]` says which directions have a link; `linked` which e and f words have a chosen one."""
    grid, linked = np.zeros((WIDTH, WIDTH), np.int8), np.zeros((2, WIDTH), np.bool_)
    out = Text(np.empty(len(forward.words) + len(reverse.words), np.int32), np.zeros_like(forward.offsets))
    count = 0
    for segment in range(len(out.offsets) - 1):
        rows = columns = 0
        for direction in (FORWARD, REVERSE):
            links = forward if direction == FORWARD else reverse
            for index in range(links.offsets[segment], links.offsets[segment + 1]):
                f, e = links.words[index] // WIDTH, links.words[index] % WIDTH
                rows, columns = max(rows, e + 1), max(columns, f + 1)
                grid[e, f] |= direction
                if grid[e, f] == BOTH:
                    _choose(grid, linked, e, f)
        _grow(grid, linked, rows, columns)
        for direction in (FORWARD, REVERSE):
            for e in range(rows):
                for f in range(0 if linked[0, e] else columns):
                    if grid[e, f] == direction and not linked[0, e] and not linked[1, f]:
                        _choose(grid, linked, e, f)
        for e in range(rows):
            for f in range(columns):
                if grid[e, f] == CHOSEN:
                    out.words[count] = f * WIDTH + e
                    count += 1
                grid[e, f] = linked[0, e] = linked[1, f] = 0
        out.offsets[segment + 1] = count
    return Text(out.words[:count], out.offsets)


@kernel
def _grow(grid: np.ndarray, linked: np.ndarray, rows: int, columns: int) -> None:
    grown = True
    while grown:
        grown = False
        for row in range(rows):
            for column in range(columns):
                for step in range(len(NEIGHBOURS) if grid[row, column] == CHOSEN else 0):
                    e, f = row + NEIGHBOURS[step, 0], column + NEIGHBOURS[step, 1]
                    inside = 0 <= e < rows and 0 <= f < columns
                    if inside and grid[e, f] and not (linked[0, e] and linked[1, f]):
                        _choose(grid, linked, e, f)
                        grown = True


@kernel
def _choose(grid: np.ndarray, linked: np.ndarray, e: int, f: int) -> None:
    grid[e, f] = CHOSEN
    linked[0, e] = linked[1, f] = True
