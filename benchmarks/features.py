"""What each feature costs through Luigi, `postedit` and Python, on a usual job and on one of ten times that.

Each cell is the CPU seconds and peak MB of a whole command on one thread, start-up included. The jobs are
distinct real segments that the model has not seen, and the interfaces must give the same output.
Phrase and memory models are trained here. `--model` takes another, such as a neural one, of the same corpus.
"""

import csv
import random
import re
import shutil
import string
import sys
import tempfile
from collections import Counter
from collections.abc import Sequence
from pathlib import Path

from apecore.editing.judge.lexicon import LEXICON, Lexicon
from apecore.storage.files import read_json
from apecore.storage.lines import write_lines
from benchmarks.corpora import Corpus, corpus_parser, parse
from benchmarks.formats import XLIFF, write_xml
from benchmarks.server import ask, batches, serving, usage
from benchmarks.timing import LUIGI, POSTEDIT, Cost, header, measure, row
from pipeline.model_directory import open_model

MODELS = {
    "bare": "--stages phrase --set protect=off,judge=off",
    "protection": "--stages phrase --set judge=off",
    "judge": "--stages phrase",
    "memory": "--stages memory,phrase",
}
OF_ANY_MODEL = ["fast", "glossary", "folder", "engine", "pipe", "server", "teaching", "replay"]
TERMS, SEGMENTS_A_FILE, SEGMENTS_A_REQUEST = 50, 10, 10
PYTHON = """
import sys
from pathlib import Path
from pipeline import PostEditor
method, model, *options = sys.argv[1:]
src, mt, pe = (Path(f"job.{side}").read_bytes().decode().split("\\n")[:-1] for side in ("src", "mt", "pe"))
options = {name[2:]: value for name, value in zip(options[::2], options[1::2])}
editor = PostEditor.load(model, threads=1, **options)
if method == "edit":
    Path("python").write_bytes("".join(result.text + "\\n" for result in editor.edit(mt, src)).encode())
else:
    getattr(editor, method)(mt, pe, src)
"""


class Job:
    """The features, each of which prints its rows. Commands run in `folder`."""

    def __init__(self, folder: Path, corpus: Corpus, sides: Sequence[list[str]]) -> None:
        self.folder, self.corpus, (self.src, self.mt, _) = folder, corpus, sides
        write_triples(folder / "job", sides)

    def report(self, feature: str, *costs: Cost | None) -> None:
        cells = (f"{cost.cpu_seconds:.1f} s, {cost.peak_megabytes:.0f} MB" if cost else "" for cost in costs)
        row(feature, f"{len(self.mt):,}", *cells)

    def postedit(self, *arguments: str | Path) -> Cost:
        return measure([*POSTEDIT, *arguments], self.folder)

    def python(self, *arguments: str | Path) -> Cost:
        return measure([sys.executable, "-c", PYTHON, *arguments], self.folder)

    def commands(self, model: Path, *options: str, suffix: str = "") -> list[Cost]:
        """Luigi and `postedit`, whose outputs bear their names."""
        shutil.rmtree(self.folder / "work", ignore_errors=True)
        options += ("--threads", "1", "--output")
        luigi = [*LUIGI, "PostEdit", "--work-dir", "work", "--model", model, *options, f"luigi{suffix}"]
        return [measure(luigi, self.folder), self.postedit("apply", model, *options, f"postedit{suffix}")]

    def apply(self, feature: str, model: Path, *options: str) -> None:
        costs = self.commands(model, "--mt", "job.mt", "--src", "job.src", *options)
        costs.append(self.python("edit", model, *options))
        if len({(self.folder / name).read_bytes() for name in ("luigi", "postedit", "python")}) > 1:
            sys.exit(f"{feature}: the interfaces give unlike outputs.")
        self.report(feature, *costs)

    def time_fast(self, model: Path) -> None:
        self.apply("`--mode fast`", model, "--mode", "fast")

    def time_glossary(self, model: Path) -> None:
        """The job's commonest words as its post-editors translate them, and made-up terms beside those."""
        lexicon = read_json(model / open_model(model).weights / LEXICON, Lexicon)
        words = [word for word, _ in Counter(re.findall(r"[^\W\d_]{4,}", " ".join(self.src))).most_common()]
        known = [(word, lexicon.preferred[word]) for word in words if word in lexicon.preferred]
        terms = [(word, lexicon.spellings.get(other, other)) for word, other in known[:TERMS]]
        chance = random.Random(1)
        for number in range(5 * len(self.mt)):  # Every second one starts with a word of the job.
            made = "".join(chance.choices(string.ascii_lowercase, k=9))
            terms.append((f"{chance.choice(words)} {made}" if number % 2 else made, made[::-1]))
        with (self.folder / "terms.csv").open("w", encoding="utf-8", newline="") as file:
            csv.writer(file).writerows([(self.corpus.source_lang, self.corpus.target_lang), *terms])
        self.apply(f"Glossary of {len(terms):,} terms", model, "--glossary", "terms.csv")

    def time_folder(self, model: Path) -> None:
        (self.folder / "files").mkdir()
        for at, batch in enumerate(batches(self.mt, self.src, SEGMENTS_A_FILE)):
            pairs = zip(batch["src"], batch["mt"], strict=True)
            write_xml(self.folder / "files" / f"{at}.xlf", XLIFF, pairs, self.corpus)
        costs = self.commands(model, "--mt", "files", "--annotate", suffix="-files")
        self.report(f"XLIFF files of {SEGMENTS_A_FILE}, `--annotate`", *costs, None)

    def time_engine(self, model: Path) -> None:
        """The engine only copies, so the cost is ours."""
        self.report("`--mt-command`", *self.commands(model, "--src", "job.mt", "--mt-command", "cat"), None)

    def time_pipe(self, model: Path) -> None:
        apply = [*POSTEDIT, "apply", model, "--mt", "-", "--src", "job.src", "--threads", "1"]
        self.report(
            "`--mt -`", None, measure(["sh", "-c", 'cat job.mt | "$@"', "-", *apply], self.folder), None
        )

    def time_server(self, model: Path) -> None:
        with serving(model) as (pid, port):
            ask(port, "/edit", batches(self.mt, self.src, SEGMENTS_A_REQUEST))
            self.report(f"`serve`, {SEGMENTS_A_REQUEST} segments a request", None, usage(pid), None)

    def time_teaching(self, model: Path) -> None:
        one, other = (Path(shutil.copytree(model, self.folder / name)) for name in ("one", "other"))
        for method in ("learn", "forget"):
            self.report(
                f"`{method}`", None, self.postedit(method, one, "--train", "job"), self.python(method, other)
            )
            if method == "learn":
                self.apply("Recalling what was learnt", one)
                self.report("`rules`", None, self.postedit("rules", one), None)

    def time_replay(self, _: Path) -> None:
        self.report("`replay`", None, self.postedit("replay", "--train", "job", *self.corpus.languages), None)


