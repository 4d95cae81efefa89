"""Decoding part of the training data with a phrase table and a language model that have not seen it."""

import shutil
import tempfile
from collections.abc import Iterator, Sequence
from pathlib import Path

import xxhash

from apecore.storage.corpus import Words, read_words
from apecore.storage.lines import read_aligned, write_lines
from apecore.text.moses_escapes import escape
from moses_wrappers.engine import Engine
from moses_wrappers.files import ALIGNED, INI, INPUT, TRAIN_E, TRAIN_F


def fold_of(escaped_line: str, folds: int) -> int:
    """By content, so that a segment's duplicates are held out with it."""
    return xxhash.xxh3_64_intdigest(escaped_line.encode()) % folds


def decode_fold(
    engine: Engine, corpus: Path, aligned: Path, model: Path, fold: int, folds: int, scratch: Path
) -> list[Words]:
    """With one fold, nothing is held out. The alignment and the weights are those of the whole system."""
    segments = [words for words in read_words(corpus / INPUT) if fold_of(escape(words), folds) == fold]
    if folds == 1:
        return engine.translate(model, segments)
    rows = read_aligned([corpus / TRAIN_F, corpus / TRAIN_E, aligned / ALIGNED])
    rest = [row for row in rows if fold_of(row[0], folds) != fold]
    if not segments or not any(links for _, _, links in rest):
        return segments
    with tempfile.TemporaryDirectory(dir=scratch) as name:
        folder = Path(name)
        for column, file in enumerate((TRAIN_F, TRAIN_E, ALIGNED)):
            write_lines(folder / file, (row[column] for row in rest))
        engine.phrase_table(folder, folder, folder)
        engine.language_model(folder, folder)
        shutil.copyfile(model / INI, folder / INI)
        return engine.translate(folder, segments)


def interleave(corpus: Path, outputs: Sequence[Path]) -> Iterator[Words]:
    """The outputs of all folds, in the order of the training data."""
    folds = list(map(read_words, outputs))
    return (next(folds[fold_of(escape(words), len(folds))]) for words in read_words(corpus / INPUT))
