"""Aikawa & Ruopp's table 2 and the questions that they left open, on a rule-based engine's output."""

import tempfile
from pathlib import Path

from apecore.storage.files import read_json
from benchmarks import phrase_peer
from benchmarks.phrase import scores_on_test, train
from benchmarks.timing import DATA

CORPUS = DATA / "apertium-en-es"
PAPER = ",phrase.widen=false"
SYSTEMS = {
    "Chained, MT→PE, with the default settings": "",
    "Chained, at the paper's limits": PAPER,
    "Direct, SRC→PE": f"{PAPER},phrase.system=direct",
    "Direct then chained, jack-knifed": f"{PAPER},phrase.system=direct-chained",
    "Direct then chained, not jack-knifed": f"{PAPER},phrase.system=direct-chained,phrase.folds=1",
    "Chained, nothing blocked": f"{PAPER},phrase.min_support=1",
    "Chained, the best of the sweep": ",phrase.sweep=true",
}
PLAIN_MOSES = f"{PAPER},phrase.lm_order=3,phrase.min_support=1,phrase.metric=bleu"


def row(name: str, folder: Path, system: str = "phrase") -> None:
    scores = scores_on_test(folder, system)
    analysis = read_json(folder / "model" / "scores.json")["test"]["analysis"]
    counts = (analysis[kind]["count"] if system == "phrase" else "" for kind in ("dropped", "added"))
    print(
        f"| {name} | {scores['bleu']:.2f} | {scores['ter']:.2f} | {' | '.join(map(str, counts))} |",
        flush=True,
    )


def main() -> None:
    print("| System | Test BLEU | Test TER | Content words dropped | Added |\n|---|--:|--:|--:|--:|")
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        for title, settings in SYSTEMS.items():
            train(folder, CORPUS, "--target-lang", "es", "--set", f"gate=off{settings}")
            if not settings:
                row("The MT", folder, "mt")
            row(title, folder)
        if phrase_peer.ROOT:
            engine = ["--engine", "moses", "--moses-root", phrase_peer.ROOT]
            train(folder, CORPUS, "--target-lang", "es", "--set", f"gate=off{PLAIN_MOSES}", *engine)
            row("Chained, real Moses, trigrams, tuned for BLEU", folder)
        print("\n| Phrase length | Distortion limit | Tuning BLEU | Tuning TER |\n|--:|--:|--:|--:|")
        for point in max(map(read_json, folder.glob("work/phrase-system/*/sweep.json")), key=len):
            print("| {max_length} | {distortion_limit} | {bleu:.2f} | {ter:.2f} |".format(**point))


if __name__ == "__main__":
    main()
