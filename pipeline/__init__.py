"""What users touch: the Luigi entry tasks, the command line and `PostEditor`."""

import sys
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from pipeline.post_editor import PostEditor

__all__ = ["PostEditor"]


def __getattr__(name: str) -> Any:
    # Imported on first use, which `postedit --help` never comes to.
    if name == "PostEditor":
        from pipeline.post_editor import PostEditor

        return PostEditor
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")


# Only `luigi --module pipeline` gets our tasks and defaults. Any other program keeps Luigi as it has it.
if "luigi" in sys.modules and " --module pipeline " in f"{' '.join(sys.argv)} ".replace("=", " "):
    from pipeline.luigi_tasks import setup as luigi_setup

    luigi_setup.install()
