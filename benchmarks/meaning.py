"""What protection and the judge save and cost, counted by word lists and patterns that owe nothing to theirs.

`python -m benchmarks.meaning sample` also prints 100 changed segments of the PostgreSQL job, to be read.
"""

import random
import re
import sys
import tempfile
from collections import Counter
from pathlib import Path

from apecore.formats import read_corpus
from apecore.metrics.scorer import Scorer
from benchmarks.corpora import CORPORA, POSTGRES, train_on_postgres
from benchmarks.timing import header, row
from pipeline import PostEditor

ENGLISH = re.compile(
    r"(?i)\b(not?|cannot|never|without|nor|none|nothing|invalid|unable|unrecognized|unknown|unsupported)\b|n't"
)
SPANISH = re.compile(
    r"(?i)\b(no|ni|sin|nunca|ning[uú]n\w*|nada|nul[oa]s?|in(v[aá]lid|compatibl|capa|correct)\w+|imposible"
    r"|desconocid\w+|unrecognized|unsupported)\b"
)
OPTION = re.compile(r"(?<![\w-])--?[A-Za-z][\w-]*")
PLACEHOLDER = re.compile(
    r"%(?:\d\$)?[-+#0-9.*]*(?:ll|[hlz])?[a-zA-Z]|%\d|\{\w*\}|\$\(\w+\)|</?[a-zA-Z][^<>]*>|&#?\w+;"
    r"|https?://\S*\w|\w+@\w+\.\w+|\d+(?:[.,]\d+)*|[&_~](?=[^\W_])"
)
APERTIUM = CORPORA["apertium"]
JOBS = [
    ("postgres", train_on_postgres, POSTGRES / "job.jsonl"),
    ("apertium", APERTIUM.train, APERTIUM.folder / "test"),
    ("postgres", train_on_postgres, APERTIUM.folder / "test"),
]
GUARDS = {"None": "protect=off,judge=off", "Protection": "judge=off", "Protection and the judge": "judge=on"}


def unbalanced(text: str) -> int:
    pairs = sum(abs(text.count(pair[0]) - text.count(pair[1])) for pair in ("()", "[]", "«»", "“”"))
    return pairs + text.count('"') % 2


def breaks_placeholder(texts: tuple[str, str, str]) -> bool:
    """Whether one of both MT and source is gone, or one has appeared that is in neither."""
    src, mt, output = (Counter(PLACEHOLDER.findall(text)) for text in texts)
    return not mt & src <= output <= mt | src


def figures(rows: list[tuple[str, str, str]], pe: list[str]) -> list[object]:
    """`rows` are the source, the MT and the output."""
    negated = [new for src, mt, new in rows if ENGLISH.search(src) and SPANISH.search(mt)]
    lost = sum(not SPANISH.search(new) for new in negated)
    broken = sum(unbalanced(new) > unbalanced(mt) for _, mt, new in rows)
    # An option that the MT had right must stay, and a new one must be the source's.
    found = ([set(OPTION.findall(text)) for text in texts] for texts in rows)
    changed = sum(bool(src & mt - new or new - mt - src) for src, mt, new in found)
    scorer = Scorer("es", metrics=["bleu", "ter"])
    scores = scorer.scores(scorer.statistics([new for *_, new in rows], pe))
    counts = f"{lost} of {len(negated)}", broken, changed, sum(map(breaks_placeholder, rows))
    return [f"{scores['bleu']:.2f}", f"{scores['ter']:.2f}", *counts]


def main(sample: bool) -> None:
    harms = "Negations lost", "Pairs broken", "Options changed", "Placeholders broken"
    header("Model", "Job", "Guards", "BLEU", "TER", *harms)
    with tempfile.TemporaryDirectory() as folder:
        model = Path(folder, "model")
        for name, train, job in JOBS:
            triples = read_corpus(str(job), "en", "es")
            src, mt, pe = ([text or "" for text in side] for side in zip(*triples, strict=True))
            for guards, settings in GUARDS.items():
                train(model, "--stages", "phrase", "--set", settings)
                output = [result.text for result in PostEditor.load(model).edit(mt, src)]
                rows = list(zip(src, mt, output, strict=True))
                row(name, f"{job.parent.name}/{job.name}", guards, *figures(rows, pe))
            if sample and job.parent == POSTGRES:
                changed = [each for each in rows if each[1] != each[2]]
                for number, texts in enumerate(random.Random(3).sample(changed, 100), 1):
                    print(number, *map(repr, texts), sep="\n  ")


if __name__ == "__main__":
    main(sys.argv[1:] == ["sample"])
