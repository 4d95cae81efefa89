"""What the memory saves on real streams, how well it keeps what it is taught, and its cost at a million.

`python -m benchmarks.memory streams` runs one part: streams, postgres or scale.
"""

import json
import sys
from itertools import groupby
from pathlib import Path
from statistics import mean

from apecore.evaluation.replay import replay
from apecore.memory.memory import Memory
from apecore.memory.odds import Network
from apecore.memory.store import PostEdit
from benchmarks.fit_memory import STREAMS, fit, languages
from benchmarks.timing import DATA
from pipeline.teaching import editor_of, new_text

TUNED_ON = ("es-AR", "hu", "cy", "zh-TW")


def records(path: Path) -> list[dict[str, str]]:
    return [json.loads(line) for line in path.read_bytes().splitlines()]


def removed(stream: Path, network: Network, by_job: bool) -> float:
    jobs = [
        [PostEdit(row["src"], row["mt"], row["pe"]) for row in job]
        for _, job in groupby(records(stream), lambda row: row["job"])
    ]
    memory = Memory(network=network)
    editor = editor_of(memory, new_text(*languages(stream), False))
    return replay(jobs if by_job else [[each] for job in jobs for each in job], editor, memory).removed


def streams() -> None:
    """Each stream gets weights that were fitted without it."""
    print("| Stream | Settings chosen on it | After each segment | After each job |\n|---|---|--:|--:|")
    figures = []
    for stream in sorted((DATA / "streams").glob("*.jsonl")):
        network = fit(other for other in STREAMS if other != stream)
        figures.append([removed(stream, network, by_job) for by_job in (False, True)])
        tuned = "yes" if languages(stream)[1] in TUNED_ON else "no"
        print(f"| {stream.stem} | {tuned} | {figures[-1][0]:.1f}% | {figures[-1][1]:.1f}% |", flush=True)
    print("| Mean | | {:.1f}% | {:.1f}% |\n".format(*map(mean, zip(*figures, strict=True))))


if __name__ == "__main__":
    for part in sys.argv[1:] or ("streams", "postgres", "scale"):
        globals()[part]()
