"""The rules that the latest lessons bear out, and the edits that they make."""

from collections import defaultdict
from collections.abc import Sequence
from itertools import accumulate

import numpy as np

from apecore.editing.corrector import Segment
from apecore.memory.candidates import gather
from apecore.memory.index import N_FIXES, N_SEEDED, Index, numbers
from apecore.memory.lessons import (
    FIX_COLUMNS,
    MAX_PIECES,
    PIECE_CHANGED,
    RULE,
    START,
    Lesson,
    Rewrite,
    decode_rewrites,
    pack,
    span,
)
from apecore.memory.odds import RECORD_LESSONS, TERMS, Network, RunningRecord
from apecore.memory.pieces import COLUMNS, SOURCE_BUCKETS, Pieces, source_keys
from apecore.memory.rewriting import word_edit
from apecore.memory.sightings import FIXED, LEFT_ALONE, OTHER
from apecore.text.edits import WordEdit

BATCH_SIZE = 200  # Segments whose features are held at once.


class Rules:
    """Not for two threads at once. A rule whose latest fix is in the seed must reach `seed_threshold`."""

    def __init__(
        self, network: Network, seed: Sequence[Lesson], taught: Sequence[Lesson], seed_threshold: float = 0.0
    ) -> None:
        self.network, self.record = network, RunningRecord()
        self._seeded, self._seed_threshold = len(seed), seed_threshold
        self.index = Index.with_room_for([*seed, *taught])
        self._marks = np.zeros(SOURCE_BUCKETS, np.int32)
        self._rewrites: list[tuple[int, bytes]] = []  # Each lesson's, after the number of its first fix.
        self._store(seed)
        self.index.sizes[N_SEEDED] = len(seed)
        self.add(taught)

    def add(self, lessons: Sequence[Lesson]) -> None:
        """The index must have room for them."""
        self._store(lessons[:-RECORD_LESSONS])
        for lesson in lessons[-RECORD_LESSONS:]:
            features, outcomes = self.rehearse(lesson)
            self.record.add(features, self.network.chances(features), outcomes)
            self._store([lesson])

    def rehearse(self, lesson: Lesson) -> tuple[np.ndarray, np.ndarray]:
        """The features of the candidates in a lesson's draft, and what its post-editor did with each."""
        candidates, features = self.candidates([lesson.pieces], [lesson.source])
        made = set(map(tuple, numbers([lesson.fixes]).reshape(-1, FIX_COLUMNS)[:, [START, RULE]].tolist()))
        outcomes = []
        for _, at, pattern, fix, _ in candidates.tolist():
            changes = lesson.changes[at : at + span(pattern)]
            changed = changes[0] & PIECE_CHANGED or any(changes[1:]) if pattern else lesson.changes[at]
            outcomes.append(
                FIXED if (at, self.index.fixes[fix, RULE]) in made else OTHER if changed else LEFT_ALONE
            )
        return features, np.array(outcomes, int)

    def candidates(self, pieces: Sequence[bytes], sources: Sequence[bytes]) -> tuple[np.ndarray, np.ndarray]:
        ends, source_ends = (np.array([0, *accumulate(map(len, side))]) // 4 for side in (pieces, sources))
        queries = numbers(pieces).reshape(-1, COLUMNS)
        return gather(self.index, queries, ends // COLUMNS, numbers(sources), source_ends, self._marks)

    def worth_making(
        self, pieces: Sequence[bytes], sources: Sequence[bytes], only_new_terms: bool = False
    ) -> list[tuple[list[int], float, float]]:
        """The candidates that are expected to help, each with its chance and its merit."""
        candidates, features = self.candidates(pieces, sources)
        taught = candidates[:, -1] >= self._seeded
        chances, merits = self.record.merits(features, self.network.chances(features), taught)
        good = (merits > 0) & (taught | (chances >= self._seed_threshold))
        if only_new_terms:
            good &= taught & features[:, TERMS].any(axis=1)
        return list(
            zip(candidates[good].tolist(), chances[good].tolist(), merits[good].tolist(), strict=True)
        )

    def rewrite(self, lesson: int, fix: int) -> Rewrite:
        first, packed = self._rewrites[lesson]
        return decode_rewrites(packed)[fix - first]

    def propose(self, segments: Sequence[Segment], only_new_terms: bool) -> list[list[WordEdit]]:
        batches = (segments[start : start + BATCH_SIZE] for start in range(0, len(segments), BATCH_SIZE))
        return [edits for batch in batches for edits in self._propose(batch, only_new_terms)]

    def _propose(self, segments: Sequence[Segment], only_new_terms: bool) -> list[list[WordEdit]]:
        cut = [Pieces.of(each.mt, each.words, each.tokenizers.target.tokenized) for each in segments]
        rows = [each.rows() if len(each.texts) <= MAX_PIECES else b"" for each in cut]
        offers = defaultdict(list)
        for (number, at, pattern, fix, lesson), chance, merit in self.worth_making(
            rows, [pack(source_keys(each.src)[:MAX_PIECES]) for each in segments], only_new_terms
        ):
            edit = word_edit(segments[number], cut[number], at, self.rewrite(lesson, fix), round(chance, 4))
            offers[number].append((merit * max(1, span(pattern), len(edit.words)) ** 0.5, edit))
        return [_compatible(offers.get(number, [])) for number in range(len(segments))]

    def _store(self, lessons: Sequence[Lesson]) -> None:
        if lessons:
            counts = (len(lesson.fixes) // 4 // FIX_COLUMNS for lesson in lessons)
            firsts = accumulate(counts, initial=int(self.index.sizes[N_FIXES]))
            self._rewrites += zip(firsts, (lesson.rewrites for lesson in lessons), strict=False)
            self.index.add(lessons)


def _compatible(offers: list[tuple[float, WordEdit]]) -> list[WordEdit]:
    """The best first. Only replacements may touch, since the others each decide the gap between them."""
    taken: list[WordEdit] = []
    for _, edit in sorted(offers, key=lambda offer: -offer[0]):
        if all(
            max(edit.start - other.end, other.start - edit.end)
            >= (0 if _replaces(edit) and _replaces(other) else 1)
            for other in taken
        ):
            taken.append(edit)
    return sorted(taken, key=lambda edit: edit.start)


def _replaces(edit: WordEdit) -> bool:
    return edit.start < edit.end and bool(edit.words)
