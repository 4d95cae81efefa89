"""Post-editing a file of any format, a batch at a time."""

from collections import Counter
from collections.abc import Callable, Iterable
from contextlib import ExitStack, closing
from dataclasses import dataclass, field
from functools import cache, partial
from pathlib import Path
from typing import Any

from apecore.errors import UserError
from apecore.formats.batches import BATCH_BYTES, BATCH_SEGMENTS, Batch, Edit, Steps, run_together
from apecore.formats.notes import UNCHANGED, describe_changes, describe_violations
from apecore.formats.plain import PlainText
from apecore.formats.streams import open_output
from apecore.formats.suffixes import MODULES, SIDES, is_plain, read_pieces, suffix
from apecore.formats.unit import (
    NOT_FUZZY,
    TOO_LONG,
    UNTRANSLATED,
    Piece,
    Record,
    Request,
    Unit,
    Unwritable,
    encode,
)
from apecore.storage.files import STDOUT, check_output
from apecore.storage.lines import aligned_batches, check_aligned, is_pipe, without_cr
from apecore.text.masking import Translate

SEGMENTS_PER_TRANSLATION = 20_000  # An engine may take long to start.
MAX_OPEN_WORKBOOKS = 32
TRANSLATED = "already translated (--all edits these too)"
DAMAGED = "untranslated, as the engine gave no text or damaged a placeholder"

Write = Callable[[bytes], object]


@dataclass
class Tally:
    """`left_alone` counts, by reason, the segments that were not offered or whose edit was refused."""

    segments: int = 0
    filled: int = 0
    changed: int = 0
    left_alone: Counter[str] = field(default_factory=Counter)


def post_edit_file(
    mt: Path,
    output: Path | None,
    edit: Edit,
    *,
    src: Path | None = None,
    on_change: Callable[[str | int, str | None, str, Any], None] = lambda *_: None,
    translate: Translate | None = None,
    batch_size: int | None = None,
    **options: Any,
) -> Tally:
    """One `FileEdit` on its own. `options` are those of a `Request`."""
    check_output(output or STDOUT, [mt, src] if src else [mt])
    file = FileEdit(
        mt, src, output, Request(fill=bool(translate), **options), on_change, batch_size=batch_size
    )
    for _, error in run_together([(mt, file.steps())], edit, translate):
        if error:
            raise error
    return file.tally


@dataclass
class FileEdit:
    """Copies `path` to `output`, or standard output, with its targets changed.

    Where the request is to fill, a plain `path` is the source.
    `on_change(id, src, mt, result)` hears of each change that is written. A plain line's id is its number.
    `before_commit` runs when all is edited, and can keep `output` as it was by raising.
    """

    path: Path
    src: Path | None
    output: Path | None
    request: Request
    on_change: Callable[[str | int, str | None, str, Any], None]
    before_commit: Callable[[], None] = lambda: None
    batch_size: int | None = None
    tally: Tally = field(default_factory=Tally)

    def steps(self) -> Steps:
        path, plain = self.path, is_plain(self.path)
        request = self.request._replace(side="mt", editing=True)
        self._check(plain)
        size = self.batch_size or (SEGMENTS_PER_TRANSLATION if request.fill else BATCH_SEGMENTS)
        with ExitStack() as stack:
            # Not opened before it is needed, so that a thousand small files can wait for one batch.
            streamed = plain and (is_pipe(path) or not request.fill)
            output = cache(lambda: stack.enter_context(open_output(self.output, streamed)))

            def write_now(data: bytes) -> None:
                output().write(data)
                if is_pipe(path):
                    output().flush()  # Whoever writes to a pipe may wait for the answer.

            if plain:
                files = [PlainText(each, request) for each in (path, self.src) if each]
                yield from self._edit_lines(files, write_now, size)
            elif suffix(path) == ".xlsx":
                from apecore.formats.tables.xlsx import rewrite

                sheets = rewrite(path, request, output(), partial(self._edit_pieces, most=size))
                for batch in stack.enter_context(closing(sheets)):
                    batch.size += BATCH_BYTES // MAX_OPEN_WORKBOOKS
                    yield batch
            else:
                yield from self._edit_pieces(
                    read_pieces(path, request), lambda data: output().write(data), size
                )
            self.before_commit()

    def _check(self, plain: bool) -> None:
        mt, src, output, request = self.path, self.src, self.output, self.request
        if plain and src and not is_plain(src):
            raise UserError(f"{mt} has one segment a line, so its source must too, but {src} does not.")
        if not plain and src and src != mt:
            raise UserError(f"The source of {mt} is read from that file. Leave out --src.")
        if plain and request.columns and suffix(mt)[1:] not in SIDES:
            raise UserError(f"--columns is for tables. If {mt} is one, give it as a file named .csv or .tsv.")
        if output and MODULES.get(suffix(output)) not in (None, MODULES.get(suffix(mt))):
            raise UserError(f"The output has the format of {mt}, so it cannot be called {output.name}.")
        if request.annotate and (plain or suffix(mt) == ".tmx"):
            raise UserError(
                f"{mt} has no place for notes: --annotate is for XLIFF, PO and tables. Use --edits instead."
            )
        if request.fill and suffix(mt) == ".tmx":
            raise UserError(f"{mt} cannot mark a segment as unreviewed, so --mt-command does not fill it.")

    def _edit_lines(self, files: list[PlainText], write: Write, size: int) -> Steps:
        # Find bad input before any work is done or any line is written. A pipe can be read only once.
        if not any(is_pipe(file.path) for file in files):
            check_aligned(files)
        file, fill, tally = files[0], self.request.fill, self.tally
        for lines, *src in aligned_batches(files, size):
            ids = range(tally.segments + 1, tally.segments + len(lines) + 1)
            tally.segments += len(lines)
            texts, weight = without_cr(lines), sum(map(len, lines))
            if fill:
                batch = Batch([""] * len(ids), texts, ids, None, range(len(ids)), as_lines=True, size=weight)
            else:
                batch = Batch(texts, without_cr(src[0]) if src else None, ids, size=weight)
            yield batch
            lines, encoding = (batch.mt.copy(), "utf-8") if fill else (lines, file.encoding)
            for index, (old, result) in enumerate(zip(batch.mt, batch.results, strict=True)):
                if result.text == old:
                    continue
                try:
                    if "\n" in result.text:
                        raise Unwritable("edit would break the line")
                    encode(result.text, encoding)
                except Unwritable as reason:
                    tally.left_alone[str(reason)] += 1
                    continue
                lines[index] = result.text + lines[index][len(old) :]
                tally.changed += 1
                self.on_change(ids[index], batch.src[index] if batch.src else None, old, result)
            start = file.bom if ids[0] == 1 and not fill else ""
            end = "" if ids[-1] == file.open_line and not fill else "\n"
            write("".join([start, "\n".join(lines), end]).encode(encoding))
        if not tally.segments:
            write(b"" if fill else file.bom.encode(file.encoding))

    def _edit_pieces(self, pieces: Iterable[Piece], write: Write, most: int) -> Steps:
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
            if len(units) >= most or size > BATCH_BYTES:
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
