"""SIGKILL at many moments of a run with both stages: is the model that of an undisturbed run?"""

import os
import signal
import subprocess
import tempfile
import time
from pathlib import Path

from apecore.data.example import write_example
from apecore.storage.files import TEMPORARY, folder_digests
from benchmarks.corpora import Corpus
from benchmarks.timing import measure

KILLS = 10
OPTIONS = ["--recipe", "example", "--set", "gate=off,neural.epochs=2", "--threads", "1"]


def kill_after(command: list[str | Path], folder: Path, seconds: float) -> str | None:
    """The last log line of the run, or None if it ended first."""
    process = subprocess.Popen(
        command, cwd=folder, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE, text=True, process_group=0
    )
    time.sleep(seconds)
    if process.poll() is not None:
        return None
    os.killpg(process.pid, signal.SIGKILL)
    return (process.communicate()[1].splitlines() or ["start-up"])[-1]


def main() -> None:
    with tempfile.TemporaryDirectory() as name:
        data, calm = Path(name, "data"), Path(name, "calm")
        write_example(data)
        calm.mkdir()
        command = Corpus(data, "en", "de").training(*OPTIONS)
        measure(command, Path(name))  # Compiles the kernels, which later runs do not wait for.
        seconds = measure(command, calm).wall_seconds
        print("| Killed after | During | Same model after a rerun | Litter |\n|--:|---|---|--:|")
        for moment in range(1, KILLS + 1):
            folder, share = Path(name, str(moment)), moment / (KILLS + 1)
            folder.mkdir()
            last = kill_after(command, folder, seconds * share)
            measure(command, folder)
            same = folder_digests(folder / "model") == folder_digests(calm / "model")
            litter = [*folder.glob("work/*/*.*"), *folder.rglob(f"{TEMPORARY}*")]
            during = last.partition(":")[0] if last else "(it had ended)"
            print(f"| {share:.0%} | {during} | {'yes' if same else 'NO'} | {len(litter)} |", flush=True)


if __name__ == "__main__":
    main()
