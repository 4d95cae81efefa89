"""False alarms and misses of the check for files that are out of step."""

import json
import time
from collections.abc import Iterator

from apecore.data.alignment import MAX_SHARE, find_misalignment
from apecore.storage.corpus import Triple
from apecore.storage.lines import read_aligned, read_lines
from benchmarks.timing import DATA


def corpora() -> Iterator[list[Triple]]:
    for path in sorted([*DATA.glob("*/train.pe"), *DATA.glob("*/dev.pe")]):
        yield [Triple(*row) for row in read_aligned([path.with_suffix(f".{s}") for s in Triple._fields])]
    for path in sorted(DATA.glob("*/*.jsonl")):
        yield [Triple(row["src"], row["mt"], row["pe"]) for row in map(json.loads, read_lines(path))]


def shifted(triples: list[Triple], side: str, share: float, lines: int) -> list[Triple]:
    texts, start = [getattr(triple, side) for triple in triples], int(len(triples) * (1 - share))
    texts = texts[:start] + texts[start + lines :] + texts[start : start + lines]
    return [triple._replace(**{side: text}) for triple, text in zip(triples, texts, strict=True)]


def is_refused(triples: list[Triple]) -> bool:
    found = find_misalignment(triples, len(triples))
    return found is not None and found.share >= MAX_SHARE


def main() -> None:
    real = list(corpora())
    cases = {
        "As it is": real,
        "Sorted by source": [sorted(triples) for triples in real],
        "Cut into files of 50": [each[at : at + 50] for each in real for at in range(0, len(each) - 49, 50)],
    }
    print("| Data | Refused |\n|---|---|")
    for label, sets in cases.items():
        print(f"| {label} | {sum(map(is_refused, sets))} of {len(sets):,} |")
    for share in (1, 0.5, 0.1):
        for side in ("pe", "src"):
            refused = [is_refused(shifted(each, side, share, lines)) for each in real for lines in (1, 17)]
            print(
                f"| The last {share:.0%} of `{side}`, 1 or 17 lines out | {sum(refused)} of {len(refused)} |"
            )
    largest, started = max(real, key=len), time.process_time()
    is_refused(largest)
    print(f"\n{len(largest):,} triples take {time.process_time() - started:.2f} CPU seconds.")


if __name__ == "__main__":
    main()
