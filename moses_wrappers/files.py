"""The files that the stages of either engine exchange, all in Moses's formats, and `moses.ini`."""

import re
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import NamedTuple

from apecore.errors import UserError
from apecore.storage.corpus import Words, read_words
from moses_wrappers.escaping import escape, unescape

# As in Moses, `f` is the side that is read and `e` the side that is written.
TRAIN_F, TRAIN_E, TUNE_F, TUNE_E = "train.f", "train.e", "tune.f", "tune.e"
FORWARD, REVERSE, ALIGNED = "forward.align", "reverse.align", "aligned.grow-diag-final-and"
TABLE, LM, INI = "phrase-table.gz", "lm.arpa.gz", "moses.ini"
INPUT = "input"  # The whole `f` side of the training data, not escaped and with nothing left out.
DECODER = "decoder"  # A folder: the same model as arrays, for the embedded decoder.
CHAIN = "chain.json"  # The folders of a saved system's links, in order.
LONGEST_TRAINING_SEGMENT = 100

# A weight vector has these four, then one weight for each score of the phrase table.
DECODER_FEATURES = ("WordPenalty0", "PhrasePenalty0", "Distortion0", "LM0")
WORD_PENALTY, PHRASE_PENALTY, DISTORTION, LANGUAGE_MODEL = range(4)
TABLE_SCORES = slice(4, None)

TEMPLATE = """\
[input-factors]
0

[mapping]
0 T 0

[distortion-limit]
{distortion_limit}

[feature]
UnknownWordPenalty
WordPenalty
PhrasePenalty
PhraseDictionaryMemory name=TranslationModel0 num-features={scores} path={table} \
input-factor=0 output-factor=0 table-limit={table_limit}
Distortion
KENLM name=LM0 factor=0 path={lm}

[weight]
UnknownWordPenalty0= 1
{weights}
"""


class Config(NamedTuple):
    """What `moses.ini` says."""

    weights: Sequence[float]
    distortion_limit: int
    table_limit: int = 20  # The most options for one phrase; 0 is no limit.

    @classmethod
    def read(cls, path: Path) -> "Config":
        text = path.read_text(encoding="utf-8")

        def value(pattern: str) -> str:
            if not (match := re.search(pattern, text, re.MULTILINE)):
                raise UserError(f"{path} is damaged: nothing matches {pattern}")
            return match[1]

        names = (*DECODER_FEATURES, "TranslationModel0")
        weights = [float(weight) for name in names for weight in value(f"^{name}=(.+)").split()]
        return cls(weights, int(value(r"\[distortion-limit\]\s+(\d+)")), int(value(r"table-limit=(\d+)")))

    def write(self, path: Path, folder: Path = Path()) -> None:
        """Moses looks for the table and the language model in `folder`, from its working directory."""
        weights = [f"{weight:.6g}" for weight in self.weights]
        lines = [f"{name}= {weight}" for name, weight in zip(DECODER_FEATURES, weights, strict=False)]
        lines.append(f"TranslationModel0= {' '.join(weights[TABLE_SCORES])}")
        values = self._asdict() | {"weights": "\n".join(lines), "scores": len(weights[TABLE_SCORES])}
        path.write_text(TEMPLATE.format(table=folder / TABLE, lm=folder / LM, **values), encoding="utf-8")


def write_pairs(f_side: Iterable[Words], e_side: Iterable[Words], f_path: Path, e_path: Path) -> int:
    """Write and count the pairs that Moses's tools can take: an empty or very long side breaks them."""
    count = 0
    with f_path.open("w", encoding="utf-8") as f_file, e_path.open("w", encoding="utf-8") as e_file:
        for f, e in zip(f_side, e_side, strict=True):
            if f and e and max(len(f), len(e)) <= LONGEST_TRAINING_SEGMENT:
                f_file.write(escape(f) + "\n")
                e_file.write(escape(e) + "\n")
                count += 1
        for file in () if count else (f_file, e_file):
            # With nothing to learn from, this gives every tool input, and a model that copies.
            file.write(".\n")
    return count


def read_tuning_set(corpus: Path) -> tuple[list[Words], list[Words]]:
    return list(map(unescape, read_words(corpus / TUNE_F))), list(map(unescape, read_words(corpus / TUNE_E)))
