"""A thousand small files beside the same segments in one, and a pipe beside a file.

APE_MODEL names a phrase model of apertium-en-es; without it, one is trained.
"""

import csv
import json
import os
import tempfile
from collections.abc import Sequence
from itertools import islice
from pathlib import Path
from xml.sax.saxutils import escape

from apecore.storage.lines import read_aligned, write_lines
from benchmarks.timing import DATA, LUIGI, POSTEDIT, measure

FILES, RUNS = 1000, 2
CORPUS = DATA / "apertium-en-es"


def write(path: Path, rows: Sequence[tuple[str, ...]]) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    if path.suffix == ".mt":
        write_lines(path.with_suffix(".src"), [src for src, _ in rows])
        write_lines(path, [mt for _, mt in rows])
    elif path.suffix == ".csv":
        with path.open("w", encoding="utf-8", newline="") as file:
            csv.writer(file).writerows([("source", "target"), *rows])
    elif path.suffix == ".po":
        quoted = ([json.dumps(text, ensure_ascii=False) for text in row] for row in rows)
        entries = [f"#, fuzzy\nmsgid {src}\nmsgstr {mt}\n" for src, mt in quoted]
        write_lines(path, ['msgid ""\nmsgstr "Language: es\\n"\n', *entries])
    else:
        units = [
            f'<trans-unit id="{at}"><source>{escape(src)}</source><target>{escape(mt)}</target></trans-unit>'
            for at, (src, mt) in enumerate(rows)
        ]
        head = '<xliff version="1.2"><file source-language="en" target-language="es"><body>'
        write_lines(path, [head, *units, "</body></file></xliff>"])


def seconds(*arguments: str | Path, shell: str = '"$@"') -> float:
    command: list[str | Path] = [
        "sh",
        "-c",
        f"{shell} 2>/dev/null",
        "sh",
        *POSTEDIT,
        "apply",
        *arguments,
        "--threads",
        "1",
    ]
    return min(measure(command).cpu_seconds for _ in range(RUNS))


def main() -> None:
    rows = list(read_aligned([CORPUS / "train.src", CORPUS / "train.mt"]))
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        model = folder / "models" / "es"
        model.parent.mkdir()
        if "APE_MODEL" in os.environ:
            model.symlink_to(Path(os.environ["APE_MODEL"]).absolute())
        else:
            options = f"--source-lang en --target-lang es --stages phrase --output {model}".split()
            measure([*LUIGI, "TrainChainedAPE", "--train", CORPUS / "train", *options], cwd=folder)
        print(
            f"| Format | Segments a file | One file, CPU s | {FILES:,} files, CPU s | Ratio |\n"
            + "|---" * 5
            + "|"
        )
        for size in (1, 5):
            for suffix in (".mt", ".csv", ".po", ".xlf"):
                one, many = folder / f"one{size}{suffix}", folder / f"many{size}{suffix}"
                write(one / f"es/all{suffix}", rows[: FILES * size])
                for at in range(FILES):
                    write(many / f"es/{at}{suffix}", rows[at * size : (at + 1) * size])
                costs = [
                    seconds(model.parent, "--mt", each, "--output", f"{each}.out") for each in (one, many)
                ]
                print(
                    f"| {suffix} | {size} | {costs[0]:.2f} | {costs[1]:.2f} | {costs[1] / costs[0]:.2f} |",
                    flush=True,
                )
        write_lines(lines := folder / "lines.txt", [mt for _, mt in islice(rows, 20_000)])
        costs = [seconds(model, "--mt", lines), seconds(model, "--mt", "-", shell=f'cat {lines} | "$@"')]
        print(f"\n20,000 lines take {costs[0]:.2f} CPU s from a file, and {costs[1]:.2f} from a pipe.")


if __name__ == "__main__":
    main()
