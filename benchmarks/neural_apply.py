"""The whole `postedit apply` command with the models that `benchmarks.quality` trained, in both modes."""

import sys
import tempfile
from pathlib import Path

from apecore.storage.lines import read_lines, write_lines
from benchmarks.quality import FOLDER
from benchmarks.timing import DATA, LUIGI, POSTEDIT, Cost, measure

CORPUS = DATA / "wmt-en-de-it"
EDIT = """
import sys
from pipeline import PostEditor
PostEditor.load(sys.argv[1]).edit(*(open(f"new.{side}").read().splitlines() for side in ("mt", "src")))
"""


def main(recipes: list[str]) -> None:
    print("| Recipe | Interface | Segments | Seconds | CPU seconds | Segments a second | Peak MB |")
    print("|---|---|" + "--:|" * 5)
    for recipe in recipes:
        model = FOLDER / "it" / recipe
        files = ["--mt", "new.mt", "--src", "new.src", "--output", "new.ape"]
        commands: dict[str, list[str | Path]] = {
            "`postedit apply`": [*POSTEDIT, "apply", model, *files],
            "`postedit apply --mode fast`": [*POSTEDIT, "apply", model, *files, "--mode", "fast"],
            "`PostEdit`": [*LUIGI, "PostEdit", "--model", model, *files],
            "`PostEditor.edit`": [sys.executable, "-c", EDIT, model],
        }
        for interface, command in commands.items():
            for size in (200, 2000) if "postedit" in interface else (2000,):
                cost = _cost(command, size)
                cells = f"{cost.wall_seconds:.1f} | {cost.cpu_seconds:.1f} | {size / cost.wall_seconds:.0f}"
                print(
                    f"| {recipe} | {interface} | {size:,} | {cells} | {cost.peak_megabytes:.0f} |", flush=True
                )


def _cost(command: list[str | Path], size: int) -> Cost:
    with tempfile.TemporaryDirectory() as folder:
        for side in ("mt", "src"):
            lines = [line for split in ("test", "dev") for line in read_lines(CORPUS / f"{split}.{side}")]
            write_lines(Path(folder, f"new.{side}"), lines[:size])
        return measure(command, Path(folder))


if __name__ == "__main__":
    main(sys.argv[1:] or ["default"])