def write_triples(prefix: Path, sides: Sequence[list[str]]) -> None:
    prefix.parent.mkdir(exist_ok=True)
    for suffix, lines in zip((".src", ".mt", ".pe"), sides, strict=True):
        write_lines(prefix.with_suffix(suffix), lines)


def main() -> None:
    parser, names = corpus_parser(__doc__, "apertium"), [*MODELS, "model", *OF_ANY_MODEL]
    parser.add_argument("features", nargs="*", help=f"some of: {', '.join(names)}")
    parser.add_argument("--model", type=lambda name: Path(name).resolve())
    parser.add_argument("--size", type=int, help="of the usual job (1,000 segments, or 200 with --model)")
    args = parse(parser)
    corpus, size = args.corpus, args.size or (200 if args.model else 1000)
    own = [name for name in names if name not in (MODELS if args.model else ("model", "fast"))]
    if unknown := set(args.features) - set(own):
        parser.error(f"there is no feature {min(unknown)}. Choose from: {', '.join(own)}")
    train, test, dev = map(corpus.sides, ("train", "test", "dev"))
    # What test and dev lack for the large job is held out of training.
    kept = len(train[0]) - max(0, 10 * size - len(test[0]) - len(dev[0]))
    if kept < len(train[0]) * (1 if args.model else 0.5):
        parser.error(f"{corpus.folder} cannot spare {10 * size:,} unseen segments. Lower --size")
    unseen = [[*one, *other, *rest[kept:]] for one, other, rest in zip(test, dev, train, strict=True)]
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        write_triples(folder / "train", [side[:kept] for side in train])
        jobs = [Job(folder / str(n), corpus, [side[:n] for side in unseen]) for n in (size, 10 * size)]

        def ready(kind: str) -> Path:
            model = args.model or folder / kind
            if not model.exists():
                corpus.train(model, *MODELS[kind].split(), train=folder / "train")
            return model

        Job(folder / "warm-up", corpus, [side[:10] for side in unseen]).python("edit", ready("memory"))
        header("Feature", "Segments", "Luigi", "`postedit`", "Python")
        for feature in args.features or own:
            for job in jobs:
                if feature in OF_ANY_MODEL:
                    getattr(job, f"time_{feature}")(ready("memory"))
                else:
                    job.apply(f"`{MODELS.get(feature, '--mode best')}`", ready(feature))


if __name__ == "__main__":
    main()
