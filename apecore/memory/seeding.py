"""Seeding a memory with training triples, less any that would give away a held-out one."""

from collections import deque
from collections.abc import Iterable, Sequence
from pathlib import Path

from apecore.data.filters import Overlap
from apecore.editing.corrector import make_segments
from apecore.memory.database import sealing
from apecore.memory.exact import NO_SOURCE, keys_of
from apecore.memory.lessons import make_lesson
from apecore.memory.memory import MAX_LESSONS, SEED, SEED_THRESHOLD, add_all
from apecore.memory.store import PostEdit
from apecore.memory.vetting import reason_to_refuse
from apecore.storage.corpus import Triple
from apecore.storage.files import write_json
from apecore.text.tokens import Tokenizers


class _HeldOut:
    """Stricter than training's filter: a source that differs only in a number would be recalled too."""

    def __init__(self, triples: Sequence[Triple]) -> None:
        self._overlap = Overlap(triples)
        self._keys = {key for triple in triples for key in keys_of(_post_edit(triple))} - {NO_SOURCE}

    def is_given_away(self, triple: Triple, keys: list[int]) -> bool:
        return not self._keys.isdisjoint(keys) or triple in self._overlap


def seed(
    folder: Path, train: Iterable[Triple], dev: Sequence[Triple], test: Sequence[Triple], text: Tokenizers
) -> list[PostEdit]:
    """Returns those that were left out for the sake of `dev` alone.

    Lessons are drawn from the MT itself, since the other stages know their own training data too well.
    """
    in_dev, in_test, waiting = _HeldOut(dev), _HeldOut(test), []
    latest: deque[tuple[PostEdit, list[int]]] = deque()
    with sealing(folder / SEED) as store:
        for triple in train:
            post_edit = _post_edit(triple)
            if reason_to_refuse(post_edit) or in_test.is_given_away(triple, keys := keys_of(post_edit)):
                continue
            if in_dev.is_given_away(triple, keys):
                waiting.append(post_edit)
            else:
                latest.append((post_edit, keys))
                if len(latest) > MAX_LESSONS:
                    add_all(store, [(*latest.popleft(), None)])
        for each, keys in latest:
            add_all(
                store, [(each, keys, make_lesson(make_segments(text, [each.mt], [each.src])[0], each.pe))]
            )
    write_json(folder / SEED_THRESHOLD, 0.0)
    return waiting


def add_exact(folder: Path, post_edits: Iterable[PostEdit]) -> None:
    """They are recalled, but teach no rules, so the scores of other segments still hold."""
    with sealing(folder / SEED) as store:
        add_all(store, ((each, keys_of(each), None) for each in post_edits))


def _post_edit(triple: Triple) -> PostEdit:
    return PostEdit(triple.src, triple.mt or "", triple.pe).composed()
