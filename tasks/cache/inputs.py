"""What a stage can be given, and what each input adds to its key.

An input is an `Output`, a `Given`, a `Path` of the user's, which counts by its content, a plain value, or a
list or dict of these.
"""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

from apecore.storage.files import file_digest, value_digest
from apecore.version import installed_version

if TYPE_CHECKING:
    from tasks.cache.stage import Stage


@dataclass(frozen=True)
class Output[Value]:
    """A file, a folder or the files `name.*` of an upstream stage, as `reader` reads that path."""

    stage: Stage
    name: str
    reader: Callable[[Path], Value]

    def digests(self) -> dict[str, str]:
        outputs, starts = self.stage.manifest.outputs, (f"{self.name}/", f"{self.name}.")
        return {
            name.removeprefix(self.name): digest
            for name, digest in outputs.items()
            if self.name in ("", name) or name.startswith(starts)
        }

    def read(self) -> Value:
        return self.reader(self.stage.directory / self.name)


@dataclass(frozen=True)
class Given:
    """`build` gets `value`, and the key gets the input `key`. With none, it must not shape the output."""

    value: Any
    key: Any = None


def versions(libraries: Iterable[str]) -> dict[str, str | None]:
    return {name: installed_version(name) for name in libraries}


def leaves(inputs: Any) -> Iterator[Any]:
    if isinstance(inputs, Given):
        yield from leaves(inputs.key)
    elif isinstance(inputs, list | dict):
        for each in inputs.values() if isinstance(inputs, dict) else inputs:
            yield from leaves(each)
    else:
        yield inputs


def keyed(inputs: Any) -> Any:
    match inputs:
        case Output():
            return value_digest(inputs.digests())
        case Given():
            return keyed(inputs.key)
        case Path():
            return file_digest(inputs)
    return _each(keyed, inputs)


def opened(inputs: Any) -> Any:
    match inputs:
        case Output():
            return inputs.read()
        case Given():
            return inputs.value
    return _each(opened, inputs)


def _each(function: Callable[[Any], Any], inputs: Any) -> Any:
    if isinstance(inputs, dict):
        return {name: function(value) for name, value in inputs.items()}
    return list(map(function, inputs)) if isinstance(inputs, list) else inputs
