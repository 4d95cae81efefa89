"""The statistics of systems' files against a file of post-edits, read in batches."""

import re
from collections.abc import Sequence
from itertools import islice
from pathlib import Path
from typing import NamedTuple

import numpy as np

from apecore.errors import UserError
from apecore.formats import read_scored
from apecore.metrics.scorer import Scorer, Statistics
from apecore.text.scripts import KANA, UNSPACED

# Small enough for a batch's words to stay in the processor's cache.
BATCH = 500


class Scored(NamedTuple):
    """For each file: its statistics, and in how many segments it differs from the first."""

    scorer: Scorer
    segments: int
    statistics: list[Statistics]
    modified: list[int]


def score_files(
    pe: Path,
    systems: Sequence[Path],
    metrics: Sequence[str],
    language: str | None,
    tokenized: bool,
    columns: str | None,
    encoding: str | None,
) -> Scored:
    rows = read_scored(pe, systems, language, columns, encoding)
    batch = list(islice(rows, BATCH))
    if not batch:
        raise UserError(f"{pe} has no post-edits to score against.")
    scorer = Scorer(language or unspaced_language([row[0] for row in batch]), tokenized, metrics)
    parts = []
    while batch:
        references, *outputs = zip(*batch, strict=True)
        statistics = [scorer.statistics(output, references) for output in outputs]
        modified = [sum(map(str.__ne__, outputs[0], output, strict=True)) for output in outputs]
        parts.append(Scored(scorer, len(batch), statistics, modified))
        batch = list(islice(rows, BATCH))
    return pooled(parts)


def pooled(files: Sequence[Scored]) -> Scored:
    statistics = [
        {name: np.concatenate([part[name] for part in system]) for name in system[0]}
        for system in zip(*(file.statistics for file in files), strict=True)
    ]
    modified = list(map(sum, zip(*(file.modified for file in files), strict=True)))
    return Scored(files[0].scorer, sum(file.segments for file in files), statistics, modified)


def unspaced_language(texts: Sequence[str]) -> str | None:
    """Japanese or Chinese, if the text is. Split at spaces, each of its segments would count as one word."""
    sample = " ".join(text[:200] for text in texts)
    kana, unspaced = (len(re.findall(f"[{script}]", sample)) for script in (KANA, UNSPACED))
    if unspaced <= len(sample.split()):
        return None
    return "ja" if kana > (unspaced - kana) / 10 else "zh"
