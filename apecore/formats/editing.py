"""Post-editing a file of any format, a batch at a time."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Generic, Protocol, TypeVar

from apecore.errors import UserError
from apecore.formats.plain import PlainText
from apecore.formats.streams import open_output
from apecore.formats.suffixes import MODULES, SIDES, is_plain, read_pieces, suffix
from apecore.formats.unit import TOO_LONG, UNTRANSLATED, Piece, Request, Unit, Unwritable, encode
from apecore.storage.files import STDOUT, check_output
from apecore.storage.lines import aligned_batches, check_aligned, without_cr
from apecore.text.limits import Limits

# A batch also ends at this size, so memory stays flat where segments are long or few are offered.
BATCH_BYTES = 2 << 20


class HasText(Protocol):
    @property
    def text(self) -> str: ...


Result = TypeVar("Result", bound=HasText)
# Takes the MT, sources, ids and limits of a batch, as `Editor.edit` does.
Edit = Callable[
    [list[str], list[str] | None, Sequence[str | int], list[Limits | None] | None], Sequence[Result]
]


@dataclass
class Tally:
    """`left_alone` counts, by reason, the segments that were not offered or whose edit was refused."""

    segments: int = 0
    changed: int = 0
    left_alone: Counter[str] = field(default_factory=Counter)


def post_edit_file(
    mt: Path,
    output: Path | None,
    edit: Edit[Result],
    *,
    src: Path | None = None,
    on_change: Callable[[str | int, str | None, str, Result], None] | None = None,
    before_commit: Callable[[], None] = lambda: None,
    source_lang: str | None = None,
    target_lang: str | None = None,
    columns: str | None = None,
    encoding: str | None = None,
    all_entries: bool = False,
    batch_size: int = 2000,
) -> Tally:
    """Copy `mt` to `output`, or standard output, with its targets changed by `edit`.

    `on_change(id, src, mt, result)` hears of each change that is written. A plain line's id is its number.
    `before_commit` runs when all is edited, and can keep `output` as it was by raising.
    """
    inputs = [mt, src] if src else [mt]
    check_output(output or STDOUT, inputs)
    run = _Run(edit, on_change or (lambda *_: None), batch_size)
    plain = is_plain(mt)
    if plain and src and not is_plain(src):
        raise UserError(f"{mt} has one segment a line, so its source must too, but {src} does not.")
    if not plain and src and src != mt:
        raise UserError(f"The source of {mt} is read from that file. Leave out --src.")
    if plain and columns and suffix(mt)[1:] not in SIDES:
        raise UserError(f"--columns is for tables. If {mt} is one, give it as a file named .csv or .tsv.")
    if output and MODULES.get(suffix(output)) not in (None, MODULES.get(suffix(mt))):
        raise UserError(f"The output has the format of {mt}, so it cannot be called {output.name}.")
    request = Request(source_lang, target_lang, columns, encoding, side="mt", editing=True, all=all_entries)
    with open_output(output, streamed=plain) as file:
        if plain:
            file.writelines(run.edit_lines([PlainText(path, request) for path in inputs]))
        elif suffix(mt) == ".xlsx":
            from apecore.formats.tables.xlsx import rewrite

            rewrite(mt, request, file, run.edit_pieces)
        else:
            file.writelines(run.edit_pieces(read_pieces(mt, request)))
        before_commit()
    return run.tally


@dataclass
class _Run(Generic[Result]):
    edit: Edit[Result]
    on_change: Callable[[str | int, str | None, str, Result], None]
    batch_size: int
    tally: Tally = field(default_factory=Tally)

    def edit_lines(self, files: list[PlainText]) -> Iterator[bytes]:
        # Find bad input before any work is done or any line is written. A pipe can be read only once.
        if all(file.path.is_file() and file.path != Path("-") for file in files):
            check_aligned(files)
        mt = files[0]
        for lines, *src in aligned_batches(files, self.batch_size):
            texts, sources = without_cr(lines), without_cr(src[0]) if src else None
            ids = range(self.tally.segments + 1, self.tally.segments + len(lines) + 1)
            self.tally.segments += len(lines)
            results = self.edit(texts, sources, ids, None)
            for index, (old, result) in enumerate(zip(texts, results, strict=True)):
                if result.text == old:
                    continue
                try:
                    if "\n" in result.text:
                        raise Unwritable("edit would break the line")
                    encode(result.text, mt.encoding)
                except Unwritable as reason:
                    self.tally.left_alone[str(reason)] += 1
                    continue
                lines[index] = result.text + lines[index][len(old) :]
                self.tally.changed += 1
                self.on_change(ids[index], sources[index] if sources else None, old, result)
            start, end = mt.bom if ids[0] == 1 else "", "" if ids[-1] == mt.open_line else "\n"
            yield "".join([start, "\n".join(lines), end]).encode(mt.encoding)
        if not self.tally.segments:
            yield mt.bom.encode(mt.encoding)

    def edit_pieces(self, pieces: Iterable[Piece]) -> Iterator[bytes]:
        waiting: list[Piece] = []
        batch: list[Unit] = []
        size = 0
        for piece in pieces:
            waiting.append(piece)
            size += len(piece.raw if isinstance(piece, Unit) else piece)
            if isinstance(piece, Unit):
                self.tally.segments += 1
                if piece.settled or not piece.target.strip():
                    self.tally.left_alone[piece.settled or UNTRANSLATED] += 1
                else:
                    batch.append(piece)
            if len(batch) == self.batch_size or size > BATCH_BYTES:
                yield self._finish(batch, waiting)
                waiting, batch, size = [], [], 0
        yield self._finish(batch, waiting)

    def _finish(self, batch: list[Unit], waiting: list[Piece]) -> bytes:
        has_source = any(unit.src is not None for unit in batch)
        sources = [unit.src or "" for unit in batch] if has_source else None
        ids, limits = [unit.id for unit in batch], [unit.limits for unit in batch]
        results = self.edit([unit.target for unit in batch], sources, ids, limits) if batch else []
        for unit, result in zip(batch, results, strict=True):
            if result.text == unit.target:
                continue
            try:
                if unit.limits and not unit.limits.allows(unit.target, result.text):
                    raise Unwritable(TOO_LONG)
                unit.raw = unit.render(result.text)
            except Unwritable as reason:
                self.tally.left_alone[str(reason)] += 1
            else:
                self.tally.changed += 1
                self.on_change(unit.id, unit.src, unit.target, result)
        return b"".join([piece.raw if isinstance(piece, Unit) else piece for piece in waiting])
