"""Test scores of the recipes, through the command that users run. All the runs take several hours.

`python -m benchmarks.quality it/quick medical/berard-forced` makes just those, each a corpus and a variant.
APE_OPTIONS adds options, such as `--threads 1` or `--device cuda`.
"""

import json
import os
import sys
from itertools import islice
from pathlib import Path

from apecore.storage.lines import read_lines, write_lines
from benchmarks.timing import DATA, LUIGI, measure

FOLDER = Path(os.environ.get("APE_BENCHMARK_DIR", "output/benchmarks")).resolve()
CORPORA = {
    "it": ("wmt-en-de-it", "pool-de", "--source-lang en --target-lang de --tokenized"),
    "it-1000": ("wmt-en-de-it", "pool-de", "--source-lang en --target-lang de --tokenized"),
    "nmt": ("wmt19-en-de-nmt", "pool-de", "--source-lang en --target-lang de --tokenized"),
    "medical": ("wmt-de-en-medical", "pool-en", "--source-lang de --target-lang en --tokenized"),
    "mlqe-de": ("mlqe-en-de", "pool-de", "--source-lang en --target-lang de --tokenized"),
    "mlqe-et": ("mlqe-et-en", "pool-en", "--source-lang et --target-lang en --tokenized"),
    "apertium": ("apertium-en-es", "", "--source-lang en --target-lang es"),
}
FIRST_TRIPLES = {"it-1000": 1000}
SMALL = "--recipe quick --set phrase.widen=false,neural.epochs=32,neural.budget=4,neural.dropout=0.15"
SHORT = "--stages neural --recipe berard-chained --set neural.budget=1.5,neural.evaluations=1"
SYNTHETIC = f"--monolingual POOL {SHORT},synthetic.size=12000,synthetic.epochs=5,synthetic.mt="
VARIANTS = {  # Any other variant is the name of a recipe.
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
    *(f"it/{name}" for name in ("quick", "one-member", "editors", "default", "synthetic", "pretrained")),
    *(f"it/{name}" for name in ("real", "undo", "translate")),
    "it-1000/quick",
    *(f"{corpus}/{name}" for corpus in ("medical", "nmt", "mlqe-de") for name in ("quick", "default")),
    *(f"medical/{name}" for name in ("real", "undo")),
    *(f"{corpus}/small" for corpus in ("medical", "mlqe-de", "mlqe-et", "apertium")),
]


def run(name: str) -> None:
    corpus_name, _, variant = name.partition("/")
    corpus, pool, languages = CORPORA[corpus_name]
    splits = [word for split in ("train", "dev", "test") for word in (f"--{split}", DATA / corpus / split)]
    if size := FIRST_TRIPLES.get(corpus_name):
        splits[1] = FOLDER / corpus_name / "train"
        splits[1].parent.mkdir(parents=True, exist_ok=True)
        for side in (".src", ".mt", ".pe"):
            write_lines(splits[1].with_suffix(side), islice(read_lines(DATA / corpus / f"train{side}"), size))
    text = f"{languages} {VARIANTS.get(variant, f'--recipe {variant}')} {os.environ.get('APE_OPTIONS', '')}"
    options = [DATA / pool / "*.gz" if word == "POOL" else word for word in text.split()]
    places = ["--work-dir", FOLDER / "work", "--output", FOLDER / name]
    cost = measure([*LUIGI, "TrainChainedAPE", *splits, *options, *places])
    scores = json.loads((FOLDER / name / "scores.json").read_text())
    for system, test in scores["test"]["systems"].items():
        label = f"shipped: {scores['shipped']}" if system == "shipped" else system
        cells = [name, label, scores["dev"]["systems"][system]["ter"], test["ter"], test["bleu"]]
        cells += [test["p_values"]["ter"], test["improved"], test["deteriorated"]]
        cells += [f"{seconds / 60:.1f}" for seconds in (cost.cpu_seconds, cost.wall_seconds)]
        print("|", " | ".join(map(str, cells)), "|", flush=True)


def main(names: list[str] = RUNS) -> None:
    print("| Run | System | Dev TER | Test TER | BLEU | p | Improved | Worse | CPU minutes | Minutes |")
    print("|---|---|" + "--:|" * 8)
    for name in names:
        run(name)


if __name__ == "__main__":
    main(sys.argv[1:] or RUNS)
