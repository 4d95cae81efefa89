"""Applying a model to a file, for `postedit apply` and the task `PostEdit` alike."""

import tempfile
from collections import Counter
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from itertools import islice
from pathlib import Path
from typing import TYPE_CHECKING, Any

import msgspec
from msgspec.structs import asdict

from apecore.errors import UserError
from apecore.formats import is_plain, post_edit_file, unit
from apecore.formats.plain import PlainText
from apecore.formats.streams import codec, open_output, writing
from apecore.progress import Progress, tally
from apecore.settings import Runtime
from apecore.storage.files import STDOUT, check_output, is_stream
from apecore.storage.lines import read_lines, write_lines
from pipeline.model_directory import open_model
from pipeline.post_editor import PostEditor

if TYPE_CHECKING:
    from apecore.editing.editor import Result

LINES_PER_TRANSLATION = 20_000


class Request(msgspec.Struct, frozen=True):
    """All but where the results go."""

    model: str
    mt: str | None = None
    src: str | None = None
    mode: str = "best"
    min_confidence: float = 0.0
    protected_terms: str | None = None
    columns: str | None = None
    mt_command: str | None = None
    encoding: str | None = None
    all: bool = False

    @property
    def files(self) -> list[Path]:
        return [Path(name) for name in (self.mt, self.src, self.protected_terms) if name]

    def check(self, output: Path | None, edits: Path | None) -> None:
        if self.mt and self.mt_command:
            raise UserError("--mt-command makes the MT from --src, so leave out --mt.")
        if not self.mt and not (self.src and self.mt_command):
            raise UserError("Give the MT with --mt, or make it with --src and --mt-command.")
        if self.mt_command and not is_plain(Path(self.src or "")):
            raise UserError(f"--mt-command translates plain lines, which {self.src} is not.")
        if self.mt == self.src == "-":
            raise UserError("Only one of --mt and --src can be standard input.")
        if edits and (output or STDOUT).resolve() == edits.resolve() and (output or not is_stream(edits)):
            raise UserError(f"The output and --edits are both {edits}. Choose two names.")
        codec(self.encoding)
        model = Path(self.model)
        for path in filter(None, (output or STDOUT, edits)):
            check_output(
                path,
                [*self.files, *model.glob("*.json"), *model.glob("*.sqlite"), *model.glob("weights-*/**/*")],
            )


def apply_model(
    request: Request, runtime: Runtime, output: Path | None, edits: Path | None
) -> dict[str, Any]:
    """Write the post-edited file, or standard output, and return counts."""
    editor = PostEditor.load(
        request.model,
        mode=request.mode,
        min_confidence=request.min_confidence,
        protected_terms=_terms(request),
        **asdict(runtime),
    )
    too_long = 0

    def edit(mt: list[str], src: list[str] | None, ids: Any, limits: Any) -> list["Result"]:
        nonlocal too_long
        if src is None and editor.needs_source:
            advice = "Give it with --src." if is_plain(mt_path) else "Name its column with --columns."
            raise UserError(f"{request.model} needs the source of {mt_path}. {advice}")
        results = editor.edit(mt, src, ids=ids, limits=limits)
        too_long += sum([result.too_long for result in results])
        progress.advance(len(results))
        return results

    def write_edits(segment: str | int, _src: str | None, _mt: str, result: "Result") -> None:
        assert record
        for each in result.edits:
            fields = {"segment": segment, **asdict(each), "confidence": round(each.confidence, 4)}
            with writing(edits):
                record.write(msgspec.json.encode(fields) + b"\n")

    def close_edits() -> None:
        """Before the output takes its name, so that a full disk leaves both files as they were."""
        if record:
            with writing(edits):
                record.close()

    with ExitStack() as stack:
        mt_path, src_path = stack.enter_context(_sides(request))
        record = stack.enter_context(open_output(edits, streamed=False)) if edits else None
        progress = stack.enter_context(Progress("Post-editing", unit="segments"))
        done = post_edit_file(
            mt_path,
            output,
            edit,
            src=src_path,
            on_change=write_edits if record else None,
            before_commit=close_edits,
            source_lang=editor.source_lang,
            target_lang=editor.target_lang,
            columns=request.columns,
            encoding=request.encoding if request.mt else None,
            all_entries=request.all,
        )
    left_alone = done.left_alone + Counter({"too long for the model": too_long})
    return {
        "segments": done.segments,
        "changed": done.changed,
        "left_alone": dict(left_alone),
        "why_unchanged": editor.why_unchanged,
    }


def describe(counts: dict[str, Any]) -> str:
    text = f"Changed {counts['changed']:,} of {counts['segments']:,} segments."
    if counts["left_alone"]:
        text += f" Left alone: {tally(Counter(counts['left_alone']))}."
    if counts["why_unchanged"]:
        text += f" This model returns the MT unchanged. {counts['why_unchanged']}"
    return text


def _terms(request: Request) -> tuple[str, ...]:
    if not request.protected_terms:
        return ()
    from apecore.formats.terms import read_terms

    text = open_model(Path(request.model)).text
    return read_terms(request.protected_terms, text.source_lang, text.target_lang, request.encoding)


@contextmanager
def _sides(request: Request) -> Iterator[tuple[Path, Path | None]]:
    """The files of the MT and its source."""
    if request.mt:
        yield Path(request.mt), Path(request.src) if request.src else None
        return
    with tempfile.TemporaryDirectory() as folder:
        mt, src = Path(folder, "job.mt"), Path(folder, "job.src")
        given = PlainText(Path(request.src or ""), unit.Request(encoding=request.encoding))
        write_lines(src, read_lines(given))  # It may be a pipe, and is read twice.
        write_lines(mt, _translated(request.mt_command or "", read_lines(src)))
        yield mt, src


def _translated(command: str, lines: Iterator[str]) -> Iterator[str]:
    from apecore.data.mt_command import translate

    while batch := list(islice(lines, LINES_PER_TRANSLATION)):
        yield from translate(command, batch)
