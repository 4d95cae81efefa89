"""A kind of corrector: all that training, the model directory and the commands know of one."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

from apecore.editing.corrector import Corrector
from apecore.settings import Runtime, Settings

MODES = BEST, FAST = ("best", "fast")


class Fix(NamedTuple):
    """
    old, new: As `postedit rules --veto` takes them, with `*` for the rest of a word.
    made, kept, other: Its record: how often translators made it, left `old` alone, or wrote something else.
    in_use: Whether the corrector makes it today, on its first example.
    examples: Texts before and after.
    """

    old: str
    new: str
    made: int
    kept: int
    other: int
    in_use: bool
    examples: list[tuple[str, str]]


@dataclass(frozen=True)
class Kind:
    """
    name: In `--stages`, as the section of a recipe, and on each of its edits.
    load: `load(folder, runtime, mode)` opens what was trained.
    settings: Its section of a recipe. Every field has a default.
    modes: The modes that it tells apart. In any other, it is loaded as `best`.
    stage: `stage(job)` is the `Stage` whose `model/` is that folder. Without one, it holds `settings.json`.
    jackknife: `jackknife(job)` is the `Output` of its words for each training segment, from a model that
        has not seen that segment. With it, later kinds may be chained after this one.
    settle: `settle(job)` is its section of the recipe with every choice made, such as what to download.
        It runs once, before any work, and the model records the result.
    check: `check(job)` raises `UserError`, before any work, for what would fail later.
    learns_synthetic: Whether its stage reads `--monolingual` and `--synthetic`.
    uses_cores, uses_gpu: What its corrector claims from the scheduler.
    libraries: The distributions whose versions shape its edits.
    programs: `programs(runtime)` lists other files that do, such as an outside command's.
    figures: Which of the report's `curves` and `attention` its stage writes, as `NAME.json`.
    fixes: `fixes(corrector, limit)` lists the `Fix`es that it makes most, for `postedit rules`.
    weighs_risk: Whether it chooses a segment's edits together, for their expected TER, so that withholding
        some may spoil the others.
    gated: False for the memory, which answers to its own record. It is not calibrated, and follows whatever
        the gate ships. Its stage also writes `check.json` and `test.json`, the texts that users would get.
    """

    name: str
    load: Callable[[Path, Runtime, str], Corrector]
    settings: type[Settings] = Settings
    modes: tuple[str, ...] = (BEST,)
    stage: Callable[[Any], Any] | None = None
    jackknife: Callable[[Any], Any] | None = None
    check: Callable[[Any], None] = lambda job: None
    learns_synthetic: bool = False
    uses_cores: bool = False
    uses_gpu: bool = False
    libraries: tuple[str, ...] = ()
    programs: Callable[[Runtime], list[Path]] = lambda runtime: []
    figures: tuple[str, ...] = ()
    fixes: Callable[[Any, int], list[Fix]] | None = None
    gated: bool = True
    settle: Callable[[Any], Settings] | None = None
    weighs_risk: bool = False

    @property
    def is_slow(self) -> bool:
        """Too slow to run while the memory learns, which takes seconds and needs no PyTorch."""
        return "torch" in self.libraries
