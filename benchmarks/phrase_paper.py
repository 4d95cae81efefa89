"""Aikawa & Ruopp's table 2 and the questions that they left open, on a rule-based engine's output."""

import tempfile
from pathlib import Path

from apecore.storage.files import read_json
from benchmarks import phrase_peer
from benchmarks.corpora import corpus_parser, parse
from benchmarks.timing import header, row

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


def report(name: str, model: Path, system: str = "phrase") -> None:
    test = read_json(model / "scores.json")["test"]
    counts = (test["analysis"][kind]["count"] if system == "phrase" else "" for kind in ("dropped", "added"))
    row(name, *(f"{test['systems'][system][metric]:.2f}" for metric in ("bleu", "ter")), *counts)


def main() -> None:
    corpus = parse(corpus_parser(__doc__, "apertium")).corpus
    header("System", "Test BLEU", "Test TER", "Content words dropped", "Added")
    with tempfile.TemporaryDirectory() as folder:
        model = Path(folder, "model")
        for title, settings in SYSTEMS.items():
            corpus.train(model, "--stages", "phrase", "--set", f"gate=off{settings}")
            if not settings:
                report("The MT", model, "mt")
            report(title, model)
        if phrase_peer.ROOT:
            engine = ["--engine", "moses", "--moses-root", phrase_peer.ROOT]
            corpus.train(model, "--stages", "phrase", "--set", f"gate=off{PLAIN_MOSES}", *engine)
            report("Chained, real Moses, trigrams, tuned for BLEU", model)
        header("Phrase length", "Distortion limit", "Tuning BLEU", "Tuning TER")
        for point in max(map(read_json, Path(folder).glob("work/phrase-system/*/sweep.json")), key=len):
            row(point["max_length"], point["distortion_limit"], f"{point['bleu']:.2f}", f"{point['ter']:.2f}")


if __name__ == "__main__":
    main()
