"""The whole phrase training command on ever more triples."""

import tempfile
from pathlib import Path

from apecore.storage.lines import write_lines
from benchmarks.phrase import CORPUS, train
from benchmarks.phrase_data import recombined
from benchmarks.timing import DATA
from tasks.cache.manifest import Manifest

SOURCES = [
    DATA / name / "train" for name in ("wmt-en-de-it", "wmt-de-en-medical", "mlqe-en-de", "mlqe-et-en")
]
SIZES = (100_000, 1_000_000)


def main() -> None:
    print("| Triples | Phrase pairs | CPU s | CPU ms per triple | Peak MB |\n|--:|--:|--:|--:|--:|")
    for size in SIZES:
        with tempfile.TemporaryDirectory() as name:
            folder = Path(name)
            for side, lines in zip(("mt", "pe"), zip(*recombined(SOURCES, size), strict=True), strict=True):
                write_lines(folder / f"big.{side}", lines)
            cost = train(folder, CORPUS, "--target-lang", "de", "--tokenized", prefix=folder / "big")
            (table,) = filter(None, map(Manifest.read, folder.glob("work/phrase-table/*/")))
            seconds, peak, pairs = cost.cpu_seconds, cost.peak_megabytes, table.counts["phrase pairs"]
            print(f"| {size:,} | {pairs:,} | {seconds:.0f} | {1000 * seconds / size:.2f} | {peak:,.0f} |")


if __name__ == "__main__":
    main()
