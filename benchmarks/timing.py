"""Running a whole command, measuring what it cost, and printing that."""

import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import NamedTuple

DATA = Path(os.environ.get("APE_DATA", Path(__file__).resolve().parents[2] / "shared" / "data"))
POSTEDIT = [str(Path(sys.executable).with_name("postedit"))]
LUIGI = [str(Path(sys.executable).with_name("luigi")), "--module", "pipeline"]


class Cost(NamedTuple):
    cpu_seconds: float
    wall_seconds: float
    peak_megabytes: float
    output: str


def measure(command: list[str | Path], cwd: Path | None = None, stdin: Path | None = None) -> Cost:
    """Run `command`, which must succeed. CPU time includes its children."""
    with tempfile.NamedTemporaryFile("r") as usage, Path(stdin or os.devnull).open("rb") as source:
        # GNU time, because a child forked from this process would inherit its peak memory.
        timed = ["time", "--format=%U %S %M", f"--output={usage.name}", *command]
        started = time.monotonic()
        output = subprocess.run(timed, cwd=cwd, stdin=source, stdout=subprocess.PIPE, check=True).stdout
        wall_seconds = time.monotonic() - started
        user, system, kilobytes = map(float, usage.read().split())
    return Cost(user + system, wall_seconds, kilobytes / 1024, output.decode())


def row(*cells: object) -> None:
    print("|", " | ".join(map(str, cells)), "|", flush=True)


def header(*cells: str) -> None:
    """Start a Markdown table."""
    print()
    row(*cells)
    print("|---" * len(cells) + "|")
