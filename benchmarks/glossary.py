"""Enforcing glossary.csv on the PostgreSQL job, and what 50,000 more terms cost.

A segment has a term if its source has the word or its plural, and gets it if the output has the translation
or its plural. Both are told by a regular expression, and not by the code that is measured.
"""

import csv
import json
import random
import re
import string
import sys
import tempfile
import time
from pathlib import Path

from apecore.storage.lines import read_lines
from benchmarks.timing import DATA, LUIGI, measure
from pipeline import PostEditor

FOLDER = DATA / "postgres-en-es"
GLOSSARY = FOLDER / "glossary.csv"
MANY, TAUGHT, REPEATS = 50_000, 1000, 3


def sides(name: str) -> list[list[str]]:
    rows = list(map(json.loads, read_lines(FOLDER / name)))
    return [[row[side] for row in rows] for side in ("mt", "pe", "src")]


def has(term: str, text: str) -> bool:
    return bool(re.search(r"\b" + r"(?:e?s)?\s+".join(term.split()) + r"(?:e?s)?\b", text, re.IGNORECASE))


def quality(name: str, model: Path) -> None:
    (mt, _, src), terms = sides("job.jsonl"), list(csv.reader(read_lines(GLOSSARY)))[1:]
    before, after = (PostEditor.load(model, glossary=each).edit(mt, src) for each in (None, GLOSSARY))
    wanted = [[translation for term, translation in terms if has(term, text)] for text in src]
    total = sum(map(bool, wanted))
    old, new = (
        sum(
            all(has(term, result.text) for term in own)
            for own, result in zip(wanted, results, strict=True)
            if own
        )
        for results in (before, after)
    )
    others = sum(a.text != b.text for own, a, b in zip(wanted, before, after, strict=True) if not own)
    reported = sum(bool(result.violations) for result in after)
    print(f"| {name} | {total} | {old / total:.1%} | {new / total:.1%} | {reported} | {others} |")


def many_terms(path: Path) -> Path:
    """The seven, and random words, alone or after a word of the job, so that many a term starts to match."""
    chance, words = random.Random(1), sorted(set(re.findall("[a-z]{4,}", " ".join(sides("job.jsonl")[2]))))
    made = ["".join(chance.choices(string.ascii_lowercase, k=9)) for _ in range(MANY)]
    rows = [
        f"{chance.choice(words) + ' ' if n % 2 else ''}{word},{word[::-1]}" for n, word in enumerate(made)
    ]
    path.write_text("\n".join([*read_lines(GLOSSARY), *rows]))
    return path


def speed(name: str, model: Path, glossary: Path | None) -> None:
    mt, _, src = sides("job.jsonl")
    started = time.process_time()
    editor = PostEditor.load(model, glossary=glossary, threads=1)
    loaded = time.process_time()
    editor.edit(mt, src)
    warm = time.process_time()
    for number in range(REPEATS):  # Each source is new to any cache.
        editor.edit(mt, [text + " " * (number + 1) for text in src])
    rate = REPEATS * len(mt) / (time.process_time() - warm)
    print(f"| {name} | {loaded - started:.1f} | {warm - loaded:.1f} | {rate:,.0f} |")


def main(folder: Path, trained: Path | None) -> None:
    if not trained:
        options = ["--train", FOLDER / "train.jsonl", "--source-lang", "en", "--target-lang", "es"]
        measure(
            [*LUIGI, "TrainChainedAPE", *options, "--stages", "memory,phrase", "--output", "model"], folder
        )
        trained = folder / "model"
    print("| Model | Segments with a term | Right without | Right with | Reported | Others changed |")
    print("|---|--:|--:|--:|--:|--:|")
    quality("Trained, `memory,phrase`", trained)
    editor = PostEditor.create(folder / "taught", source_lang="en", target_lang="es")
    quality("Empty", folder / "taught")
    editor.learn(*(side[:: len(side) // TAUGHT][:TAUGHT] for side in sides("train.jsonl")))
    quality(f"Taught {TAUGHT:,} post-edits", folder / "taught")
    print("\n| Glossary | Loading (s) | First job (s) | Then, segments a second |\n|---|--:|--:|--:|")
    for name, glossary in {
        "None": None,
        "7 terms": GLOSSARY,
        f"{MANY:,} more": many_terms(folder / "t.csv"),
    }.items():
        speed(name, trained, glossary)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        main(Path(scratch), Path(sys.argv[1]) if sys.argv[1:] else None)
