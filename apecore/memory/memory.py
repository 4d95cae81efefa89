"""The memory: a seed from training, which never changes, and a store of what was taught since."""

import sys
from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from contextlib import nullcontext
from itertools import islice
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from apecore.editing.corrector import Segment
from apecore.editing.editor import Result
from apecore.memory import exact
from apecore.memory.database import LOCK, Scratch, Sealed, Store
from apecore.memory.exact import STAGE
from apecore.memory.lessons import Lesson, decode_lesson, make_lesson
from apecore.memory.store import PostEdit, State, Transaction, digest
from apecore.memory.vetting import reason_to_refuse
from apecore.progress import tally
from apecore.settings import Runtime
from apecore.storage.corpus import Triple
from apecore.storage.files import read_json
from apecore.text.edits import WordEdit

if TYPE_CHECKING:
    from apecore.memory.listing import Rule
    from apecore.memory.odds import Network
    from apecore.memory.rules import Rules

SEED, SEED_THRESHOLD = "seed.sqlite", "threshold.json"
# Rules are drawn from the latest post-edits, up to either limit. Older ones are still recalled whole.
MAX_LESSONS, MAX_LESSON_BYTES = 30_000, 100 << 20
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

    def __init__(
        self, seed: Path | None = None, store: Store | None = None, network: Network | None = None
    ) -> None:
        """`seed` is the folder that training wrote."""
        self._seed, self._store = Sealed(seed and seed / SEED), store or Scratch()
        self._threshold = read_json(seed / SEED_THRESHOLD, float) if seed else 0.0
        self._network = network
        self._rules: Rules | None = None
        self._state: State | None = None  # The store's, when the rules were last brought up to date.
        self._seeded: list[int] = []  # The ids of their lessons.
        self._taught: list[int] = []

    def is_empty(self) -> bool:
        with self._store.reading() as store, self._seed.reading() as seed:
            return store.is_empty() and seed.is_empty()

    def version(self) -> int:
        with self._store.reading() as store:
            return store.state().version

    def latest(self, limit: int) -> tuple[list[Triple], list[Triple]]:
        """Of the latest post-edits, those that were taught and those of the seed."""
        with self._store.reading() as store, self._seed.reading() as seed:
            taught, forgotten = store.latest(limit), store.forgotten()
            seeded = [each for each in seed.latest(limit - len(taught)) if each.identity not in forgotten]
        return [Triple(*each[:3]) for each in taught], [Triple(*each[:3]) for each in seeded]

    def recall(self, segments: Sequence[Segment]) -> list[Result | None]:
        with self._store.reading() as store, self._seed.reading() as seed:
            taught, seeded = not store.is_empty(), not seed.is_empty()

            def find(key: int) -> list[PostEdit]:
                found = [each for _, each in store.find(key)] if taught else []
                return found + _unforgotten(seed, store, key) if seeded else found

            if not (taught or seeded):
                return [None] * len(segments)
            by_mt = bool(store.find(exact.NO_SOURCE, 1) or seed.find(exact.NO_SOURCE, 1))
            return [exact.recall(segment, find, by_mt) if segment.words else None for segment in segments]

    def has_rules(self) -> bool:
        return self._current_rules() is not None

    def propose(self, segments: Sequence[Segment], only_new_terms: bool = False) -> list[list[WordEdit]]:
        with LOCK:
            rules = self._current_rules()
            return rules.propose(segments, only_new_terms) if rules else [[] for _ in segments]

    def new_terms(self, segments: Sequence[Segment]) -> list[list[WordEdit]]:
        return self.propose(segments, only_new_terms=True)

    def rules(self, limit: int = 50) -> list[Rule]:
        """The fixes that translators have made most often, each with its record and examples."""
        from apecore.memory.listing import list_rules

        self._current_rules()  # The slow part, which need not hold up those who are learning.
        with self._store.reading() as store, self._seed.reading() as seed:
            rules = self._current_rules(store)

            def post_edit(lesson: int) -> PostEdit:
                taught = lesson - len(self._seeded)
                return seed.get(self._seeded[lesson]) if taught < 0 else store.get(self._taught[taught])

            return list_rules(rules, post_edit, limit) if rules else []

    def _current_rules(self, reading: Transaction | None = None) -> Rules | None:
        with LOCK:
            with nullcontext(reading) if reading else self._store.reading() as store:
                if (state := store.state()) == self._state:
                    return self._rules
                rules = self._rules if self._state and self._state.removals == state.removals else None
                ids, lessons = _latest(store.lessons(self._taught[-1] if rules and self._taught else 0))
                if rules and not rules.index.has_room_for(lessons):
                    rules, (ids, lessons) = None, _latest(store.lessons(0))
                forgotten = set() if rules else store.forgotten()
            self._state = self._rules = None  # In case this is interrupted.
            if rules:
                rules.add(lessons)
            else:
                with self._seed.reading() as seed:
                    rows = (row for row in seed.lessons(0) if row[1] not in forgotten)
                    self._seeded, seeded = _latest(rows, MAX_LESSONS - len(lessons))
                self._taught, rules = [], self._new_rules(seeded, lessons) if seeded or lessons else None
            self._state, self._rules, self._taught = state, rules, self._taught + ids
            return rules

    def _new_rules(self, seeded: list[Lesson], taught: list[Lesson]) -> Rules:
        from apecore.memory.odds import read_network
        from apecore.memory.rules import Rules

        return Rules(self._network or read_network(), seeded, taught, self._threshold)

    def learn(self, post_edits: Sequence[PostEdit], drafter: Drafter) -> Learnt:
        reasons = list(map(reason_to_refuse, post_edits))
        fit = [each.composed() for each, reason in zip(post_edits, reasons, strict=True) if not reason]
        for start in range(0, len(fit), BATCH_SIZE):
            batch = fit[start : start + BATCH_SIZE]
            lessons: list[bytes | None] = [None] * len(batch)
            if len(fit) - start < MAX_LESSONS + BATCH_SIZE:
                lessons = list(map(make_lesson, drafter(batch), (each.pe for each in batch), strict=True))
            entries = list(zip(batch, map(exact.keys_of, batch), lessons, strict=True))
            with self._store.writing() as store:
                add_all(store, entries)
        return Learnt(len(fit), dict(Counter(filter(None, reasons))))

    def forget(self, post_edits: Sequence[PostEdit]) -> Forgotten:
        """Each is also barred from any seed, this one or a later one."""
        post_edits = [each.composed() for each in post_edits]
        with self._store.writing() as store, self._seed.reading() as seed:
            found = [(_copies(store, each), _copies(seed, each)) for each in post_edits]
            known = sum(
                bool(taught) or not all(store.is_forgotten(each.identity) for each in seeded.values())
                for taught, seeded in found
            )
            for post_edit, (taught, seeded) in zip(post_edits, found, strict=True):
                for number, each in taught.items():
                    store.remove(number, exact.keys_of(each))
                for each in (post_edit, *taught.values(), *seeded.values()):
                    store.mark_forgotten(each.identity)
        return Forgotten(known, len(post_edits) - known)


