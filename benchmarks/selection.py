"""`SelectMonolingual`: how well it chooses, and its speed and memory beside OpusFilter's on the same lines.

OpusFilter is found through OPUSFILTER or PATH, and needs its `varikn` extra. It is given our language model,
ready made, and neither drops repeats nor identifies languages.
"""

import gettext
import gzip
import json
import os
import shutil
import sys
import tempfile
from collections.abc import Iterator
from contextlib import suppress
from importlib.util import find_spec
from itertools import count, islice, product
from pathlib import Path
from random import Random

from apecore.crawl.language import language_test
from apecore.crawl.wellformed import KEPT, check_lines
from apecore.languages import base_language
from apecore.storage.lines import read_lines, write_lines
from benchmarks.timing import DATA, LUIGI, Cost, header, measure, row

TRIPLES = DATA / "wmt-en-de-it"
SELECT = 20_000
RANKINGS = ("contrast", "kenlm")
NEIGHBOURS = [
    ("cs", "sk"),
    ("pt", "es"),
    ("es", "gl"),
    ("da", "nb"),
    ("ru", "uk"),
    ("id", "ms"),
    ("hr", "bs"),
]
LOCALES = Path("/usr/share/locale")
WITHOUT_KENLM = "import sys; sys.modules['kenlm'] = None; from luigi.cmdline import luigi_run; luigi_run()"
COMMANDS = {"built in": [sys.executable, "-c", WITHOUT_KENLM, *LUIGI[1:]]}
COMMANDS |= {"kenlm": LUIGI} if find_spec("kenlm") else {}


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


def select(text: Path, scorer: str, ranking: str = "contrast") -> Cost:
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
    options = [*data, *wanted, "--set", f"synthetic.ranking={ranking}"]
    return measure([*COMMANDS[scorer], "SelectMonolingual", *options], cwd=text.parent)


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


def messages(language: str) -> list[str]:
    """The well-formed sentences of this system's message catalogues."""
    texts = set()
    for path in (LOCALES / language).glob("LC_MESSAGES/*.mo"):
        with path.open("rb") as file, suppress(ValueError, IndexError):  # Some have a broken header.
            catalogue = gettext.GNUTranslations(file)._catalog
            texts |= {
                " ".join(text.split()) for source, text in catalogue.items() if source not in ("", text)
            }
    return [text for text in sorted(texts) if check_lines(text + "\n")[0][0] == KEPT]


def neighbours() -> None:
    header("Wanted", "Its lines", "Kept", "Neighbour", "Its lines", "Let in")
    for pair in NEIGHBOURS:
        lines = {language: messages(language) for language in pair}
        for wanted, other in (pair, pair[::-1]) if all(lines.values()) else ():
            test, cells = language_test(base_language(wanted)), []
            for each in (wanted, other):
                cells += [each, len(lines[each]), f"{sum(map(test, lines[each])) / len(lines[each]):.1%}"]
            row(*cells)


def quality(pool: Path, in_domain: set[str]) -> None:
    """The first runs also compile the kernels, so that the timed ones do not."""
    header(
        "Ranking", "Scorer", f"In-domain, of the best {SELECT:,}", "Also chosen by ours", "At the same rank"
    )
    for ranking in RANKINGS:
        chosen = {}
        for scorer in COMMANDS:
            select(pool, scorer, ranking)
            chosen[scorer] = lines = list(read_lines(pool.parent / "selected.txt"))
            ours = chosen["built in"]
            share = sum(line in in_domain for line in lines) / SELECT
            row(
                ranking,
                scorer,
                f"{share:.1%}",
                len({*lines} & {*ours}),
                sum(map(str.__eq__, lines, ours, strict=True)),
            )


def speed(folder: Path, lines: list[str]) -> None:
    def report(name: str, cost: Cost) -> None:
        rate = len(lines) / cost.cpu_seconds
        row(name, f"{len(lines):,}", f"{cost.cpu_seconds:.1f}", f"{rate:,.0f}", f"{cost.peak_megabytes:.0f}")

    write_lines(text := folder / "crawl.txt", lines)
    write_wet(wet := folder / "crawl.warc.wet.gz", lines)
    for ranking, scorer in product(RANKINGS, COMMANDS):
        report(f"Ranking {ranking}, scorer {scorer}", select(text, scorer, ranking))
    report("Ranking contrast, scorer built in, from a WET file", select(wet, "built in"))
    if program := os.environ.get("OPUSFILTER") or shutil.which("opusfilter"):
        (arpa,) = folder.glob("work/*/*/trigrams.arpa")
        shutil.rmtree(folder / "opus", ignore_errors=True)  # It would skip the steps whose output exists.
        report("OpusFilter", opusfilter(program, text, arpa))


def main() -> None:
    neighbours()
    labelled = shuffled_pool()
    lines = [line for line, _ in labelled]
    with tempfile.TemporaryDirectory() as name:
        write_lines(pool := Path(name, "pool.txt"), lines)
        quality(pool, {line for line, label in labelled if label})
        header("Command", "Lines", "CPU seconds", "Lines per CPU second", "Peak MB")
        for times in (1, 10):
            speed(pool.parent, list(islice(distinct_lines(lines), times * len(lines))))


if __name__ == "__main__":
    main()
