"""Sampling as a tree whose branches grow back together, so that the decoder runs few rows for many samples.

The samples of a segment share a row until they differ. A branch that has come back to the wording of a
heavier one is recombined with it, as hypotheses are in a phrase decoder.
"""

from collections.abc import Iterable, Sequence
from itertools import groupby
from typing import NamedTuple

import numpy as np

from neural.networks.batch import Batch
from neural.translator.network import TranslatorNetwork
from neural.translator.prompts import Prompt
from neural.translator.search import Search

SHARED_PIECES, MAX_LEAD = 2, 4  # Branches recombine at a run this long, which one may have left behind.

Ids = tuple[int, ...]


class Pruning(NamedTuple):
    min_probability: float  # Epsilon sampling (Hewitt et al., 2022): a less likely piece is never drawn.
    min_odds: int  # A branch joins only one with this many times its samples.


WIDE, NARROW = Pruning(0.02, 3), Pruning(0.2, 1)


class Sample(NamedTuple):
    """It reads `head`, and then its branch's pieces from `start` on."""

    number: int
    head: Ids = ()
    start: int = 0


class Branch(NamedTuple):
    """A row of the decoder, and the samples that take their next piece from it."""

    segment: int
    pieces: Ids
    samples: list[Sample]
    parent: int = 0  # Its row in the last step.


def sample_tree(
    network: TranslatorNetwork, batch: Batch, prompt: Prompt, draws: Sequence[np.ndarray], pruning: Pruning
) -> list[list[Ids]]:
    """Each segment's samples that ended in time. Its `[steps, width]` `draws` are numbers from 0 to 1."""
    search = Search(network, batch, prompt, sum(each.size for each in draws))
    branches = [Branch(row, (), list(map(Sample, range(each.shape[1])))) for row, each in enumerate(draws)]
    ended: list[list[Ids]] = [[] for _ in draws]
    while True:
        choices, chances = search.choices()
        offsets = np.array(
            [draws[segment][len(past), samples[0].number] for segment, past, samples, _ in branches]
        )
        counts = np.array([len(branch.samples) for branch in branches])
        edges = _share_out(chances, counts, offsets, pruning.min_probability)
        children = []
        for row, choice in np.argwhere(np.diff(edges)).tolist():
            (segment, past, samples, _), (low, high) = branches[row], edges[row, choice : choice + 2].tolist()
            if choices[row][choice] == prompt.end:
                ended[segment] += [head + past[start:] for _, head, start in samples[low:high]]
            elif len(past) + 1 < len(draws[segment]):
                children.append(Branch(segment, (*past, choices[row][choice]), samples[low:high], row))
        by_segment = groupby(children, lambda child: child.segment)
        branches = [kept for _, own in by_segment for kept in _recombine(own, pruning.min_odds)]
        if not branches:
            return ended
        search.advance([(branch.parent, branch.pieces[-1]) for branch in branches])


def _recombine(branches: Iterable[Branch], min_odds: int) -> list[Branch]:
    """What is left of a segment's branches, which are of one length. The heavier take the others' samples."""
    kept: list[Branch] = []
    for branch in sorted(branches, key=lambda branch: -len(branch.samples)):
        for heavier in kept:
            outweighs = len(heavier.samples) >= min_odds * len(branch.samples)
            if outweighs and (meeting := _meeting(branch.pieces, heavier.pieces)):
                # In front, where they get the likeliest choices. Others then have their turn to stray.
                heavier.samples[:0] = (_moved(sample, branch.pieces, *meeting) for sample in branch.samples)
                break
        else:
            kept.append(branch)
    return kept


def _meeting(one: Ids, other: Ids) -> tuple[int, int] | None:
    """Where a run of pieces that ends either of them ends in each."""
    end = len(one)
    for earlier in range(end, max(end - MAX_LEAD, SHARED_PIECES) - 1, -1):
        if one[-SHARED_PIECES:] == other[earlier - SHARED_PIECES : earlier]:
            return end, earlier
        if other[-SHARED_PIECES:] == one[earlier - SHARED_PIECES : earlier]:
            return earlier, end
    return None


def _moved(sample: Sample, pieces: Ids, end: int, start: int) -> Sample:
    """The sample without what follows `pieces[:end]`, to go on from `start` in another branch."""
    whole = sample.head + pieces[sample.start :]
    return Sample(sample.number, whole[: max(len(whole) - len(pieces) + end, 0)], start)


def _share_out(chances: np.ndarray, counts: np.ndarray, offsets: np.ndarray, floor: float) -> np.ndarray:
    """Systematic sampling: choice n of a row gets its samples from `edges[row, n]` to `edges[row, n + 1]`."""
    kept = np.where(chances >= np.minimum(floor, chances.max(1, keepdims=True)), chances, 0).astype(float)
    cumulative = np.pad(kept.cumsum(1), ((0, 0), (1, 0)))
    return (cumulative / cumulative[:, -1:] * counts[:, None] + offsets[:, None]).astype(int)
