"""What the judge saves and costs, counted by word lists and patterns that owe nothing to its own.

`python -m benchmarks.meaning sample` also prints 100 changed segments of the PostgreSQL job, to be read.
"""

import random
import re
import sys
import tempfile
from pathlib import Path

from apecore.formats import read_corpus
from apecore.metrics.scorer import Scorer
from benchmarks.timing import DATA, LUIGI, measure
from pipeline import PostEditor

ENGLISH = re.compile(
    r"(?i)\b(not?|cannot|never|without|nor|none|nothing|invalid|unable|unrecognized|unknown|unsupported)\b|n't"
)
SPANISH = re.compile(
    r"(?i)\b(no|ni|sin|nunca|ning[uú]n\w*|nada|nul[oa]s?|in(v[aá]lid|compatibl|capa|correct)\w+|imposible"
    r"|desconocid\w+|unrecognized|unsupported)\b"
)
OPTION = re.compile(r"(?<![\w-])--?[A-Za-z][\w-]*")
POSTGRES, APERTIUM = DATA / "postgres-en-es", DATA / "apertium-en-es"
TRAINING = {
    "postgres": ["--train", POSTGRES / "train.jsonl"],
    "apertium": ["--train", APERTIUM / "train", "--dev", APERTIUM / "dev", "--test", APERTIUM / "test"],
}
JOBS = [
    ("postgres", POSTGRES / "job.jsonl"),
    ("apertium", APERTIUM / "test"),
    ("postgres", APERTIUM / "test"),
]


def unbalanced(text: str) -> int:
    pairs = sum(abs(text.count(pair[0]) - text.count(pair[1])) for pair in ("()", "[]", "«»", "“”"))
    return pairs + text.count('"') % 2


def row(name: str, rows: list[tuple[str, str, str]], pe: list[str]) -> str:
    """`rows` are the source, the MT and the output."""
    negated = [new for src, mt, new in rows if ENGLISH.search(src) and SPANISH.search(mt)]
    lost = sum(not SPANISH.search(new) for new in negated)
    broken = sum(unbalanced(new) > unbalanced(mt) for _, mt, new in rows)
    # An option that the MT had right must stay, and a new one must be the source's.
    found = ([set(OPTION.findall(text)) for text in texts] for texts in rows)
    changed = sum(bool(src & mt - new or new - mt - src) for src, mt, new in found)
    scorer = Scorer("es", metrics=["bleu", "ter"])
    scores = scorer.scores(scorer.statistics([new for *_, new in rows], pe))
    cells = (
        name,
        f"{scores['bleu']:.2f}",
        f"{scores['ter']:.2f}",
        f"{lost} of {len(negated)}",
        broken,
        changed,
    )
    return f"| {' | '.join(map(str, cells))} |"


def main(sample: bool) -> None:
    print("| Model, job and judge | BLEU | TER | Negations lost | Pairs broken | Options changed |")
    print("|---|--:|--:|--:|--:|--:|")
    with tempfile.TemporaryDirectory() as folder:
        for model, job in JOBS:
            triples = list(read_corpus(str(job), "en", "es"))
            src, mt, pe = ([text or "" for text in side] for side in zip(*triples, strict=True))
            for judge in ("off", "on"):
                options = [
                    "--source-lang",
                    "en",
                    "--target-lang",
                    "es",
                    "--stages",
                    "phrase",
                    "--set",
                    f"judge={judge}",
                ]
                measure(
                    [*LUIGI, "TrainChainedAPE", *TRAINING[model], *options, "--threads", "1"], Path(folder)
                )
                output = [result.text for result in PostEditor.load(Path(folder, "model")).edit(mt, src)]
                rows = list(zip(src, mt, output, strict=True))
                print(row(f"{model}, {job.parent.name}/{job.name}, {judge}", rows, pe), flush=True)
            if sample and job.parent == POSTGRES:
                for number, texts in enumerate(
                    random.Random(3).sample([each for each in rows if each[1] != each[2]], 100), 1
                ):
                    print(number, *map(repr, texts), sep="\n  ")


if __name__ == "__main__":
    main(sys.argv[1:] == ["sample"])
