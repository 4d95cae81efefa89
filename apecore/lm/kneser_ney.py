"""Interpolated modified Kneser-Ney language models, estimated as KenLM's `lmplz` does, in ARPA format."""

from collections.abc import Iterable, Iterator
from itertools import islice
from pathlib import Path
from typing import NamedTuple

import numpy as np

from apecore.lm.columns import join_rows, row_blocks, spell, strings
from apecore.lm.ngrams import Ngrams, Text, new_vocabulary, number_ngrams
from apecore.storage.corpus import Words
from apecore.storage.files import atomic_file

MARKERS = ("<unk>", "<s>", "</s>")
UNKNOWN, START, END = range(3)
DECIMALS = 4  # Of the base-10 logarithms that a model holds.
FALLBACK_DISCOUNTS = np.array([0, 0.5, 1, 1.5])  # Those of `lmplz --discount_fallback`.


class Level(NamedTuple):
    """The n-grams of one length."""

    example: np.ndarray
    probability: np.ndarray
    backoff: np.ndarray


def estimate(sentences: Iterable[Words], order: int) -> tuple[Text, list[str], list[Level]]:
    """The text that the levels' examples point into, its vocabulary, and the levels.

    Words of the text that are spelt like the markers `<s>`, `</s>` and `<unk>` are left out.
    """
    text, words = _encode(sentences)
    return text, words, _estimate(text, order)


def logarithms(values: np.ndarray) -> np.ndarray:
    return np.log10(values).round(DECIMALS)


def write_arpa(sentences: Iterable[Words], order: int, path: Path) -> None:
    text, words, levels = estimate(sentences, order)
    first, later = strings(words), strings(" " + word for word in words)
    with atomic_file(path) as file:
        sizes = "".join(f"ngram {n}={len(level.example)}\n" for n, level in enumerate(levels, 1))
        file.write(f"\\data\\\n{sizes}".encode())
        for n, level in enumerate(levels, 1):
            file.write(f"\n\\{n}-grams:\n".encode())
            for rows in row_blocks(len(level.example)):
                starts = level.example[rows]
                columns = [
                    spell(logarithms(level.probability[rows]), "%.4f\t"),
                    *((later if i else first)[text.words[starts + i]] for i in range(n)),
                    spell(logarithms(level.backoff[rows]), "\t%.4f\n" if n < order else "%.0s\n"),
                ]
                file.write(join_rows(columns))
        file.write(b"\n\\end\\\n")


def _encode(sentences: Iterable[Words]) -> tuple[Text, list[str]]:
    """The sentences between their markers, after one segment for each marker so that all are unigrams."""
    vocabulary, markers = new_vocabulary(MARKERS), frozenset(MARKERS)
    clean = (s if markers.isdisjoint(s) else [word for word in s if word not in markers] for s in sentences)
    parts = [Text.encode([[marker] for marker in MARKERS], vocabulary)]
    while batch := [["<s>", *sentence, "</s>"] for sentence in islice(clean, 10_000)]:
        parts.append(Text.encode(batch, vocabulary))
    return Text.join(parts), list(vocabulary)


def _estimate(text: Text, order: int) -> list[Level]:
    ngrams = list(number_ngrams(text, order))
    levels: list[Level] = []
    for n, counts in enumerate(_adjusted_counts(text, ngrams)):
        example = ngrams[n].example
        if n == 0:
            context, contexts = np.zeros(len(example), np.int32), 1
            shorter = np.full(len(example), 1 / (len(example) - 1))  # Nothing predicts <s>.
        else:
            context, contexts = ngrams[n - 1].at[example], len(levels[-1].example)
            shorter = levels[-1].probability[ngrams[n - 1].at[example + 1]]
        discount = _discounts(counts)[np.minimum(counts, 3)]
        totals = np.bincount(context, counts, contexts)
        freed = np.bincount(context, discount, contexts)
        backoff = np.divide(freed, totals, out=np.ones(contexts), where=totals > 0)
        probability = (counts - discount) / np.maximum(totals, 1)[context] + backoff[context] * shorter
        if n == 0:
            probability[START] = 1
        else:
            levels[-1].backoff[:] = backoff
        levels.append(Level(example, probability, np.ones(len(example))))
    return levels


def _adjusted_counts(text: Text, ngrams: list[Ngrams]) -> Iterator[np.ndarray]:
    """How many distinct words precede each n-gram; plain counts for the longest, and after <s>."""
    for n, (at, example) in enumerate(ngrams):
        real = at[len(MARKERS) :]
        counts = np.bincount(real[real >= 0], minlength=len(example))
        if n + 1 < len(ngrams):
            preceded = np.bincount(at[ngrams[n + 1].example + 1], minlength=len(example))
            counts = np.where(text.words[example] == START, counts, preceded)
        if n == 0:
            counts[START] = 0
        yield counts


def _discounts(counts: np.ndarray) -> np.ndarray:
    """What to take from counts of 0, 1, 2, and 3 or more (Chen & Goodman 1998, equation 26)."""
    seen = np.bincount(np.minimum(counts, 5), minlength=6)[1:5]
    if not seen[:3].all():
        return FALLBACK_DISCOUNTS
    times = np.arange(1, 4)
    discounts = times - (times + 1) * seen[0] / (seen[0] + 2 * seen[1]) * seen[1:] / seen[:3]
    return np.concatenate(([0], discounts)) if (discounts > 0).all() else FALLBACK_DISCOUNTS
