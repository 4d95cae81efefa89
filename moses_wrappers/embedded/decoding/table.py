"""Reading a phrase table in Moses's text format."""

from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

import numpy as np

from apecore.lm.ngrams import padded
from moses_wrappers.embedded.fields import read_blocks

MIN_PROBABILITY = np.exp(-100)  # As in Moses.


class Table(NamedTuple):
    """A row for each line: `f ||| e ||| scores ||| alignment ||| c(e) c(f) c(pair)`."""

    f: np.ndarray  # Words, padded with -1.
    e: np.ndarray
    scores: np.ndarray  # Natural logarithms.
    counts: np.ndarray


def read_table_parts(path: Path, vocabulary: dict[str, int]) -> Iterator[Table]:
    for block in read_blocks(path):
        fields, starts = block.lines.words, block.lines.offsets[:-1]
        bars = block.find("|||").reshape(len(starts), -1).T
        f, e = (
            block.convert(
                padded(fields, start, end - start, (end - start).max()), vocabulary.__getitem__, np.int32
            )
            for start, end in ((starts, bars[0]), (bars[0] + 1, bars[1]))
        )
        scores = fields[bars[1, :, None] + np.arange(1, bars[2, 0] - bars[1, 0])]
        counts = block.convert(fields[bars[3] + 3], float, np.float32)
        probabilities = np.maximum(block.convert(scores, float, np.float64), MIN_PROBABILITY)
        yield Table(f, e, np.log(probabilities).astype(np.float32), counts)
