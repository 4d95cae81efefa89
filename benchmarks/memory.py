"""What the memory saves on real streams, how well it keeps what it is taught, and its cost at a million.

`python -m benchmarks.memory streams` runs one part: streams, postgres or scale.
"""

import json
import re
import sys
import tempfile
import time
from itertools import groupby
from pathlib import Path
from statistics import mean

from apecore.evaluation.replay import replay
from apecore.memory.database import Store
from apecore.memory.memory import MAX_LESSONS, Memory
from apecore.memory.odds import Network
from apecore.memory.store import PostEdit, digest
from apecore.metrics.scorer import Scorer
from apecore.storage.lines import read_lines
from apecore.text.edits import differences
from benchmarks.corpora import POSTGRES, train_on_postgres
from benchmarks.fit_memory import STREAMS, fit, languages
from benchmarks.timing import DATA, POSTEDIT, measure
from pipeline import PostEditor
from pipeline.model_directory import MODEL, STORE
from pipeline.teaching import editor_of, new_text

# The others were looked at for two choices only: the weight of harm, and not adapting unedited MT.
TUNED_ON = ("es-AR", "hu", "cy", "zh-TW")
CHANGES_OF_TERM = [
    ("file", "archivo", "fichero"),
    ("directory", "directorio", "carpeta"),
    ("cluster", "grupo", "clúster"),
    ("backup", "respaldo", "copia de seguridad"),
    ("option", "opción", "alternativa"),
    ("server", "servidor", "anfitrión"),
]


def records(path: Path) -> list[dict[str, str]]:
    return [json.loads(line) for line in path.read_bytes().splitlines()]


def removed(stream: Path, network: Network, by_job: bool) -> float:
    jobs = [
        [PostEdit(row["src"], row["mt"], row["pe"]) for row in job]
        for _, job in groupby(records(stream), lambda row: row["job"])
    ]
    memory = Memory(network=network)
    editor = editor_of(memory, new_text(*languages(stream), False))
    return replay(jobs if by_job else [[each] for job in jobs for each in job], editor, memory).removed


def streams() -> None:
    """Each stream gets weights that were fitted without it."""
    print("| Stream | Settings chosen on it | After each segment | After each job |\n|---|---|--:|--:|")
    figures = []
    for stream in sorted((DATA / "streams").glob("*.jsonl")):
        network = fit(other for other in STREAMS if other != stream)
        figures.append([removed(stream, network, by_job) for by_job in (False, True)])
        tuned = "yes" if languages(stream)[1] in TUNED_ON else "no"
        print(f"| {stream.stem} | {tuned} | {figures[-1][0]:.1f}% | {figures[-1][1]:.1f}% |", flush=True)
    print("| Mean | | {:.1f}% | {:.1f}% |\n".format(*map(mean, zip(*figures, strict=True))))


def sides(rows: list[dict[str, str]], *names: str) -> list[list[str]]:
    return [[row[name] for row in rows] for name in names or ("mt", "pe", "src")]


def texts(editor: PostEditor, rows: list[dict[str, str]]) -> list[str]:
    return [result.text for result in editor.edit(*sides(rows, "mt", "src"))]


