"""Applying models to files, for `postedit apply` and the task `PostEdit` alike."""

import shutil
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import ExitStack, closing
from dataclasses import dataclass
from functools import partial
from itertools import compress
from pathlib import Path
from tempfile import SpooledTemporaryFile
from typing import IO, TYPE_CHECKING, Any

import msgspec
from msgspec.structs import asdict

from apecore.data.mt_command import translate
from apecore.errors import UserError, explain
from apecore.formats import is_plain, unit
from apecore.formats.batches import Steps, run_together
from apecore.formats.editing import FileEdit
from apecore.formats.streams import codec, open_output, writing
from apecore.progress import Progress
from apecore.settings import Runtime
from pipeline import violations
from pipeline.model_directory import open_model
from pipeline.model_folder import command_for
from pipeline.planning import File, Plan
from pipeline.post_editor import PostEditor

if TYPE_CHECKING:
    from apecore.editing.editor import Result

MAX_EDITS_IN_MEMORY = 1 << 20  # Bytes, of one file.
Counts = dict[str, Any]


class Request(msgspec.Struct, frozen=True):
    """All but where the results go."""

    model: str
    mt: tuple[str, ...] = ()
    src: str | None = None
    mode: str = "best"
    min_confidence: float = 0.0
    protected_terms: str | None = None
    glossary: str | None = None
    columns: str | None = None
    mt_command: str | None = None
    encoding: str | None = None
    all: bool = False
    annotate: bool = False

    @property
    def files(self) -> list[Path]:
        """Those that are read beside the files to edit."""
        return [Path(name) for name in (self.protected_terms, self.glossary) if name]

    def check(self) -> None:
        if not any(self.mt) and not (self.src and self.mt_command):
            raise UserError("Give the MT with --mt, or make it with --src and --mt-command.")
        if self.mt == (self.src,) == ("-",):
            raise UserError("Only one of --mt and --src can be standard input.")
        codec(self.encoding)


def apply_models(
    request: Request, plan: Plan, runtime: Runtime, output: Path | None, edits: Path | None
) -> list[Counts]:
    """Write the post-edited files, or standard output, and return the counts or the error of each."""
    counts: dict[str, Counts] = {file.path: {"error": file.error} for file in plan.files}
    with ExitStack() as stack:
        record = stack.enter_context(open_output(edits, streamed=False)) if edits else None
        progress = stack.enter_context(Progress("Post-editing", unit="segments"))
        run = _Run(request, plan.is_mirrored, output, edits, record, progress, counts)
        # One model at a time is in memory.
        for model in plan.models:
            files = [file for file in plan.files if not file.error and Path(file.model) == model]
            for file, error in run.apply(partial(_load, request, model, runtime), files):
                if error and not plan.is_mirrored:
                    raise error
                if error:
                    counts[file.path] = {"error": explain(error)}
        if run.lost_edits:
            raise run.lost_edits
    return [counts[file.path] for file in plan.files]


def _load(request: Request, model: Path, runtime: Runtime) -> PostEditor:
    return PostEditor.load(
        model,
        mode=request.mode,
        min_confidence=request.min_confidence,
        protected_terms=_terms(request, model),
        glossary=request.glossary,
        encoding=request.encoding,
        **asdict(runtime),
    )


def _terms(request: Request, model: Path) -> tuple[str, ...]:
    if not request.protected_terms:
        return ()
    from apecore.formats.terms import read_terms

    text = open_model(model).text
    return read_terms(request.protected_terms, text.source_lang, text.target_lang, request.encoding)


@dataclass
class _Run:
    request: Request
    is_mirrored: bool
    output: Path | None
    edits: Path | None
    record: IO[bytes] | None
    progress: Progress
    counts: dict[str, Counts]
    lost_edits: UserError | None = None

    def apply(
        self, load: Callable[[], PostEditor], files: list[File]
    ) -> Iterator[tuple[File, Exception | None]]:
        try:
            editor = load()
        except (UserError, OSError) as error:
            return iter([(file, error) for file in files])
        command = self.request.mt_command
        why_unchanged = editor.why_unchanged
        return run_together(
            ((file, self._steps(file, editor, why_unchanged)) for file in files),
            lambda mt, src, ids, limits: editor.edit(mt, src, ids=ids, limits=limits),
            partial(translate, command_for(command, editor.target_lang)) if command else None,
        )

    def _steps(self, file: File, editor: PostEditor, why_unchanged: str | None) -> Steps:
        request, path, output = self.request, Path(file.path), self.output
        src = Path(file.src) if file.src else None
        if output and self.is_mirrored:
            output /= file.name
            with writing(output):
                output.parent.mkdir(parents=True, exist_ok=True)
        languages = editor.source_lang, editor.target_lang
        reading = unit.Request(*languages, request.columns, request.encoding)
        reading = reading._replace(all=request.all, annotate=request.annotate, fill=file.fill)
        too_long, violated = 0, list[Counts]()
        with SpooledTemporaryFile(MAX_EDITS_IN_MEMORY) as spool:
            on_change, before_commit = (
                partial(self._note_edits, file, spool),
                partial(self._write_edits, spool),
            )
            edit = FileEdit(path, src, output, reading, on_change, before_commit)
            with closing(edit.steps()) as steps:
                for batch in steps:
                    if batch.src is None and editor.needs_source:
                        raise UserError(
                            f"{file.model} needs the source of {path}. {self._source_advice(path)}"
                        )
                    yield batch
                    too_long += sum([result.too_long for result in batch.results])
                    # What the engine left untranslated breaks no term.
                    has_mt = [bool(mt) or not file.fill for mt in batch.mt]
                    violated += violations.rows(
                        [*compress(batch.ids, has_mt)], [*compress(batch.results, has_mt)]
                    )
                    self.progress.advance(len(batch.mt))
        done = edit.tally
        self.counts[file.path] = {
            "language": editor.target_lang,
            "segments": done.segments,
            "filled": done.filled if file.fill and not is_plain(path) else None,
            "changed": done.changed,
            "left_alone": dict(done.left_alone + Counter({"too long for the model": too_long})),
            "why_unchanged": why_unchanged,
            "violations": violated,
        }

    def _source_advice(self, path: Path) -> str:
        if not is_plain(path):
            return "Name its column with --columns."
        return "Put NAME.src beside NAME.mt." if self.is_mirrored else "Give it with --src."

    def _note_edits(
        self, file: File, spool: IO[bytes], segment: str | int, _src: str | None, _mt: str, result: Result
    ) -> None:
        """They wait in `spool`, since the file may yet fail."""
        for each in result.edits if self.record else ():
            fields = {"segment": segment, **asdict(each), "confidence": round(each.confidence, 4)}
            if self.is_mirrored:
                fields = {"file": file.name.encode(errors="replace").decode(), **fields}
            spool.write(msgspec.json.encode(fields) + b"\n")

    def _write_edits(self, spool: IO[bytes]) -> None:
        """Before the output takes its name, so that a full disk leaves both files as they were."""
        if self.record:
            spool.seek(0)
            try:
                with writing(self.edits):
                    shutil.copyfileobj(spool, self.record)
                    (self.record.flush if self.is_mirrored else self.record.close)()
            except UserError as error:
                self.lost_edits = error
                raise
