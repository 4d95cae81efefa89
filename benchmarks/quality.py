"""Test scores of the recipes, through the command that users run. All the runs take several hours.

`python -m benchmarks.quality it/quick medical/berard-forced` makes just those, each a corpus and a variant;
`it-1000` is the first 1,000 triples of `it`. With `--corpus`, name only the variants:
`python -m benchmarks.quality --corpus FOLDER --source-lang en --target-lang fr quick default`.
APE_OPTIONS adds options, such as `--threads 1` or `--device cuda`. The models go to APE_BENCHMARK_DIR.
"""

import os
import shlex
from itertools import islice

from apecore.storage.files import read_json
from apecore.storage.lines import read_lines, write_lines
from benchmarks.corpora import CORPORA, FOLDER, Corpus, corpus_parser, parse
from benchmarks.timing import header, measure, row

SMALL = "--recipe quick --set phrase.widen=false,neural.epochs=32,neural.budget=4,neural.dropout=0.15"
SHORT = "--stages neural --recipe berard-chained --set neural.budget=1.5,neural.evaluations=1"
SYNTHETIC = f"--monolingual POOL {SHORT},synthetic.size=12000,synthetic.mt="
VARIANTS = {  # Any other variant is the name of a recipe.
    "phrase": "--stages phrase",
    "seed-2": "--seed 2",
    "one-member": "--recipe editors --set neural.members=1",
    "synthetic": "--monolingual POOL --set synthetic.size=24000",
    "small": f"{SMALL},neural.learning_rate=0.006,neural.translator=none",
    "real": SHORT,
    "undo": f"{SYNTHETIC}undo",
    "translate": f"{SYNTHETIC}translate",
}
RUNS = [
    *(f"it/berard-{name}" for name in ("global", "forced", "chained")),
    *(
        f"it/{name}"
        for name in ("phrase", "quick", "one-member", "editors", "default", "synthetic", "pretrained")
    ),
    *(f"it/{name}" for name in ("real", "undo", "translate")),
    "it-1000/quick",
    *(f"{corpus}/{name}" for corpus in ("medical", "nmt", "mlqe-de") for name in ("quick", "default")),
    *(f"medical/{name}" for name in ("real", "undo")),
    *(f"{corpus}/small" for corpus in ("medical", "mlqe-de", "mlqe-et", "apertium")),
]


def options_of(variant: str) -> list[str]:
    return shlex.split(f"{VARIANTS.get(variant, f'--recipe {variant}')} {os.environ.get('APE_OPTIONS', '')}")


def run(name: str, corpus: Corpus, first: int | None = None) -> None:
    """`name` is a label and a variant. `first` cuts the training set."""
    model = FOLDER / name
    train = model.with_name("train") if first else None
    if train:
        train.parent.mkdir(parents=True, exist_ok=True)
        for side in (".src", ".mt", ".pe"):
            write_lines(train.with_suffix(side), islice(read_lines(corpus.folder / f"train{side}"), first))
    options = [f"{corpus.pool}/*.gz" if word == "POOL" else word for word in options_of(model.name)]
    cost = measure(corpus.training(*options, "--work-dir", FOLDER / "work", "--output", model, train=train))
    scores = read_json(model / "scores.json")
    for system, test in scores["test"]["systems"].items():
        label = f"shipped: {scores['shipped']}" if system == "shipped" else system
        cells = [name, label, scores["dev"]["systems"][system]["ter"], test["ter"], test["bleu"]]
        cells += [test["p_values"]["ter"], test["improved"], test["deteriorated"]]
        row(*cells, *(f"{seconds / 60:.1f}" for seconds in (cost.cpu_seconds, cost.wall_seconds)))


def main() -> None:
    parser = corpus_parser(__doc__, None)
    parser.add_argument("runs", nargs="*")
    args, runs = parse(parser), []
    for name in args.runs or (["quick", "default"] if args.corpus else RUNS):
        label, _, first = name.partition("/")[0].rpartition("-")
        if not first.isdecimal():
            label, first = name.partition("/")[0], "0"
        if args.corpus and "/" not in name:
            runs.append((f"{args.corpus.folder.name}/{name}", args.corpus))
        elif label in CORPORA and name.count("/") == 1:
            runs.append((name, CORPORA[label], int(first)))
        else:
            parser.error(f"{name} is not CORPUS/VARIANT, with a corpus from: {', '.join(CORPORA)}")
        if "POOL" in options_of(name.rpartition("/")[2]) and not runs[-1][1].pool:
            parser.error(f"{name} needs --pool")
    header("Run", "System", "Dev TER", "Test TER", "BLEU", "p", "Improved", "Worse", "CPU minutes", "Minutes")
    for each in runs:
        run(*each)


if __name__ == "__main__":
    main()
