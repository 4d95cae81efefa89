"""Edits of spacing alone: what post-editors do to the gaps between the words that they keep."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, islice, pairwise

import msgspec

from apecore.editing.corrector import Corrector, Segment
from apecore.storage.corpus import Words
from apecore.text.edits import WordEdit, kept_gaps
from apecore.text.spacing import ENOUGH_SEGMENTS, GAPS, Shape, mark_apostrophes, shapes
from apecore.text.tokens import Tokenizer, gaps_around, surface

SPACING = "spacing"  # The stage that its edits name.
MIN_SEGMENTS = 3  # Fewer say nothing about a kind of gap.
MIN_PROBABILITY = 0.6
_ANY = ""
_WORD_LIKE = frozenset({"word", "digit", "item"})
_TAGS = frozenset({"opening tag", "closing tag", "lone tag"})
_IN_SOURCE = _TAGS | {"item"}

# The edges on the left and right, the MT's gap, and whether the source has a space at the same tag.
Context = tuple[str, str, str, bool | None]


class Rule(msgspec.Struct, frozen=True):
    context: Context
    gap: str
    probability: float


class Respacing(msgspec.Struct, frozen=True):
    """A rule that keeps its gap is an exception to one that has `_ANY` for an edge."""

    rules: tuple[Rule, ...] = ()

    @classmethod
    def learn(cls, triples: Iterable[tuple[str | None, str, str]], tokenizer: Tokenizer) -> Respacing:
        if tokenizer.tokenized:
            return cls()
        counts: dict[Context, Counter[str]] = defaultdict(Counter)
        # A segment votes once, however often it or its gaps are repeated.
        for src, mt, pe in dict.fromkeys(islice(triples, ENOUGH_SEGMENTS)):
            for context, gap in set(_sightings(src, mt, pe, tokenizer)):
                counts[context][gap] += 1
        rules = [_rule(*item) for item in counts.items() if item[1].total() >= MIN_SEGMENTS]
        return cls(tuple(sorted(_needed(rules), key=str)))


def _sightings(src: str | None, mt: str, pe: str, tokenizer: Tokenizer) -> Iterator[tuple[Context, str]]:
    """What became of each gap between words that the post-editor kept. Two plain words are always apart."""
    old, new = tokenizer.words(mt), tokenizer.words(pe)
    edges = _edges(old, mt)
    places = [(at, to) for at, to in kept_gaps(old, new) if not edges[at - 1][1] == edges[at][0] == "word"]
    old_gaps, new_gaps = (gaps_around(old, mt), gaps_around(new, pe)) if places else ([], [])
    for at, to in places:
        if old_gaps[at] in GAPS and new_gaps[to] in GAPS:
            for context in chain(*_contexts(at, old, edges, old_gaps[at], src)):
                yield context, new_gaps[to]


def _rule(context: Context, counts: Counter[str]) -> Rule:
    gap, times = max(sorted(counts.items()), key=lambda item: item[1])
    probability = round((times + 1) / (counts.total() + 2), 3)  # Laplace's rule of succession
    return Rule(context, gap if probability >= MIN_PROBABILITY else context[2], probability)


def _needed(rules: list[Rule]) -> Iterator[Rule]:
    """Those that change a gap, and the exceptions to them."""
    changing = {rule.context[:3] for rule in rules if rule.gap != rule.context[2]}
    for rule in rules:
        left, right, gap, _ = rule.context
        if not changing.isdisjoint([(left, right, gap), (left, _ANY, gap), (_ANY, right, gap)]):
            yield rule


def _edges(words: Words, text: str) -> list[Shape]:
    edges = shapes(mark_apostrophes(words, text))
    if "-" in text:
        # A suffix such as "-ban" is spaced unlike other words.
        return [
            ("-", right) if word[0] == "-" else (left, right)
            for word, (left, right) in zip(words, edges, strict=True)
        ]
    return edges


def _contexts(place: int, words: Words, edges: list[Shape], gap: str, src: str | None) -> list[list[Context]]:
    """Those of the gap before `words[place]`, in levels from the narrowest to the widest."""
    left, right = edges[place - 1][1], edges[place][0]
    after = _source_has_space(words[place - 1], src, True) if left in _IN_SOURCE else None
    before = _source_has_space(words[place], src, False) if right in _IN_SOURCE else None
    wide: list[Context] = [(left, _ANY, gap, after)] * _decides(left, right)
    wide += [(_ANY, right, gap, before)] * _decides(right, left)
    return [[(left, right, gap, before if after is None else after)], wide]


def _decides(edge: str, other: str) -> bool:
    """A tag is spaced alike beside anything, and a punctuation mark beside anything like a word."""
    return edge in _TAGS or (other in _WORD_LIKE and edge not in _WORD_LIKE and edge != "unspaced")


def _source_has_space(word: str, src: str | None, after: bool) -> bool | None:
    head, found, tail = (src or "").partition(surface(word))
    neighbour = tail[:1] if after else head[-1:]
    return neighbour.isspace() if found and neighbour else None


class Respaced:
    """A corrector, followed by the rules of a `Respacing` on the gaps that it left alone."""

    def __init__(self, corrector: Corrector, respacing: Respacing) -> None:
        self._corrector, self._rules = corrector, {rule.context: rule for rule in respacing.rules}
        self.needs_source, self.max_words = corrector.needs_source, corrector.max_words
        changing = [rule.context for rule in respacing.rules if rule.gap != rule.context[2]]
        self._pairs = {(left, right) for left, right, _, _ in changing}
        # A segment needs one of these edges for any rule to match.
        self._signs = {right if left in (_ANY, "word") else left for left, right in self._pairs}

    def propose(self, segments: Sequence[Segment]) -> list[list[WordEdit]]:
        return list(map(self._respace, segments, self._corrector.propose(segments), strict=True))

    def _respace(self, segment: Segment, edits: list[WordEdit]) -> list[WordEdit]:
        words, pairs = segment.words, self._pairs
        edges = _edges(words, segment.mt)
        if self._signs.isdisjoint(chain.from_iterable(edges)):
            return edits
        gaps, touched = gaps_around(words, segment.mt), _touched(edits, edges)
        first_group = max((edit.group for edit in edits), default=0)
        added = []
        for place, ((_, left), (right, _)) in enumerate(pairwise(edges), 1):
            if place in touched or pairs.isdisjoint([(left, right), (left, _ANY), (_ANY, right)]):
                continue
            rule = self._rule(_contexts(place, words, edges, gaps[place], segment.src))
            if rule and rule.gap != gaps[place]:
                added.append(
                    WordEdit(place, place, (), first_group + place, rule.probability, SPACING, (rule.gap,))
                )
        return sorted(edits + added, key=lambda edit: (edit.start, edit.end))

    def _rule(self, levels: list[list[Context]]) -> Rule | None:
        for level in levels:
            if rules := [self._rules[context] for context in level if context in self._rules]:
                return max(rules, key=lambda rule: rule.probability)
        return None


def _touched(edits: list[WordEdit], edges: list[Shape]) -> set[int]:
    """The places of the gaps that the edits decide. Beside a word that replaces its like, the gap stays."""
    touched: set[int] = set()
    for start, end, words, *_, gaps in edits:
        new = _edges(list(words), " ".join(words)) if words and start < end and not gaps else None
        first = start + bool(new and new[0][0] == edges[start][0])
        last = end - bool(new and new[-1][1] == edges[end - 1][1])
        touched.update(range(first, last + 1))
    return touched
