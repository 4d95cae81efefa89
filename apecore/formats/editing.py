"""Post-editing a file of any format, a batch at a time."""

from collections.abc import Callable
from contextlib import ExitStack, closing
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path
from typing import Any

from apecore.errors import UserError
from apecore.formats.batches import BATCH_BYTES, BATCH_SEGMENTS, Batch, Edit, Steps, run_together
from apecore.formats.plain import PlainText
from apecore.formats.streams import open_output
from apecore.formats.suffixes import MODULES, SIDES, is_plain, read_pieces, suffix
from apecore.formats.unit import Request, Unwritable, encode
from apecore.formats.unit_editing import OnChange, Tally, UnitEdit, Write
from apecore.storage.files import STDOUT, check_output
from apecore.storage.lines import aligned_batches, check_aligned, is_pipe, without_cr
from apecore.text.masking import Translate

SEGMENTS_PER_TRANSLATION = 20_000  # An engine may take long to start.
MAX_OPEN_WORKBOOKS = 32


def post_edit_file(
    mt: Path,
    output: Path | None,
    edit: Edit,
    *,
    src: Path | None = None,
    on_change: OnChange = lambda *_: None,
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
    on_change: OnChange
    before_commit: Callable[[], None] = lambda: None
    batch_size: int | None = None
    tally: Tally = field(default_factory=Tally)

    def steps(self) -> Steps:
        path, plain = self.path, is_plain(self.path)
        request = self.request._replace(side="mt", editing=True)
        self._check(plain)
        size = self.batch_size or (SEGMENTS_PER_TRANSLATION if request.fill else BATCH_SEGMENTS)
        units = UnitEdit(self.request, self.on_change, self.tally, size)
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

                sheets = rewrite(path, request, output(), units.steps)
                for batch in stack.enter_context(closing(sheets)):
                    batch.size += BATCH_BYTES // MAX_OPEN_WORKBOOKS
                    yield batch
            else:
                yield from units.steps(read_pieces(path, request), lambda data: output().write(data))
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
