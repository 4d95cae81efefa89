"""`postedit score` beside sacreBLEU: the same TER on every segment, and the speed of the whole command."""

import sys
import tempfile
from itertools import cycle, islice
from pathlib import Path

from sacrebleu.metrics.lib_ter import translation_edit_rate

from apecore.metrics.ter import edit_counts, ter_statistics
from apecore.storage.corpus import read_words
from apecore.storage.lines import read_lines, write_lines
from benchmarks.timing import DATA, POSTEDIT, measure

PAIRS = 300_000
SAMPLE = 6_000
SPLITS = ("train", "dev", "test")


def agreement() -> None:
    print("| Corpus | Segments | With another TER than sacreBLEU's |\n|---|---|---|")
    for folder in sorted(path.parent for path in DATA.glob("*/train.pe")):
        mt, pe = (
            [words for split in SPLITS for words in read_words(folder / f"{split}.{side}")]
            for side in ("mt", "pe")
        )
        theirs = [edits for edits, _ in map(translation_edit_rate, mt, pe)]
        print(f"| {folder.name} | {len(pe):,} | {(edit_counts(ter_statistics(mt, pe)) != theirs).sum()} |")


def speed(folder: Path) -> None:
    """The pairs are wmt-en-de-it's training set, repeated. sacreBLEU is timed on a sample of them."""
    for side in ("mt", "pe"):
        for count in (1, SAMPLE, PAIRS):
            lines = read_lines(DATA / "wmt-en-de-it" / f"train.{side}")
            write_lines(folder / f"{count}.{side}", islice(cycle(lines), count))

    def ours(count: int, metrics: list[str]) -> list[str | Path]:
        return [
            *POSTEDIT,
            "score",
            "--hyp",
            f"{count}.mt",
            "--pe",
            f"{count}.pe",
            "--metrics",
            ",".join(metrics),
        ]

    def theirs(count: int, metrics: list[str]) -> list[str | Path]:
        files = [f"{count}.pe", "--input", f"{count}.mt"]
        return [
            sys.executable,
            "-m",
            "sacrebleu",
            *files,
            "--ter-case-sensitive",
            "--force",
            "--metrics",
            *metrics,
        ]

    print("| Metrics | Pairs | CPU seconds | Peak MB | sacreBLEU's CPU seconds | Ratio |")
    print("|---|---|---|---|---|---|")
    for metrics in (["ter"], ["ter", "bleu", "chrf"]):
        measure(ours(1, metrics), folder)  # Compiles the kernels, if this is their first use.
        start_up, sample = (measure(theirs(count, metrics), folder).cpu_seconds for count in (1, SAMPLE))
        for count in (SAMPLE, PAIRS):
            cost, peer = (
                measure(ours(count, metrics), folder),
                start_up + (sample - start_up) * count / SAMPLE,
            )
            print(
                f"| {', '.join(metrics)} | {count:,} | {cost.cpu_seconds:.2f} | {cost.peak_megabytes:.0f} "
                f"| {peer:.1f}{' (extrapolated)' * (count > SAMPLE)} | {peer / cost.cpu_seconds:.1f} |"
            )


def main() -> None:
    with tempfile.TemporaryDirectory() as folder:
        speed(Path(folder))
    print()
    agreement()


if __name__ == "__main__":
    main()
