"""What `apply` will read and write, settled before any work so that no output can destroy an input."""

import os
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING

import msgspec

from apecore.errors import UserError, explain
from apecore.formats.listing import Listing, absolute, beside, list_files, names_several, split_list
from apecore.formats.suffixes import is_plain, suffix, uncompressed
from apecore.storage.files import STDOUT, check_output, is_stream
from pipeline.model_directory import MODEL
from pipeline.model_folder import ModelFolder
from pipeline.routing import Router

if TYPE_CHECKING:
    from pipeline.applying import Request

# Marks an output folder that lies among the inputs, so that the next run does not take it for some.
MARKER = ".postedit-output"


class File(msgspec.Struct):
    """`path` holds the MT or, with `fill`, what the engine is to translate."""

    path: str
    # Where it goes below an output folder.
    name: str = ""
    src: str | None = None
    model: str = ""
    fill: bool = False
    error: str | None = None


class Plan(msgspec.Struct):
    files: list[File]
    # Whether the output is a folder.
    is_mirrored: bool = False
    needs_marker: bool = False

    @property
    def models(self) -> list[Path]:
        return list(map(Path, dict.fromkeys(file.model for file in self.files if not file.error)))

    @property
    def sources(self) -> list[Path]:
        """The files whose text the outputs can hold."""
        own = [Path(name) for file in self.files if not file.error for name in (file.path, file.src) if name]
        return [*own, *(model / MODEL for model in self.models)]

    def outputs(self, output: Path) -> list[Path]:
        return [output / file.name for file in self.files if not file.error]

    def prepare(self, output: Path) -> None:
        (output if self.is_mirrored else output.parent).mkdir(parents=True, exist_ok=True)
        if self.needs_marker:
            (output / MARKER).touch()


def make_plan(
    request: Request, output: Path | None, edits: Path | None, ignored: Sequence[Path] = ()
) -> Plan:
    request.check()
    if edits and (output or STDOUT).resolve() == edits.resolve() and (output or not is_stream(edits)):
        raise UserError(f"The output and --edits are both {edits}. Choose two names.")
    models = ModelFolder(request.model)
    patterns = ("*.json", "*.sqlite", "weights-*/**/*")
    kept = [
        *request.files,
        *(path for model in models.pairs for each in patterns for path in model.glob(each)),
    ]
    given = request.mt or (request.src or "",)
    if not names_several(given):
        file = _one_file(request, models, Path(next(iter(split_list(given)), "")))
        for path in filter(None, (output or STDOUT, edits)):
            check_output(path, [*kept, *map(Path, filter(None, (file.path, file.src)))])
        return Plan([file])
    if not output:
        raise UserError("A folder, glob or list needs --output, a folder for the results.")
    if request.mt and request.src:
        raise UserError(
            "Among several files, each NAME.mt has NAME.src beside it as its source. Leave out --src."
        )
    check_output(output, [], folder=True)
    sides = ("src", "mt") if not request.mt else ("mt", "src") if request.mt_command else ("mt",)
    listing = list_files(given, sides, [*models.pairs, *request.files, *filter(None, [edits]), *ignored])
    is_inside = _leave_out(output, listing)
    listing.log_skipped()
    if not listing.files:
        cause = " ".join(listing.failures.values())
        raise UserError(
            cause or f"{', '.join(given)} has no file to post-edit: no table, XLIFF, PO, TMX or .mt."
        )
    router = Router(models, listing.root, listing.files.values(), request.encoding)
    files = [_listed_file(request, router, name, path) for name, path in listing.files.items()]
    kept += [*listing.skipped, *(Path(name) for file in files for name in (file.path, file.src) if name)]
    if edits:
        check_output(edits, kept)
    _refuse_clashes(files, output, kept, edits)
    files += [File(name, name, error=cause) for name, cause in listing.failures.items()]
    # Such as '*.csv', a pattern for the files of one folder cannot reach into another.
    is_flat = all(Path(item).suffix and absolute(item).parent == listing.root for item in split_list(given))
    return Plan(files, is_mirrored=True, needs_marker=is_inside and not is_flat)


def _one_file(request: Request, models: ModelFolder, path: Path) -> File:
    if request.mt and request.mt_command and is_plain(path):
        raise UserError("--mt-command makes the MT from --src, so leave out --mt.")
    model, src = models.path, request.src if request.mt else None
    if not models.is_one_model:
        model = Router(models, absolute(path).parent, [path], request.encoding).model_for(path)
        src = src or (_source_of(path) if request.mt else None)
    return File(str(path), src=src, model=str(model), fill=bool(request.mt_command))


def _listed_file(request: Request, router: Router, name: Path, path: Path) -> File:
    file = File(str(path), str(name))
    try:
        if not path.is_file() or not os.access(path, os.R_OK):
            raise UserError(f"Cannot read {path}: it is not a regular file that you may open.")
        is_source = suffix(path) == ".src" or (not request.mt and suffix(path) != ".mt")
        file.fill = bool(request.mt_command) and (is_source or not is_plain(path))
        if suffix(path) == ".src":
            if not file.fill:
                raise UserError(f"{path} is a source. Name its MT, or make that with --mt-command.")
            file.name = str(uncompressed(name).with_suffix(".mt")) + name.suffix * (
                name != uncompressed(name)
            )
        file.src, file.model = _source_of(path), str(router.model_for(path))
    except (UserError, OSError) as error:
        file.error = explain(error) or str(error)
    return file


def _source_of(path: Path) -> str | None:
    return str(src) if suffix(path) == ".mt" and (src := beside(path, "src")) else None


def _leave_out(output: Path, listing: Listing) -> bool:
    """Drop earlier results from the listing, and say whether the output lies among the inputs."""
    real, root = output.resolve(), listing.root.resolve()
    if real == root:
        raise UserError(f"The output {output} is also the folder of the inputs. Choose another name.")
    if not real.is_relative_to(root):
        return False
    inner = [name for name in listing.files if (root / name).is_relative_to(real)]
    if inner and not (output / MARKER).exists():
        raise UserError(
            f"The output {output} holds inputs, such as {listing.files[inner[0]]}. Choose another folder."
        )
    for name in inner:
        del listing.files[name]
    listing.skipped = [path for path in listing.skipped if not path.resolve().is_relative_to(real)]
    return True


def _refuse_clashes(files: list[File], output: Path, inputs: Iterable[Path], edits: Path | None) -> None:
    """Links, or a file system that ignores case, can make two names one file."""
    taken = {_identity(path): f"the input {path}" for path in inputs}
    taken |= {_identity(edits): "--edits"} if edits else {}
    for file in files:
        if not file.error:
            target = output / file.name
            if other := taken.get(identity := _identity(target)):
                file.error = f"The output of {file.path}, {target}, is also {other}."
            else:
                taken[identity] = f"that of {file.path}"


def _identity(path: Path) -> object:
    try:
        status = path.stat()
    except OSError:
        return os.path.realpath(path)
    return status.st_dev, status.st_ino
