"""The model directory: self-contained, checked when it is opened, and replaced whole or not at all.

The weights lie in a folder named by their content, and `model.json`, written last, names that folder. So an
earlier model works until the moment that it is replaced, and the directory itself can be a mounted volume.
"""

import os
import shutil
from collections.abc import Callable
from contextlib import ExitStack, suppress
from pathlib import Path
from typing import Any, NamedTuple

import msgspec

from apecore.editing.loading import TextSettings
from apecore.errors import UserError
from apecore.storage import files
from apecore.storage.files import TEMPORARY
from apecore.storage.locks import locked, remove_if_free
from pipeline import format_1

FORMAT = "chained-ape model"
FORMAT_VERSION = 2
CHECKSUM = "checksum"
MODEL = "model.json"
STORE = "memory.sqlite"  # What was taught. It lies beside the weights, and so outlives them.
RULES = "rules.json"  # The user's own, likewise.
OVERVIEW = "overview.json"
WEIGHTS = "weights-" + "[0-9a-f]" * 16


class SavedStep(msgspec.Struct):
    stage: str
    mode: str

    @property
    def calibration(self) -> str:
        return f"calibration-{self.stage}-{self.mode}.json"


class Mode(msgspec.Struct, rename={"steps": "links"}):
    steps: list[SavedStep]  # With none, the MT comes back unchanged.
    reason: str  # What the gate found.


class Model(msgspec.Struct, kw_only=True):
    format: str = FORMAT
    format_version: int = FORMAT_VERSION
    text: TextSettings
    modes: dict[str, Mode]
    trained_with: dict[str, Any]  # For the record.
    checksums: dict[str, str]  # Of each file in the folder of weights.

    @property
    def weights(self) -> str:
        return f"weights-{files.value_digest(self.checksums)[:16]}"


class Contents(NamedTuple):
    """A model, and the cached file behind each of its own."""

    model: Model
    weights: dict[str, Path]
    reports: dict[str, Path]

    @property
    def files(self) -> dict[str, Path]:
        return {f"{self.model.weights}/{name}": path for name, path in self.weights.items()} | self.reports


def model_bytes(model: Model) -> bytes:
    """`model.json`, always in the current format. Its checksum is of the values, not of their layout."""
    fields = msgspec.json.decode(msgspec.json.encode(model)) | {"format_version": FORMAT_VERSION}
    return files.json_bytes(fields | {CHECKSUM: files.value_digest(fields)})


def open_model(directory: Path) -> Model:
    return load_model(directory, lambda model: model)


def load_model[Loaded](directory: Path, load: Callable[[Model], Loaded]) -> Loaded:
    """What `load` makes of the checked model. It must read now all that it will need of the weights.

    If the model is replaced meanwhile, this starts again. Readers need no lock, and no right to write.
    """
    path = directory / MODEL
    while True:
        if not path.is_file():
            raise UserError(f"{directory} is not a model: there is no {path}.")
        with path.open("rb") as held:  # While it is open, no later file can have its inode.
            try:
                model = _read(path)
                _check_weights(model, directory)
                try:
                    return load(model)
                finally:
                    _check_weights(model, directory)  # Only a file that has been touched is hashed again.
            except UserError, OSError:
                if os.path.samestat(os.fstat(held.fileno()), path.stat()):
                    raise


def _read(path: Path) -> Model:
    fields = files.read_json(path, dict[str, Any])
    if fields.get("format") != FORMAT:
        raise UserError(f"{path} is damaged, or does not describe a chained-ape model.")
    if (version := fields.get("format_version")) not in range(1, FORMAT_VERSION + 1):
        raise UserError(
            f"{path} has format version {version}, but this release reads versions up to "
            f"{FORMAT_VERSION}. Install the release that wrote it, or train again."
        )
    try:
        model = msgspec.convert(fields, Model)
    except msgspec.ValidationError as error:
        raise UserError(f"{path} is damaged: {error}") from error
    if not (
        format_1.is_consistent(fields, model)
        if version == 1
        else fields.pop(CHECKSUM, None) == files.value_digest(fields)
    ):
        raise UserError(f"The model is damaged: {path} has been edited. Copy it again, or train again.")
    return model


