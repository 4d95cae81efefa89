"""Words a second in training and in greedy decoding, beside OpenNMT-py and JoeyNMT where they are installed.

Each figure is the difference between a long and a minimal run of one command, which leaves out start-up.
All get the same tokenised text, and compute in float32, as the peers have no bfloat16 on a CPU.
On a CPU it is CPU seconds on one thread; with APE_DEVICE=cuda it is the clock's.
"""

import os
import sys
import tempfile
from importlib.util import find_spec
from itertools import cycle, islice
from pathlib import Path

from apecore.storage.lines import read_lines, write_lines
from benchmarks.corpora import corpus_parser, parse
from benchmarks.neural_peers import OURS, Command, joeynmt, opennmt
from benchmarks.timing import header, measure, row

DEVICE = os.environ.get("APE_DEVICE", "cpu")
EPOCHS, LINES = (1, 6000) if DEVICE == "cpu" else (6, 30_000)
TRAIN = """
from unittest.mock import patch
from neural.training.members import *
patch("neural.training.gradients.has_bfloat16", lambda device: False).start()
corpus, (prefix, budget, device) = Corpus.load(Path(sys.argv[1])), sys.argv[1:]
data = Data(corpus, None, Corpus(corpus.src[:1], corpus.mt[:1], corpus.pe[:1]))
settings = MemberSettings(budget=float(budget) / (1 if device == "cpu" else 4), evaluations=1, search="beam")
train_member(data, settings, 1, 1, Runtime(device, 1 if device == "cpu" else 4), Path())
"""
DECODE = """
from apecore.storage.corpus import read_words, write_words
from neural.corrector import *
mt, src = (list(read_words(Path(f"input.{side}"))) for side in ("mt", "src"))
member = load_member(Path("member"), Runtime(sys.argv[1]))
corrector = NeuralCorrector([member], Decoding(1, 1))
write_words(Path("output.pe"), map(apply_edits, mt, corrector.edits(mt, src)))
"""


def count_words(path: Path) -> int:
    """With an end marker for each line."""
    return sum(len(line.split()) + 1 for line in read_lines(path))


def count_lines(path: Path) -> int:
    return sum(1 for _ in read_lines(path))


def ours(corpus: Path, folder: Path, steps: int, device: str) -> tuple[Command, Command]:
    pe = corpus / "train.pe"
    budget = steps * OURS.batch_size * count_words(pe) / count_lines(pe) / 1e6
    train, decode = ([sys.executable, "-c", f"import sys{code}"] for code in (TRAIN, DECODE))
    return [*train, corpus / "train", str(budget), device], [*decode, device]


def seconds(command: Command, folder: Path, stdin: Path | None = None) -> float:
    cost = measure(command, folder, stdin)
    return cost.cpu_seconds if DEVICE == "cpu" else cost.wall_seconds


def decoding_seconds(command: Command, corpus: Path, folder: Path, lines: int) -> float:
    for side in ("src", "mt"):
        write_lines(folder / f"input.{side}", islice(cycle(read_lines(corpus / f"train.{side}")), lines))
    return seconds(command, folder, folder / "input.mt")


def main() -> None:
    corpus = parse(corpus_parser(__doc__, "it")).corpus.folder
    os.environ |= {"OMP_NUM_THREADS": "1", "TORCH_FORCE_NO_WEIGHTS_ONLY_LOAD": "1"}  # The peers save pickles.
    steps = EPOCHS * count_lines(corpus / "train.pe") // OURS.batch_size
    header("System", "Training, words a second", "Greedy decoding")
    for name, module, system in (
        ("chained-ape", "neural", ours),
        ("OpenNMT-py", "onmt", opennmt),
        ("JoeyNMT", "joeynmt", joeynmt),
    ):
        if not find_spec(module):
            continue
        with tempfile.TemporaryDirectory() as temporary:
            folder = Path(temporary)
            start_up = seconds(system(corpus, folder, 1, DEVICE)[0], folder)
            train, decode = system(corpus, folder, steps + 1, DEVICE)
            training = EPOCHS * count_words(corpus / "train.pe") / (seconds(train, folder) - start_up)
            start_up = decoding_seconds(decode, corpus, folder, 1)
            decoding = decoding_seconds(decode, corpus, folder, LINES) - start_up
            row(name, f"{training:,.0f}", f"{count_words(folder / 'output.pe') / decoding:,.0f}")


if __name__ == "__main__":
    main()
