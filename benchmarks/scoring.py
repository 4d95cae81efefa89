"""`postedit score` beside sacreBLEU, on the same pairs: the whole command's speed, and each segment's TER."""

import sys
import tempfile
from pathlib import Path

from sacrebleu.metrics.lib_ter import translation_edit_rate

from apecore.metrics.ter import edit_counts, ter_statistics
from apecore.storage.lines import write_lines
from benchmarks.corpora import corpus_parser, parse
from benchmarks.timing import POSTEDIT, header, measure, row

OURS = [*POSTEDIT, "score", "--hyp", "mt", "--pe", "pe", "--metrics"]
THEIRS = [sys.executable, "-m", "sacrebleu", "pe", "--input", "mt", "--ter-case-sensitive", "--force", "-m"]


def speed(folder: Path, mt: list[str], pe: list[str]) -> None:
    header("Metrics", "Pairs", "CPU seconds", "sacreBLEU's", "Peak MB", "sacreBLEU's")
    for count in (len(mt) // 10, len(mt)):
        write_lines(folder / "mt", mt[:count])
        write_lines(folder / "pe", pe[:count])
        for metrics in (["ter"], ["ter", "bleu", "chrf"]):
            ours = [*OURS, ",".join(metrics)]
            measure(ours, folder)  # Compiles the kernels, if this is their first use.
            costs = measure(ours, folder), measure([*THEIRS, *metrics], folder)
            seconds = (f"{cost.cpu_seconds:.2f}" for cost in costs)
            row(", ".join(metrics), f"{count:,}", *seconds, *(f"{cost.peak_megabytes:.0f}" for cost in costs))


def main() -> None:
    _, mt, pe = parse(corpus_parser(__doc__, "medical")).corpus.sides("train")
    with tempfile.TemporaryDirectory() as folder:
        speed(Path(folder), mt, pe)
    words = [list(map(str.split, side)) for side in (mt, pe)]
    theirs = [edits for edits, _ in map(translation_edit_rate, *words, strict=True)]
    unlike = (edit_counts(ter_statistics(*words)) != theirs).sum()
    print(f"\nOf {len(mt):,} segments, {unlike} have another TER than sacreBLEU's.")


if __name__ == "__main__":
    main()
