"""What the pipeline itself costs: start-up, compiling, a run with nothing to do, and ever longer files."""

import sys
import tempfile
from collections.abc import Callable
from itertools import cycle, islice
from pathlib import Path

from apecore.storage.lines import read_lines, write_lines
from benchmarks.timing import DATA, LUIGI, POSTEDIT, Cost, measure

CORPUS = DATA / "wmt-en-de-it"
RAW = DATA / "apertium-en-es"
REPEATS = 5
SIZES = (100_000, 1_000_000)
EDIT = "from pipeline import PostEditor; PostEditor.load('model').edit(open('new.mt').read().splitlines())"
PREPARE = """
import luigi
from tasks.data.preparing import Tokenise
from tasks.job import Job
assert luigi.build([Tokenise(Job("work", "big", "es", "en"))], local_scheduler=True, log_level="ERROR")
"""


def training_command(corpus: Path) -> list[str | Path]:
    splits = [word for split in ("train", "dev", "test") for word in (f"--{split}", corpus / split)]
    return [*LUIGI, "TrainChainedAPE", *splits, "--source-lang", "en", "--target-lang", "de"]


def write_distinct(path: Path, segments: list[str], size: int) -> None:
    """A number makes every line distinct, so that a cache of lines or of words would show as growth."""
    lines = enumerate(islice(cycle(segments), size))
    write_lines(path, (text.replace(" ", f" {number} ", 1) for number, text in lines))


def row(name: str, cost: Cost) -> None:
    print(f"| {name} | {cost.cpu_seconds:.2f} | {cost.peak_megabytes:.0f} |", flush=True)


def median(command: list[str | Path], folder: Path, run: Callable[..., Cost] = measure) -> Cost:
    return sorted(run(command, folder) for _ in range(REPEATS))[REPEATS // 2]


def first_run(command: list[str | Path], folder: Path) -> Cost:
    """As after an install, with no compiled kernel."""
    with tempfile.TemporaryDirectory() as cache:
        return measure(["env", f"NUMBA_CACHE_DIR={cache}", *command], folder)


def main() -> None:
    train = [*training_command(CORPUS), "--tokenized", "--stages", "phrase", "--set", "gate=off"]
    apply: list[str | Path] = [*POSTEDIT, "apply", "model", "--mt", "new.mt", "--output", "new.ape"]
    segments = [*read_lines(CORPUS / "dev.mt"), *read_lines(CORPUS / "test.mt")]
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        measure(train, folder)
        print("| Command | CPU seconds | Peak MB |\n|---|--:|--:|")
        row("`postedit --help`", median([*POSTEDIT, "--help"], folder))
        row("`TrainChainedAPE` with nothing to do", median(train, folder))
        write_lines(folder / "new.mt", segments[:1])
        row("`postedit apply`, one line", median(apply, folder))
        row("The same, first run after an install", median(apply, folder, first_run))
        for size in reversed(SIZES):
            write_distinct(folder / "new.mt", segments, size)
            row(f"`postedit apply`, {size:,} lines", measure(apply, folder))
        luigi = [*LUIGI, "PostEdit", "--model", "model", "--mt", "new.mt", "--output", "luigi.ape"]
        row(f"`PostEdit`, {SIZES[0]:,} lines", measure([*luigi], folder))
        row(f"`PostEditor.edit`, {SIZES[0]:,} lines", measure([sys.executable, "-c", EDIT], folder))
        for size in SIZES:
            for side in ("src", "mt", "pe"):
                write_distinct(folder / f"big.{side}", list(read_lines(RAW / f"train.{side}")), size)
            row(
                f"Read, filter and tokenise {size:,} raw triples",
                measure([sys.executable, "-c", PREPARE], folder),
            )


if __name__ == "__main__":
    main()
