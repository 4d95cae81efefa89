"""What the pipeline itself costs: start-up, a run with nothing to do, and applying to ever longer files."""

import tempfile
from itertools import cycle, islice
from pathlib import Path

from apecore.lines import read_lines, write_lines
from benchmarks.timing import DATA, LUIGI, POSTEDIT, Cost, measure

CORPUS = DATA / "wmt-en-de-it"
REPEATS = 5


def training_command(corpus: Path) -> list[str | Path]:
    splits = [word for split in ("train", "dev", "test") for word in (f"--{split}", corpus / split)]
    return [*LUIGI, "TrainChainedAPE", *splits, "--source-lang", "en", "--target-lang", "de"]


def row(name: str, cost: Cost) -> None:
    print(f"| {name} | {cost.cpu_seconds:.2f} | {cost.peak_megabytes:.0f} |", flush=True)


def median(command: list[str | Path], folder: Path) -> Cost:
    return sorted(measure(command, folder) for _ in range(REPEATS))[REPEATS // 2]


def main() -> None:
    train = [*training_command(CORPUS), "--tokenized", "--stages", "phrase", "--set", "gate=off"]
    apply: list[str | Path] = [*POSTEDIT, "apply", "model", "--mt", "new.mt", "--output", "new.ape"]
    segments = list(read_lines(CORPUS / "train.mt"))
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        measure(train, folder)
        print("| Command | CPU seconds | Peak MB |\n|---|--:|--:|")
        row("`postedit --help`", median([*POSTEDIT, "--help"], folder))
        row("`TrainChainedAPE` with nothing to do", median(train, folder))
        write_lines(folder / "new.mt", segments[:1])
        row("`postedit apply`, one line", median(apply, folder))
        for size in (100_000, 1_000_000):
            # The number makes every line distinct, so a cache of lines or of words would show as growth.
            write_lines(
                folder / "new.mt", (f"{text} {n}" for n, text in enumerate(islice(cycle(segments), size)))
            )
            row(f"`postedit apply`, {size:,} lines", measure(apply, folder))
        luigi = [*LUIGI, "PostEdit", "--model", "model", "--mt", "new.mt", "--output", "new.ape"]
        row("`PostEdit`, 1,000,000 lines", measure([*luigi], folder))


if __name__ == "__main__":
    main()