def _check_weights(model: Model, directory: Path) -> None:
    for name, checksum in model.checksums.items():
        file = directory / model.weights / name
        if not file.is_file() or files.file_digest(file) != checksum:
            fault = "has changed" if file.is_file() else "is missing"
            raise UserError(f"The model is damaged: {file} {fault}. Copy it again, or train again.")


def holds_model(directory: Path) -> bool:
    """Even a damaged one."""
    with suppress(OSError, UserError):
        return files.read_json(directory / MODEL, dict[str, Any]).get("format") == FORMAT
    return any(directory.glob(WEIGHTS))


def own_files(directory: Path) -> list[Path]:
    """The model's files and folders, without any that the user keeps beside them."""
    named = [directory / name for name in (MODEL, STORE, RULES, OVERVIEW, "scores.json", "report.html")]
    return [*named, *directory.glob(WEIGHTS), *directory.glob(f"{WEIGHTS}/**/*")]


def check_replaceable(directory: Path) -> None:
    names = [path.name for path in directory.iterdir()] if directory.is_dir() else []
    others = [name for name in names if not name.startswith((TEMPORARY, "lost+found"))]
    if others and not holds_model(directory):
        raise UserError(
            f"The output {directory} holds files that are not a model, such as {min(others)}. "
            "Name a new or empty folder."
        )


def tidy(directory: Path) -> None:
    """Remove the files of a run that was killed while it wrote the model."""
    directory = directory.resolve()
    for path in [directory.with_name(f"{TEMPORARY}{directory.name}.lock"), *directory.glob(f"{TEMPORARY}*")]:
        remove_if_free(path)


def is_published(contents: Contents, directory: Path) -> bool:
    return (
        (directory / MODEL).is_file()
        and (directory / MODEL).read_bytes() == model_bytes(contents.model)
        and all(files.same_content(path, directory / name) for name, path in contents.files.items())
        and len(list(directory.glob(WEIGHTS))) == 1
    )


def publish(contents: Contents, directory: Path) -> None:
    try:
        if not directory.exists():
            _create(contents, directory.resolve())
        with locked(directory / f"{TEMPORARY}lock", str(directory)):
            if not is_published(contents, directory):
                _write(contents, directory)
    except OSError as error:
        raise UserError(f"Cannot write the model to {directory}: {error.strerror}.") from error


def _create(contents: Contents, directory: Path) -> None:
    directory.parent.mkdir(parents=True, exist_ok=True)
    partial = directory.with_name(TEMPORARY + directory.name)
    with locked(Path(f"{partial}.lock"), str(directory)):
        try:
            if not directory.exists():
                shutil.rmtree(partial, ignore_errors=True)
                _write(contents, partial)
                partial.rename(directory)
        finally:
            shutil.rmtree(partial, ignore_errors=True)


def _write(contents: Contents, directory: Path) -> None:
    model = contents.model
    earlier, weights = set(directory.glob(WEIGHTS)), directory / model.weights
    weights.mkdir(parents=True, exist_ok=True)
    try:
        # Every file is written before any takes its name; the first to be opened is the last to be renamed.
        with ExitStack() as stack:
            written = [stack.enter_context(files.atomic_path(directory / MODEL))]
            written[0].write_bytes(model_bytes(model))
            for name, path in contents.files.items():
                (directory / name).parent.mkdir(parents=True, exist_ok=True)
                written.append(
                    shutil.copyfile(path, stack.enter_context(files.atomic_path(directory / name)))
                )
            for path in written:
                with path.open("rb") as file:
                    os.fsync(file.fileno())
    except OSError:
        if weights not in earlier:
            shutil.rmtree(weights, ignore_errors=True)
        raise
    for folder in earlier - {weights}:
        shutil.rmtree(folder)
