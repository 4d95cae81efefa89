"""The kinds of corrector: ours, and those that other packages add through an entry point."""

from collections.abc import Callable
from functools import cache
from importlib.util import find_spec
from pathlib import Path
from pkgutil import resolve_name
from typing import Any

from apecore.editing.kinds import MODES, Kind
from apecore.errors import UserError
from apecore.storage.files import file_digest
from moses_wrappers.settings import PhraseSettings
from neural.settings import NEURAL_LIBRARIES, NeuralSettings

ENTRY_POINTS = "chained_ape.correctors"


def _lazy(reference: str) -> Callable[..., Any]:
    """Imported when it is called, so that applying needs no Luigi, and a phrase model no PyTorch."""
    return lambda *arguments: resolve_name(reference)(*arguments)


MEMORY = Kind(
    "memory",
    _lazy("apecore.memory.memory:load"),
    stage=_lazy("tasks.memory.seed:Seed"),
    fixes=_lazy("apecore.memory.fixes:list_fixes"),
    gated=False,
)
PHRASE = Kind(
    "phrase",
    _lazy("moses_wrappers.corrector:load"),
    PhraseSettings,
    stage=_lazy("tasks.phrase.system:PhraseSystem"),
    jackknife=_lazy("tasks.phrase.system:jackknifed_output"),
    check=_lazy("tasks.phrase.system:check"),
    programs=_lazy("tasks.phrase.training:moses_programs"),
    fixes=_lazy("moses_wrappers.fixes:list_fixes"),
)
NEURAL = Kind(
    "neural",
    _lazy("neural.corrector:load"),
    NeuralSettings,
    MODES,
    stage=_lazy("tasks.neural.system:NeuralSystem"),
    settle=_lazy("tasks.neural.system:settle"),
    check=_lazy("tasks.neural.system:check"),
    learns_synthetic=True,
    uses_cores=True,
    uses_gpu=True,
    libraries=NEURAL_LIBRARIES,
    figures=("curves", "attention"),
    weighs_risk=True,
)
# In the order in which they may be chained. Other packages' kinds come after them.
BUILT_IN = {"memory": f"{__name__}:MEMORY", "phrase": f"{__name__}:PHRASE", "neural": f"{__name__}:NEURAL"}


@cache
def locate(name: str) -> tuple[str, str]:
    """The `module:name` of a kind, and the version of another package's."""
    if name in BUILT_IN:
        return BUILT_IN[name], ""
    from importlib.metadata import entry_points

    offered = entry_points(group=ENTRY_POINTS)
    if name not in offered.names:
        known = ", ".join([*BUILT_IN, *sorted(offered.names)])
        raise UserError(f"No installed package offers the stage '{name}'. The stages are: {known}.")
    entry = offered[name]
    try:
        kind, module = entry.load(), find_spec(entry.module)
    except (ImportError, AttributeError) as error:
        raise UserError(f"Cannot load the stage '{name}' from {entry.value}: {error}") from error
    if not (isinstance(kind, Kind) and kind.name == name and entry.dist and module and module.origin):
        raise UserError(f"The entry point {entry.value} must be a Kind whose name is '{name}'.")
    return entry.value, f"{entry.dist.version} ({file_digest(Path(module.origin))[:8]})"


def find_kind(name: str) -> Kind:
    return resolve_name(locate(name)[0])
