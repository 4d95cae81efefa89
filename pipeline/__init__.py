"""What users touch: the Luigi entry tasks, the command line and `PostEditor`."""

import sys
import traceback
from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from pipeline.post_editor import PostEditor

__all__ = ["PostEditor"]
TASKS = {
    "TrainChainedAPE": "luigi_tasks.train",
    "PostEdit": "luigi_tasks.apply",
    "SelectMonolingual": "luigi_tasks.synthetic",
    "BuildSyntheticCorpus": "luigi_tasks.synthetic",
}


def __getattr__(name: str) -> Any:
    # Imported on first use, which `postedit --help` never comes to.
    if module := (TASKS | {"PostEditor": "post_editor"}).get(name):
        return getattr(import_module(f"{__name__}.{module}"), name)
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")


def _importer() -> str:
    callers = (frame.f_globals.get("__name__", "") for frame, _ in traceback.walk_stack(sys._getframe()))
    return next((name for name in callers if name != __name__ and "importlib" not in name), "")


# Only Luigi's `--module pipeline` gets our defaults. Any other program keeps Luigi as it has it.
if _importer() == "luigi.cmdline_parser":
    from pipeline.luigi_tasks import setup

    setup.install()
