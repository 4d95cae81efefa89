"""Making new MT from a post-edit, by undoing the edits that translators really made."""

from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import groupby
from random import Random
from typing import NamedTuple

from rapidfuzz.distance import Prefix

from apecore.storage.corpus import Words
from apecore.text.edits import differences

Span = tuple[str, ...]
MAX_SPAN = 4
PRIOR_COUNT = 2  # Keeps a span that was seen and edited once from being undone every time.
MAX_RARE_COUNT = 50  # A word seen at most this often also gets the mistakes of similar words.
ANALOGY_BOOST = 2  # Those are made more often than in real MT, since a model cannot memorise them.
RATE_SHAPE = 2  # Of the gamma distribution of a segment's error rate.


class Mistake(NamedTuple):
    """What the MT had for a span of the post-edit, and how many words further on."""

    words: Span
    distance: int = 0


class Analogy(NamedTuple):
    """A mistake in one word, to be made in other words of its kind."""

    word: str
    mistake: Mistake

    def apply(self, other: str) -> Mistake:
        shared = max((Prefix.similarity(self.word, word) for word in self.mistake.words), default=0)
        stem = self.word[:shared]
        cut = len(self.word) - len(stem)
        if cut > 3 or len(stem) < min(3, len(self.word)):
            return self.mistake
        new_stem = other[: max(1, len(other) - cut)]
        words = (
            new_stem + word[len(stem) :] if word.startswith(stem) else word for word in self.mistake.words
        )
        return Mistake(tuple(words), self.mistake.distance)


@dataclass(frozen=True)
class Noise:
    """Each table gives the chance of a mistake, and the mistakes to draw from."""

    by_span: dict[Span, tuple[float, list[Mistake]]]
    by_kind: dict[str, tuple[float, list[Analogy]]]
    word_counts: Counter[str]
    starts: frozenset[Span]

    @classmethod
    def learn(cls, mt: list[Words], pe: list[Words]) -> Noise:
        mistakes: dict[Span, list[Mistake]] = defaultdict(list)
        for mt_words, pe_words in zip(mt, pe, strict=True):
            for span, mistake in _mistakes(mt_words, pe_words):
                mistakes[span].append(mistake)
        spans = (span for words in pe for size in range(1, MAX_SPAN + 1) for span in _spans(words, size))
        seen = Counter(filter(mistakes.__contains__, spans))
        by_span = {span: (len(made) / (seen[span] + PRIOR_COUNT), made) for span, made in mistakes.items()}

        word_counts = Counter(word for words in pe for word in words)
        kind_counts: Counter[str] = Counter()
        analogies: dict[str, list[Analogy]] = defaultdict(list)
        for word, count in word_counts.items():
            if count <= MAX_RARE_COUNT:
                kind_counts[_kind(word)] += count
                analogies[_kind(word)] += (Analogy(word, mistake) for mistake in mistakes.get((word,), ()))
        by_kind = {
            kind: (len(made) / (kind_counts[kind] + PRIOR_COUNT), made) for kind, made in analogies.items()
        }
        return cls(by_span, by_kind, word_counts, frozenset(span[:2] for span in by_span))

    def corrupt(self, pe: Words, rng: Random, mean_rate: float = 1.3) -> Words:
        """Like real MT, some segments come out almost right and a few very wrong."""
        rate = rng.gammavariate(RATE_SHAPE, mean_rate / RATE_SHAPE)
        words = tuple(pe)
        placed: list[tuple[float, Span]] = []
        position = 0
        while position < len(words):
            size, (made, distance) = self._draw(words[position : position + MAX_SPAN], rate, rng)
            if distance:
                distance += size - 1 if distance > 0 else 0
                # A word that was moved inside the sentence stays before its full stop.
                place = position + distance + (0.5 if distance > 0 else -0.5)
                placed.append((min(place, len(words) - (0.5 if words[-1].isalnum() else 1.5)), made))
            else:
                placed.append((position, made))
            position += size
        return [word for _, made in sorted(placed) for word in made] or pe

    def _draw(self, ahead: Span, rate: float, rng: Random) -> tuple[int, tuple[Span, int]]:
        """How many of the words ahead to replace, and with what."""
        for size in range(len(ahead) if ahead[:2] in self.starts else 1, 0, -1):
            if (known := self.by_span.get(ahead[:size])) and rng.random() < rate * known[0]:
                return size, rng.choice(known[1])
        word, count = ahead[0], self.word_counts[ahead[0]]
        similar = self.by_kind.get(_kind(word)) if count <= MAX_RARE_COUNT else None
        # The less that is known of a word itself, the more it borrows.
        if similar and rng.random() < ANALOGY_BOOST * rate * similar[0] * 10 / (count + 10):
            return 1, rng.choice(similar[1]).apply(word)
        return 1, (ahead[:1], 0)


def _kind(word: str) -> str:
    """Case and ending, which stand in for a part of speech."""
    return ("A" if word[0].isupper() else "a") + word[-2:]


def _spans(words: Words, size: int) -> Iterator[Span]:
    return zip(*(words[offset:] for offset in range(size)), strict=False)


def _mistakes(mt: Words, pe: Words) -> Iterator[tuple[Span, Mistake]]:
    stretches = differences(mt, pe)
    # For each deleted word: its places in the MT, with the matching places in the post-edit.
    deleted: dict[str, list[tuple[int, int]]] = defaultdict(list)
    for start, end, new_start, _ in stretches:
        for index in range(start, end):
            deleted[mt[index]].append((index, new_start))
    moved_from: dict[int, tuple[int, int]] = {}
    for _, _, new_start, new_end in stretches:
        for index in range(new_start, new_end):
            if places := deleted.get(pe[index]):
                moved_from[index] = min(places, key=lambda place: abs(place[1] - index))
                places.remove(moved_from[index])
    moved = {mt_index for mt_index, _ in moved_from.values()}

    for start, end, new_start, new_end in stretches:
        wrong = tuple(mt[index] for index in range(start, end) if index not in moved)
        runs = groupby(
            range(new_start, new_end),
            lambda index: moved_from[index][0] - index if index in moved_from else None,
        )
        for offset, run in runs:
            indices = list(run)
            first, span = indices[0], tuple(pe[index] for index in indices)
            if offset is None:
                yield from _replacements(span, wrong)
                wrong = ()
            elif len(span) <= MAX_SPAN:
                place = moved_from[first][1]
                yield span, Mistake(span, place - first - len(span) if place > first else place - first)
        if wrong and new_start and len(wrong) <= MAX_SPAN:
            yield (pe[new_start - 1],), Mistake((pe[new_start - 1], *wrong))


def _replacements(span: Span, wrong: Span) -> Iterator[tuple[Span, Mistake]]:
    """A long rewrite is cut into even pieces, which other sentences have a chance to hold."""
    pieces = -(-len(span) // MAX_SPAN)
    for piece in range(pieces):
        right, made = (
            part[len(part) * piece // pieces : len(part) * (piece + 1) // pieces] for part in (span, wrong)
        )
        yield right, Mistake(made)
