"""`moses.ini`: the weights and the limits of the search."""

import re
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from apecore.errors import UserError
from moses_wrappers.files import LM, TABLE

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
    def read(cls, path: Path) -> Config:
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