def postgres(model: Path) -> None:
    job, editor = records(POSTGRES / "job.jsonl"), PostEditor.load(model)
    words = re.compile(r"\w+|\S").findall
    before = texts(editor, job)
    outputs, post_edits = list(map(words, before)), [words(row["pe"]) for row in job]
    firsts: dict[tuple[str, str], int] = {}
    for index, (old, new) in enumerate(zip(outputs, post_edits, strict=True)):
        for start, end, first, last in differences(old, new):
            pair = "".join(old[start:end]), "".join(new[first:last])
            if end - start == last - first == 1 and all(word.isalpha() and len(word) > 3 for word in pair):
                firsts.setdefault(pair, index)
    right = wanted = 0
    for (old, new), first in firsts.items():
        later = [
            at
            for at in range(first + 1, len(job))
            if old in outputs[at] and job[at]["src"] != job[first]["src"]
        ]
        same = [job[at] for at in later if new in post_edits[at] and old not in post_edits[at]]
        if old.lower() != new.lower() and len(same) >= 3 and 2 * len(same) > len(later):
            editor.learn(*sides([job[first]]))
            right, wanted = (
                right + sum(new in words(text) for text in texts(editor, same)),
                wanted + len(same),
            )
            editor.forget(*sides([job[first]]))
    print(f"Words that the translators go on fixing, right after their first fix: {right} of {wanted}")
    right = wanted = 0
    for source, old, new in CHANGES_OF_TERM:
        first, *later = (
            at for at, row in enumerate(job) if source in words(row["src"]) and old in outputs[at]
        )
        lesson = sides([job[first] | {"pe": re.sub(rf"\b{old}\b", new, before[first])}])
        editor.learn(*lesson)
        right, wanted = (
            right + sum(new in text for text in texts(editor, [job[at] for at in later])),
            wanted + len(later),
        )
        editor.forget(*lesson)
    print(
        f"Terms changed in one segment, against the training data, right in the others: {right} of {wanted}"
    )
    scorer = Scorer("es", metrics=["ter"])
    editor.learn(*sides(job[:200]))
    [pe] = sides(job[200:], "pe")
    ters = [
        scorer.scores(scorer.statistics(each, pe))["ter"] for each in (before[200:], texts(editor, job[200:]))
    ]
    print("TER of the rest of the job, before and after learning its first 200: {} and {}".format(*ters))
    learnt = editor.learn(*sides(job))
    back = sum(map(str.__eq__, texts(editor, job), *sides(job, "pe"), strict=True))
    print(f"{learnt}\nCome back as written: {back:,} ({back / len(job):.1%})\n")


def filler(start: int, end: int) -> list[list[str]]:
    """Apertium's triples over and over, each made distinct by a made-up word."""
    lines = [list(read_lines(DATA / "apertium-en-es" / f"train.{side}")) for side in ("mt", "pe", "src")]
    letters = str.maketrans("0123456789", "bakelimotu")
    return [
        [f"{side[at % len(side)]} {str(at).translate(letters)}" for at in range(start, end)] for side in lines
    ]


def scale(model: Path, sizes: tuple[int, ...] = (0, 10_000, 1_000_000)) -> None:
    """`model` has only the phrase stage."""
    job, stored = records(POSTGRES / "job.jsonl"), 0
    rows = job[1000:] + records(POSTGRES / "train.jsonl")[:4000]
    lines = model.with_name("lines.jsonl")
    lines.write_text("".join(json.dumps(row) + "\n" for row in rows))
    print("| Stored | Learning 200: CPU s | Wall s | Segments a second | `apply`, in all: CPU s | Peak MB |")
    print("|--:|--:|--:|--:|--:|--:|")
    for step, size in enumerate(sizes):
        editor = PostEditor.load(model, threads=1)
        if size - stored > MAX_LESSONS:
            # Too old to teach rules, these are put straight into the store, under their exact keys.
            with Store(model / STORE, lambda: [model / MODEL]).writing() as store:
                for mt, pe, src in zip(*filler(stored, size - MAX_LESSONS), strict=True):
                    store.add(PostEdit(src, mt, pe), (digest("src", src), digest("mt", mt)), None)
            stored = size - MAX_LESSONS
        stored += editor.learn(*filler(stored, size + (size - stored) // 100)).learnt
        cost = measure([*POSTEDIT, "apply", model, "--mt", lines, "--threads", "1"])
        texts(editor, rows[:500])
        started = time.process_time()
        texts(editor, rows)
        speed = len(rows) / (time.process_time() - started)
        learning = "| "
        if size:
            editor.learn(*sides(job[800:1000]))
            started, wall = time.process_time(), time.monotonic()
            editor.learn(*sides(job[200 * step : 200 * step + 200]))
            learning = f"{time.process_time() - started:.2f} | {time.monotonic() - wall:.2f} "
        print(
            f"| {stored:,} | {learning}| {speed:,.0f} | {cost.cpu_seconds:.1f} | {cost.peak_megabytes:.0f} |",
            flush=True,
        )


def main(parts: list[str]) -> None:
    if "streams" in parts:
        streams()
    for part, stages in ((postgres, "memory,phrase"), (scale, "phrase")):
        if part.__name__ in parts:
            with tempfile.TemporaryDirectory() as folder:
                seconds = train_on_postgres(Path(folder, "model"), "--stages", stages).cpu_seconds
                print(f"Training --stages {stages}: {seconds:.0f} CPU seconds\n")
                part(Path(folder, "model"))


if __name__ == "__main__":
    main(sys.argv[1:] or ["streams", "postgres", "scale"])
