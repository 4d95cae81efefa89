"""Post-editing the units of a table, TMX, XLIFF or PO file, and passing on all that lies between them."""

from collections import Counter
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from typing import Any

from apecore.formats.batches import BATCH_BYTES, Batch, Steps
from apecore.formats.notes import UNCHANGED, describe_changes, describe_violations
from apecore.formats.unit import NOT_FUZZY, TOO_LONG, UNTRANSLATED, Piece, Record, Request, Unit, Unwritable

TRANSLATED = "already translated (--all edits these too)"
DAMAGED = "untranslated, as the engine gave no text or damaged a placeholder"

Write = Callable[[bytes], object]
OnChange = Callable[[str | int, str | None, str, Any], None]


@dataclass
class Tally:
    """`left_alone` counts, by reason, the segments that were not offered or whose edit was refused."""

    segments: int = 0
    filled: int = 0
    changed: int = 0
    left_alone: Counter[str] = field(default_factory=Counter)


@dataclass
class UnitEdit:
    request: Request
    on_change: OnChange
    tally: Tally
    batch_size: int

    def steps(self, pieces: Iterable[Piece], write: Write) -> Steps:
        waiting: list[Piece] = []
        units: list[Unit] = []
        size = 0
        for piece in pieces:
            waiting.append(piece)
            if isinstance(piece, bytes):
                size += len(piece)
            elif isinstance(piece, Unit):
                size += len(piece.raw)
                units += [piece] if self._is_offered(piece) else ()
            else:
                size += piece.size
                units += filter(self._is_offered, piece.units)
            if len(units) >= self.batch_size or size > BATCH_BYTES:
                yield from self._finish(units, waiting, size, write)
                waiting, units, size = [], [], 0
        yield from self._finish(units, waiting, size, write)

    def _is_offered(self, unit: Unit) -> bool:
        self.tally.segments += 1
        fill, reason = self.request.fill, unit.settled
        if not unit.target.strip():
            reason = reason or (None if fill and unit.src and unit.src.strip() else UNTRANSLATED)
        elif fill and not self.request.all and reason in (None, NOT_FUZZY):
            reason = TRANSLATED  # In a job that still needs the engine, what is there is not its MT.
        if reason:
            self.tally.left_alone[reason] += 1
        return not reason

    def _finish(self, units: list[Unit], waiting: list[Piece], size: int, write: Write) -> Steps:
        if units:
            has_source = any(unit.src is not None for unit in units)
            batch = Batch(
                [unit.target for unit in units],
                [unit.src or "" for unit in units] if has_source else None,
                [unit.id for unit in units],
                [unit.limits for unit in units],
                [place for place, unit in enumerate(units) if not unit.target.strip()],
                size=size,
            )
            yield batch
            for unit, mt, result in zip(units, batch.mt, batch.results, strict=True):
                if unit.target.strip() or self._fill(unit, mt):
                    self._take(unit, mt, result)
        write(b"".join([_written(piece) for piece in waiting]))

    def _fill(self, unit: Unit, mt: str) -> bool:
        reason = _put(unit, unit.target, mt) if mt.strip() else DAMAGED
        if reason:
            self.tally.left_alone[reason.replace("edit ", "untranslated, as its MT ")] += 1
        else:
            unit.filled = mt
            self.tally.filled += 1
        return not reason

    def _take(self, unit: Unit, mt: str, result: Any) -> None:
        changed = result.text != mt
        if changed and (reason := _put(unit, mt, result.text)):
            self.tally.left_alone[reason] += 1
            changed = False
        if changed:
            self.tally.changed += 1
            self.on_change(unit.id, unit.src, mt, result)
        if self.request.annotate:
            unit.note = describe_changes(result.edits) if changed else UNCHANGED
            unit.note += describe_violations(getattr(result, "violations", ()))


def _put(unit: Unit, old: str, new: str) -> str | None:
    """Give the unit a new text, or say why it cannot have that."""
    try:
        if unit.limits and not unit.limits.allows(old, new):
            raise Unwritable(TOO_LONG)
        unit.raw, unit.new = unit.render(new), new
    except Unwritable as reason:
        return str(reason)
    return None


def _written(piece: Piece) -> bytes:
    return piece.write() if isinstance(piece, Record) else piece.raw if isinstance(piece, Unit) else piece
