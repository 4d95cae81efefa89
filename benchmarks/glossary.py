"""Enforcing glossary.csv on the PostgreSQL job.

A segment has a term if its source has the word or its plural, and gets it if the output has the translation
or its plural. Both are told by a regular expression, and not by the code that is measured.
"""

import csv
import json
import re
import tempfile
from pathlib import Path

from apecore.storage.lines import read_lines
from benchmarks.corpora import POSTGRES, train_on_postgres
from benchmarks.timing import header, row
from pipeline import PostEditor

GLOSSARY = POSTGRES / "glossary.csv"
TAUGHT = 1000


def sides(name: str) -> list[list[str]]:
    rows = list(map(json.loads, read_lines(POSTGRES / name)))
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
    row(name, total, f"{old / total:.1%}", f"{new / total:.1%}", reported, others)


def main(folder: Path) -> None:
    train_on_postgres(folder / "trained", "--stages", "memory,phrase")
    header("Model", "Segments with a term", "Right without", "Right with", "Reported", "Others changed")
    quality("Trained, `memory,phrase`", folder / "trained")
    editor = PostEditor.create(folder / "taught", source_lang="en", target_lang="es")
    quality("Empty", folder / "taught")
    editor.learn(*(side[:: len(side) // TAUGHT][:TAUGHT] for side in sides("train.jsonl")))
    quality(f"Taught {TAUGHT:,} post-edits", folder / "taught")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        main(Path(scratch))
