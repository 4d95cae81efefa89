"""The files that the stages of either engine exchange, all in Moses's formats."""

from collections.abc import Iterable
from pathlib import Path

from apecore.storage.corpus import Words, read_words
from apecore.text.moses_escapes import escape, unescape

# As in Moses, `f` is the side that is read and `e` the side that is written.
TRAIN_F, TRAIN_E, TUNE_F, TUNE_E = "train.f", "train.e", "tune.f", "tune.e"
FORWARD, REVERSE, ALIGNED = "forward.align", "reverse.align", "aligned.grow-diag-final-and"
TABLE, LM, INI = "phrase-table.gz", "lm.arpa.gz", "moses.ini"
INPUT = "input"  # The whole `f` side of the training data, not escaped and with nothing left out.
DECODER = "decoder"  # A folder: the same model as arrays, for the embedded decoder.
CHAIN = "chain.json"  # The folders of a saved system's passes, in order.
MAX_TRAINING_WORDS = 100


def write_pairs(f_side: Iterable[Words], e_side: Iterable[Words], f_path: Path, e_path: Path) -> int:
    """Write and count the pairs that Moses's tools can take: an empty or very long side breaks them."""
    count = 0
    with f_path.open("w", encoding="utf-8") as f_file, e_path.open("w", encoding="utf-8") as e_file:
        for f, e in zip(f_side, e_side, strict=True):
            if f and e and max(len(f), len(e)) <= MAX_TRAINING_WORDS:
                f_file.write(escape(f) + "\n")
                e_file.write(escape(e) + "\n")
                count += 1
        for file in () if count else (f_file, e_file):
            # The tools fail on empty input. This one pair gives a model that only copies.
            file.write(".\n")
    return count


def read_tuning_set(corpus: Path) -> tuple[list[Words], list[Words]]:
    return list(map(unescape, read_words(corpus / TUNE_F))), list(map(unescape, read_words(corpus / TUNE_E)))
