"""The phrase stage beside real Moses: the cost of training and applying, and the TER that each reaches."""

import tempfile
from pathlib import Path
from typing import Any

from apecore.metrics.ter import corpus_ter
from apecore.storage.corpus import read_words
from apecore.storage.files import read_json
from apecore.storage.lines import write_lines
from benchmarks import phrase_peer
from benchmarks.phrase_data import recombined
from benchmarks.timing import DATA, LUIGI, POSTEDIT, Cost, measure

CORPUS = DATA / "wmt-en-de-it"
SEGMENTS = 200_000


def train(folder: Path, corpus: Path, *options: str | Path, prefix: Path | None = None) -> Cost:
    """Train `folder/model` on one thread. `prefix` replaces the corpus's training set."""
    data = ["--train", prefix or corpus / "train", "--dev", corpus / "dev", "--test", corpus / "test"]
    fixed = ["--source-lang", "en", "--stages", "phrase", "--threads", "1", "--output", "model"]
    return measure([*LUIGI, "TrainChainedAPE", *data, *fixed, *options], folder)


def scores_on_test(folder: Path, system: str = "phrase") -> dict[str, Any]:
    return read_json(folder / "model" / "scores.json")["test"]["systems"][system]


def row(name: str, training: Cost, test_ter: float, applying: Cost, references: list[list[str]]) -> None:
    ter = corpus_ter([line.split() for line in applying.output.split("\n")[:-1]], references)
    speed = SEGMENTS / applying.cpu_seconds
    print(f"| {name} | {training.cpu_seconds:.1f} | {test_ter:.2f} | {speed:,.0f} | {ter:.2f} |", flush=True)


def main() -> None:
    print(
        "| System | Training, CPU s | Test TER | Segments per CPU s | TER of those |\n|---|--:|--:|--:|--:|"
    )
    with tempfile.TemporaryDirectory() as name:
        folder, new = Path(name), Path(name, "new.mt")
        mt, pe = zip(*recombined([CORPUS / "test"], SEGMENTS), strict=True)
        write_lines(new, mt)
        references, options = (
            list(map(str.split, pe)),
            ["--target-lang", "de", "--tokenized", "--set", "gate=off"],
        )
        train(folder, CORPUS, *options, "--work-dir", "compile-the-kernels")
        training = train(folder, CORPUS, *options)
        applying = measure([*POSTEDIT, "apply", "model", "--mt", new, "--threads", "1"], folder)
        row("Embedded engine", training, scores_on_test(folder)["ter"], applying, references)
        if phrase_peer.ROOT:
            peer = folder / "peer"
            training = phrase_peer.train(CORPUS, peer)
            lines = phrase_peer.decode(CORPUS / "test.mt", peer).output.split("\n")[:-1]
            test_ter = corpus_ter(list(map(str.split, lines)), list(read_words(CORPUS / "test.pe")))
            row("Moses, decoding with moses2", training, test_ter, phrase_peer.decode(new, peer), references)


if __name__ == "__main__":
    main()