def load(folder: Path, runtime: Runtime, mode: str) -> Memory:
    return Memory(folder)


def add_all(store: Transaction, entries: Iterable[tuple[PostEdit, list[int], bytes | None]]) -> None:
    """A post-edit that is given again becomes the latest of its source, but teaches the rules nothing new."""
    for post_edit, keys, lesson in entries:
        rivals = [each for _, each in store.find(keys[0])]
        if rivals[:1] != [post_edit]:
            store.add(post_edit, keys, None if any(each[:3] == post_edit[:3] for each in rivals) else lesson)


def _latest(
    rows: Iterable[tuple[int, int, bytes]], limit: int = MAX_LESSONS
) -> tuple[list[int], list[Lesson]]:
    """The ids and lessons that rules are drawn from, in the order in which they were learnt."""
    ids, lessons, size = [], [], 0
    for number, _, packed in islice(rows, limit):
        if (size := size + len(packed)) > MAX_LESSON_BYTES:
            break
        ids.append(number)
        lessons.append(decode_lesson(packed))
    return ids[::-1], lessons[::-1]


def _unforgotten(seed: Transaction, store: Transaction, key: int) -> list[PostEdit]:
    return [each for _, each in seed.find(key) if not store.is_forgotten(each.identity)]


def _copies(store: Transaction, post_edit: PostEdit) -> dict[int, PostEdit]:
    """Those with the same post-edit and source or, where either has no source, the same MT."""
    rows = store.find(exact.own_key(post_edit), -1) + store.find(digest("mt", post_edit.mt), -1)
    return {
        number: each
        for number, each in rows
        if each.pe == post_edit.pe and (each.src == post_edit.src or not (each.src and post_edit.src))
    }
