"""Giving the segments of many files to the engine and the model together.

Each file is a generator. It yields a batch of its segments, and goes on when that has its results.
"""

from collections.abc import Callable, Generator, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any

from apecore.errors import explain
from apecore.text.limits import Limits
from apecore.text.masking import Translate, translate_with_placeholders

# A batch also ends at this size, so memory stays flat where segments are long or few are offered.
BATCH_SEGMENTS, BATCH_BYTES = 2000, 2 << 20
# When so many files fail in a row, each on its own, the fault is not theirs.
MAX_FAILURES = 3

# Takes the MT, sources, ids and limits of a batch, as `Editor.edit` does.
Edit = Callable[[list[str], list[str] | None, Sequence[str | int], list[Limits | None] | None], Sequence[Any]]


@dataclass
class Batch:
    mt: list[str]
    src: list[str] | None
    ids: Sequence[str | int]
    limits: list[Limits | None] | None = None
    # The places in `mt` that the engine is to fill. Unless `as_lines`, a damaged translation stays empty.
    missing: Sequence[int] = ()
    as_lines: bool = False
    # What its file holds in memory meanwhile.
    size: int = 0
    results: Sequence[Any] = field(default_factory=list)


Steps = Generator[Batch]


def run_together[Key](
    files: Iterable[tuple[Key, Steps]], edit: Edit, translate: Translate | None = None
) -> Iterator[tuple[Key, Exception | None]]:
    """Yield each file when it is done, with what stopped it, if anything. Only a bug stops them all."""
    unstarted = iter(files)
    ready: list[tuple[Key, Steps]] = []
    waiting: list[tuple[Key, Steps, Batch]] = []
    try:
        while True:
            segments = size = 0
            while ready or (segments < BATCH_SEGMENTS and size < BATCH_BYTES):
                if not (file := ready.pop() if ready else next(unstarted, None)):
                    break
                try:
                    batch = next(file[1])
                except Exception as error:
                    yield file[0], None if isinstance(error, StopIteration) else _expected(error)
                else:
                    waiting.append((*file, batch))
                    segments, size = segments + len(batch.mt), size + batch.size
            if not waiting:
                return
            failures = _answer([batch for _, _, batch in waiting], edit, translate)
            for (key, steps, _), failure in zip(waiting, failures, strict=True):
                if failure:
                    steps.close()
                    yield key, failure
                else:
                    ready.insert(0, (key, steps))
            waiting = []
    finally:
        for steps in [each[1] for each in ready] + [each[1] for each in waiting]:
            steps.close()


def _expected(error: Exception) -> Exception:
    if not explain(error):
        raise error
    return error


def _answer(batches: list[Batch], edit: Edit, translate: Translate | None) -> list[Exception | None]:
    """If they fail together, each is tried alone."""
    try:
        if translate:
            _fill(batches, translate)
        for has_source in (True, False):
            _edit([batch for batch in batches if (batch.src is not None) == has_source], edit)
    except Exception as error:
        failures: list[Exception | None] = [_expected(error)]
        if len(batches) == 1:
            return failures
        failures, in_a_row, last = [], 0, None
        for batch in batches:
            if batch.missing and in_a_row >= MAX_FAILURES:
                failures.append(last)
                continue
            needs_engine = bool(batch.missing)
            failures += _answer([batch], edit, translate)
            if needs_engine:
                in_a_row, last = in_a_row + 1 if failures[-1] else 0, failures[-1]
        return failures
    return [None] * len(batches)


def _fill(batches: list[Batch], translate: Translate) -> None:
    for as_lines in (True, False):
        own = [batch for batch in batches if batch.missing and batch.as_lines == as_lines]
        if not own:
            continue
        sources = [batch.src[place] for batch in own for place in batch.missing if batch.src]
        made = iter(translate(sources) if as_lines else translate_with_placeholders(translate, sources))
        for batch in own:
            for place in batch.missing:
                batch.mt[place] = next(made)
            batch.missing = ()


def _edit(batches: list[Batch], edit: Edit) -> None:
    if len(batches) == 1:
        (batch,) = batches
        batch.results = edit(batch.mt, batch.src, batch.ids, batch.limits)
    elif batches:
        results = edit(
            [text for batch in batches for text in batch.mt],
            [text for batch in batches for text in batch.src or ()] or None,
            [name for batch in batches for name in batch.ids],
            [limit for batch in batches for limit in batch.limits or [None] * len(batch.mt)],
        )
        start = 0
        for batch in batches:
            batch.results = results[start : (start := start + len(batch.mt))]
