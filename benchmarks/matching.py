"""TER matching: its speed beside the paper's loop, and how close the synthetic triples come to real ones."""

import tempfile
import time
from pathlib import Path
from random import Random

import numpy as np

from apecore.metrics.ter import ter_statistics
from apecore.storage.corpus import Corpus
from apecore.synthetic.matching import error_profile, match
from apecore.synthetic.summary import profile_table
from benchmarks.timing import DATA, LUIGI, measure

SIZE = 10_000
CORPORA = {"wmt-en-de-it": "de", "wmt-de-en-medical": "en"}


def papers_loop(real: np.ndarray, candidates: np.ndarray, size: int) -> list[int]:
    """Section 2.1 as one would first write it with NumPy."""
    rng, left, picks = Random(1), list(range(len(candidates))), []
    for pick in range(size):
        subset = rng.sample(range(len(left)), 1000)
        distances = np.linalg.norm(candidates[[left[at] for at in subset]] - real[pick % len(real)], axis=1)
        picks.append(left.pop(subset[distances.argmin()]))
    return picks


def build(corpus: str, language: str, folder: Path) -> tuple[np.ndarray, np.ndarray, np.ndarray, float]:
    """The statistics of the real triples, the candidates and the result, and the command's CPU seconds."""
    for split in ("train", "dev"):
        for side in ("mt", "pe"):  # Without a source, no back-translation has to be trained.
            (folder / f"{split}.{side}").symlink_to(DATA / corpus / f"{split}.{side}")
    data: list[str | Path] = ["--train", "train", "--dev", "dev", "--target-lang", language, "--tokenized"]
    wanted: list[str | Path] = [
        "--monolingual",
        DATA / f"pool-{language}",
        "--size",
        str(SIZE),
        "--output",
        "synthetic",
    ]
    cost = measure([*LUIGI, "BuildSyntheticCorpus", *data, *wanted], cwd=folder)
    real, synthetic = (Corpus.load(folder / prefix) for prefix in ("train", "synthetic"))
    candidates = np.concatenate([np.load(path) for path in folder.glob("work/*/*/statistics.npy")])
    return (
        ter_statistics(real.mt, real.pe),
        candidates,
        ter_statistics(synthetic.mt, synthetic.pe),
        cost.cpu_seconds,
    )


def main() -> None:
    for corpus, language in CORPORA.items():
        with tempfile.TemporaryDirectory() as folder:
            real, candidates, synthetic, seconds = build(corpus, language, Path(folder))
        profiles = {"Real": real, "Candidates": candidates, "Synthetic": synthetic}
        print(f"{corpus}, {SIZE:,} triples without a source, in {seconds:.1f} CPU seconds:\n")
        print(profile_table({name: error_profile(rows) for name, rows in profiles.items()}), end="\n\n")

    print("| Matching | Candidates | Picks | Picks per CPU second |\n|---|---:|---:|---:|")
    match(real, candidates, 1, 1000, 1)  # Loads the compiled kernel.
    paper_scale = np.resize(candidates, (10_000_000, 5))
    for name, pool, size in (
        ("The paper's loop", candidates, 2000),
        ("Ours", candidates, SIZE),
        ("Ours", paper_scale, 500_000),
    ):
        started = time.process_time()
        picks = match(real, pool, size, 1000, 1) if name == "Ours" else papers_loop(real, pool, size)
        print(f"| {name} | {len(pool):,} | {size:,} | {len(picks) / (time.process_time() - started):,.0f} |")


if __name__ == "__main__":
    main()
