"""The memory: a seed from training, which never changes, and a store of what was taught since."""

import sys
from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path
from typing import NamedTuple

from apecore.editing.corrector import Segment
from apecore.editing.editor import Result
from apecore.memory import exact
from apecore.memory.exact import STAGE
from apecore.memory.store import PostEdit, Sealed, Store, Transaction
from apecore.memory.vetting import reason_to_refuse
from apecore.progress import tally
from apecore.settings import Runtime
from apecore.text.edits import WordEdit

SEED = "seed.sqlite"
BATCH_SIZE = 2000  # Others wait while one batch is written.
# What the other stages make of some post-edits' MT.
Drafter = Callable[[Sequence[PostEdit]], list[Segment]]


class Learnt(NamedTuple):
    learnt: int
    refused: dict[str, int]  # By reason.

    def __str__(self) -> str:
        refused = f" Not learnt: {tally(Counter(self.refused))}." if self.refused else ""
        return f"Learnt {self.learnt:,} of {self.learnt + sum(self.refused.values()):,} post-edits.{refused}"


class Forgotten(NamedTuple):
    forgotten: int
    unknown: int

    def __str__(self) -> str:
        unknown = f" {self.unknown:,} were not in the memory." if self.unknown else ""
        return f"Forgot {self.forgotten:,} of {sum(self):,} post-edits.{unknown}"


class Memory:
    """A corrector that can be taught. Each call sees what any process has taught it by then."""

    needs_source, max_words, stage = False, sys.maxsize, STAGE

    def __init__(self, seed: Path | None = None, store: Store | None = None) -> None:
        """`seed` is the folder that training wrote."""
        self._seed, self._store = Sealed(seed and seed / SEED), store or Sealed(None)

    def is_empty(self) -> bool:
        with self._store.reading() as store, self._seed.reading() as seed:
            return store.is_empty() and seed.is_empty()

    def recall(self, segments: Sequence[Segment]) -> list[Result | None]:
        with self._store.reading() as store, self._seed.reading() as seed:
            taught, seeded = not store.is_empty(), not seed.is_empty()

            def find(key: int) -> list[PostEdit]:
                found = [each for _, each in store.find(key)] if taught else []
                return found + _unforgotten(seed, store, key) if seeded else found

            if not (taught or seeded):
                return [None] * len(segments)
            return [exact.recall(segment, find) if segment.words else None for segment in segments]

    def propose(self, segments: Sequence[Segment]) -> list[list[WordEdit]]:
        return [[] for _ in segments]

    def learn(self, post_edits: Sequence[PostEdit], drafter: Drafter) -> Learnt:
        reasons = list(map(reason_to_refuse, post_edits))
        fit = [each for each, reason in zip(post_edits, reasons, strict=True) if not reason]
        for start in range(0, len(fit), BATCH_SIZE):
            batch = fit[start : start + BATCH_SIZE]
            entries = [(each, exact.keys_of(each), None) for each in batch]
            with self._store.writing() as store:
                add_all(store, entries)
        return Learnt(len(fit), dict(Counter(filter(None, reasons))))

    def forget(self, post_edits: Sequence[PostEdit]) -> Forgotten:
        """Each is also barred from any seed, this one or a later one."""
        with self._store.writing() as store, self._seed.reading() as seed:
            found = [(_copies(store, each), _copies(seed, each)) for each in post_edits]
            known = sum(
                bool(taught) or not all(store.is_forgotten(exact.identity(each)) for each in seeded.values())
                for taught, seeded in found
            )
            for post_edit, (taught, seeded) in zip(post_edits, found, strict=True):
                for number, each in taught.items():
                    store.remove(number, exact.keys_of(each))
                for each in (post_edit, *taught.values(), *seeded.values()):
                    store.mark_forgotten(exact.identity(each))
        return Forgotten(known, len(post_edits) - known)


def load(folder: Path, runtime: Runtime, mode: str) -> Memory:
    return Memory(folder)


def add_all(store: Transaction, entries: Iterable[tuple[PostEdit, list[int], bytes | None]]) -> None:
    """A post-edit that is given again becomes the latest of its source, but teaches the rules nothing new."""
    for post_edit, keys, lesson in entries:
        rivals = [each for _, each in store.find(keys[0])]
        if rivals[:1] != [post_edit]:
            store.add(post_edit, keys, None if any(each[:3] == post_edit[:3] for each in rivals) else lesson)


def _unforgotten(seed: Transaction, store: Transaction, key: int) -> list[PostEdit]:
    return [each for _, each in seed.find(key) if not store.is_forgotten(exact.identity(each))]


def _copies(store: Transaction, post_edit: PostEdit) -> dict[int, PostEdit]:
    """Those with the same post-edit and source or, where either has no source, the same MT."""
    rows = store.find(exact.own_key(post_edit), -1) + store.find(exact.digest("mt", post_edit.mt), -1)
    return {
        number: each
        for number, each in rows
        if each.pe == post_edit.pe and (each.src == post_edit.src or not (each.src and post_edit.src))
    }
