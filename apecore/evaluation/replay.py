"""What learning would have saved: each batch of a history is post-edited, and only then learnt."""

from collections.abc import Iterable, Sequence
from itertools import pairwise

import msgspec
import numpy as np

from apecore.editing.corrector import Segment, make_segments
from apecore.editing.editor import Editor
from apecore.evaluation.score_table import table
from apecore.memory.memory import Memory
from apecore.memory.store import PostEdit
from apecore.metrics.scorer import Scorer
from apecore.metrics.ter import edit_counts, improved_and_deteriorated, ter_score

CURVE_POINTS = 10


class Point(msgspec.Struct):
    """The share of the MT's errors removed, in percent: since the last point, and from the start."""

    segments: int
    removed: float
    removed_so_far: float


class Savings(msgspec.Struct):
    segments: int
    mt_ter: float
    ter: float
    removed: float
    modified: int
    improved: int
    deteriorated: int
    curve: list[Point]

    def __str__(self) -> str:
        rows = [
            [f"{point.segments:,}", f"{point.removed:.1f}%", f"{point.removed_so_far:.1f}%"]
            for point in self.curve
        ]
        verb = "removed" if self.removed >= 0 else "added"
        verdict = (
            f"On {self.segments:,} segments, learning would have {verb} {abs(self.removed):.1f}% of the "
            f"MT's errors (TER {self.mt_ter:.2f} to {self.ter:.2f}), "
            f"improving {self.improved:,} and worsening {self.deteriorated:,}."
        )
        return "\n".join([*table([["segments", "errors removed", "so far"], *rows]), verdict])


def replay(batches: Iterable[Sequence[PostEdit]], editor: Editor, memory: Memory) -> Savings:
    """`editor` has `memory` as its only corrector."""

    def drafts(batch: Sequence[PostEdit]) -> list[Segment]:
        return make_segments(editor.tokenizers, [each.mt for each in batch], [each.src for each in batch])

    mt, pe, texts = [], [], []
    for batch in batches:
        sides = (
            [each.mt for each in batch],
            [each.src or "" for each in batch],
            [each.context or 0 for each in batch],
        )
        texts += [result.text for result in editor.edit(*sides)]
        mt += sides[0]
        pe += [each.pe for each in batch]
        memory.learn(batch, drafts)
    target = editor.tokenizers.target
    ter = Scorer(target.language, target.tokenized, ["ter"]).metrics["ter"]
    before, after = ter.statistics(mt, pe), ter.statistics(texts, pe)

    def removed(start: int, end: int) -> float:
        old, new = (int(edit_counts(rows[start:end]).sum()) for rows in (before, after))
        return round(100 * (old - new) / max(old, 1), 2)

    ends = np.unique(np.linspace(0, len(mt), CURVE_POINTS + 1).astype(int)).tolist()
    return Savings(
        len(mt),
        round(float(ter_score(before.sum(axis=0))), 2),
        round(float(ter_score(after.sum(axis=0))), 2),
        removed(0, len(mt)),
        sum(map(str.__ne__, mt, texts, strict=True)),
        *improved_and_deteriorated(before, after),
        [Point(end, removed(start, end), removed(0, end)) for start, end in pairwise(ends)],
    )
