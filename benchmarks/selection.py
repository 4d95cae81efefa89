"""`SelectMonolingual`: how much of its choice is in-domain, its speed beside two peers, and its memory.

OpusFilter is found through OPUSFILTER or PATH, and needs its `varikn` extra. The peers read only the first
tenth of the lines, and are given our language model, ready made.
"""

import gzip
import json
import os
import shutil
import sys
import tempfile
from collections.abc import Iterator
from itertools import count, islice
from pathlib import Path
from random import Random

from apecore.storage.lines import read_lines, write_lines
from benchmarks.timing import DATA, LUIGI, Cost, measure

TRIPLES = DATA / "wmt-en-de-it"
SELECT = 20_000
PAPER_LINES = 500_000_000
PLAIN_LOOP = """
import heapq, sys, kenlm, sacremoses
model, tokenizer = kenlm.Model(sys.argv[1]), sacremoses.MosesTokenizer("de")
def scored():
    for line in map(str.strip, open(sys.argv[2], encoding="utf-8")):
        if line and (line[0].isupper() or line[0].isdigit()) and line[-1] in ".!?":
            if sum(map(str.isalpha, line)) >= max(20, 0.75 * len(line)):
                words = tokenizer.tokenize(line, escape=False)
                yield model.score(" ".join(words)) / len(words), line
print(*(line for _, line in heapq.nlargest(int(sys.argv[3]), scored())), sep="\\n")
"""


def shuffled_pool() -> list[tuple[str, bool]]:
    """Each line, and whether it is in-domain."""
    paths = sorted((DATA / "pool-de").glob("*.gz"))
    pool = [(line, path.name.startswith("in.")) for path in paths for line in read_lines(path)]
    Random(1).shuffle(pool)
    return pool


def distinct_lines(pool: list[str]) -> Iterator[str]:
    """The pool again and again, each time with another word put after the first word of every line."""
    yield from pool
    for copy in count():
        word = f" {chr(97 + copy // 26)}{chr(97 + copy % 26)} "
        yield from (line.replace(" ", word, 1) if " " in line else line + word.rstrip() for line in pool)


def write_wet(path: Path, lines: list[str]) -> None:
    """Pages of ten paragraphs, each of three lines."""
    with path.open("wb") as file:
        for start in range(0, len(lines), 30):
            page = "\n".join(" ".join(lines[at : at + 3]) for at in range(start, start + 30, 3)).encode()
            head = f"WARC/1.0\r\nWARC-Type: conversion\r\nContent-Length: {len(page)}\r\n\r\n".encode()
            file.write(gzip.compress(head + page + b"\r\n\r\n", 1))


def select(text: Path, *options: str) -> Cost:
    """One whole run, with nothing cached."""
    shutil.rmtree(text.parent / "work", ignore_errors=True)
    data: list[str | Path] = [
        "--train",
        TRIPLES / "train",
        "--dev",
        TRIPLES / "dev",
        "--target-lang",
        "de",
        "--tokenized",
    ]
    wanted: list[str | Path] = ["--monolingual", text, "--select", str(SELECT), "--output", "selected.txt"]
    return measure([*LUIGI, "SelectMonolingual", *data, *wanted, *options], cwd=text.parent)


def opusfilter(program: str, text: Path, arpa: Path) -> Cost:
    """Its filters for well-formedness, then its language model score, a sort and the head."""
    model = {"filename": str(arpa), "segmentation": {"type": "none"}, "wb": "", "unk": "<unk>"}
    well_formed = [
        {"RegExpFilter": {"regexps": [r"^[\p{Lu}\d].{18,}[.!?]$"], "accept_match": True}},
        {"AlphabetRatioFilter": {"threshold": 0.75}},
    ]
    entropy = [{"CrossEntropyFilter": {"lm_params": [model]}}]
    steps = [
        ("filter", {"inputs": [str(text)], "outputs": ["clean"], "filters": well_formed}),
        ("score", {"inputs": ["clean"], "output": "scores", "filters": entropy}),
        (
            "sort",
            {"inputs": ["clean"], "outputs": ["sorted"], "values": "scores", "key": "CrossEntropyFilter.0"},
        ),
        ("head", {"inputs": ["sorted"], "outputs": ["best"], "n": SELECT}),
    ]
    config = {
        "common": {"output_directory": "opus"},
        "steps": [{"type": kind, "parameters": given} for kind, given in steps],
    }
    (text.parent / "opus.yaml").write_text(json.dumps(config))
    return measure([program, "opus.yaml"], cwd=text.parent)


def report(name: str, lines: int, cost: Cost) -> None:
    rate = lines / cost.cpu_seconds
    print(
        f"| {name} | {lines:,} | {cost.cpu_seconds:.1f} | {rate:,.0f} | {cost.peak_megabytes:.0f} |",
        flush=True,
    )


def main() -> None:
    labelled = shuffled_pool()
    lines = [line for line, _ in labelled]
    in_domain = {line for line, label in labelled if label}
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        pool, crawl, wet = folder / "pool.txt", folder / "crawl.txt", folder / "crawl.warc.wet.gz"
        write_lines(pool, lines)
        print("| Ranking | In-domain share of the best 20,000 |\n|---|---:|")
        for ranking in ("contrast", "kenlm"):
            select(pool, "--set", f"synthetic.ranking={ranking}")
            share = sum(line in in_domain for line in read_lines(folder / "selected.txt")) / SELECT
            print(f"| {ranking} | {share:.1%} |")

        print(
            "\n| Command | Lines | CPU seconds | Lines per CPU second | Peak MB |\n|---|---:|---:|---:|---:|"
        )
        (arpa,) = folder.glob("work/*/*/trigrams.arpa")
        report(
            "Plain sacremoses and kenlm",
            len(lines),
            measure([sys.executable, "-c", PLAIN_LOOP, arpa, pool, str(SELECT)]),
        )
        if program := os.environ.get("OPUSFILTER") or shutil.which("opusfilter"):
            report("OpusFilter", len(lines), opusfilter(program, pool, arpa))
        report("Ours", len(lines), select(pool))
        tenfold = list(islice(distinct_lines(lines), 10 * len(lines)))
        write_lines(crawl, tenfold)
        report("Ours", len(tenfold), select(crawl))
        report("Ours, the paper's ranking", len(tenfold), select(crawl, "--set", "synthetic.ranking=kenlm"))
        write_wet(wet, tenfold)
        report("Ours, from a WET file", len(tenfold), select(wet))
        seconds = []
        for size in (1_000_000, 10_000_000):
            write_lines(crawl, islice(distinct_lines(lines), size))
            report("Ours", size, cost := select(crawl))
            seconds.append(cost.cpu_seconds)
        minutes = (seconds[1] - seconds[0]) / 9_000_000 * PAPER_LINES / 60
        print(f"\nAt that marginal rate, reading {PAPER_LINES:,} lines takes {minutes:.0f} CPU minutes.")


if __name__ == "__main__":
    main()
