"""Learning a `Lexicon` from triples: by alignment, and then from what post-editors do against it."""

from collections import Counter, defaultdict
from collections.abc import Iterable
from itertools import chain
from typing import NamedTuple

from msgspec.structs import replace

from apecore.editing.judge.capitals import has_own_capital
from apecore.editing.judge.content import is_translated
from apecore.editing.judge.familiarity import bigrams
from apecore.editing.judge.lexicon import Lexicon
from apecore.editing.judge.negators import Negators, negators
from apecore.editing.judge.verbatim import looks_verbatim
from apecore.editing.judge.wording import Wording, folded
from apecore.lm.alignment import Link, expected_links
from apecore.storage.corpus import Corpus
from apecore.text.content_words import ContentWords, is_word
from apecore.text.tokens import Tokenizers, looks_raw

MAX_CELLS = 8_000_000  # Of alignment. A larger corpus is sampled, which bounds time and memory.
OFTEN = 0.2  # How often post-editors must drop or add a word before an edit may.
MIN_NEGATED = 0.1  # How often a source word must be translated with a negator to count as a negation.
MIN_MISTAKES = 8  # For each time that a post-edit has the word, and one more.
MIN_NOVELTY = 0.4  # A segment with fewer new bigrams than this is familiar to any model.


class Row(NamedTuple):
    source: Wording
    mt: Wording
    pe: Wording


def learn_lexicon(train: Corpus, text: Tokenizers) -> Lexicon:
    sides = train.src or train.mt, train.mt, train.pe
    every = 1 + sum(len(src) * len(pe) for src, _, pe in zip(*sides, strict=True)) // MAX_CELLS
    source, mt, pe = ([Wording.of(words) for words in side[::every]] for side in sides)
    rows, links = list(map(Row, source, mt, pe, strict=True)), _align(source, pe)
    both = links + (_align(source, mt) if train.src else [])
    # The commonest short words come and go with the grammar, unless each has one steady translation.
    steady = {link.source for link in links if len(link.source) > 2 and _is_one_to_one(link)}
    source_function, function = (
        ContentWords.learn(each.words for each in side).function_words for side in (source, pe)
    )
    lexicon = Lexicon(
        from_source=train.src is not None,
        sources=_table((link.target, link.source, link.chosen_by_target) for link in both),
        translations=_table(
            (link.source, link.target, link.chosen_by_source) for link in both if _is_usual(link, function)
        ),
    )
    of_mt = negators(text.target.language)
    of_source = negators(text.source.language) if train.src else of_mt
    # The rule on negation answers for these, if it can count them on both sides.
    listed = set(filter(of_source.count, lexicon.translations)) if of_mt.listed else set()
    pairs = Counter(chain.from_iterable(set(bigrams(each.words)) for each in mt))
    novelty = sorted(
        sum(pairs[pair] == 1 for pair in bigrams(each.words)) / (len(each.words) + 2) for each in mt
    )
    return replace(
        lexicon,
        spellings=_spellings(train.pe[::every]),
        optional=_optional(lexicon, rows, source_function) | listed,
        free=_free(lexicon, rows)
        | {word for word in function if lexicon.likeliest_source(word) not in steady},
        preferred={
            link.source: link.target for link in links if link.chosen_by_source > max(2, link.sources / 2)
        },
        reworded=_reworded(sides[0][::every], pe),
        negatives=_negatives(lexicon, both, rows, of_source, of_mt),
        followers=_table((left, right, 1) for left, right in sorted(pairs)),
        typical_novelty=novelty[len(novelty) * 2 // 3],
        usual_novelty=max(MIN_NOVELTY, novelty[len(novelty) * 49 // 50]),
        mistakes=_mistakes(mt, pe),
        follows_case=_follows_case(train),
        punctuation_apart=text.target.tokenized and not looks_raw(each.text for each in mt),
    )


def _align(source: list[Wording], target: list[Wording]) -> list[Link]:
    words = set(filter(is_word, set(chain.from_iterable(each.distinct for each in source + target))))
    return expected_links(
        *([[word for word in each.words if word in words] for each in side] for side in (source, target))
    )


def _is_one_to_one(link: Link) -> bool:
    return link.chosen_by_source > 0.7 * link.sources and link.chosen_by_target > 0.7 * link.targets


def _is_usual(link: Link, function_words: frozenset[str]) -> bool:
    if link.target in function_words:
        return link.chosen_by_source >= 0.4 * link.sources
    return link.chosen_by_source >= 0.04 * link.sources or link.chosen_by_target >= 0.3 * link.targets


def _table(entries: Iterable[tuple[str, str, float]]) -> dict[str, str]:
    table: dict[str, dict[str, float]] = defaultdict(dict)
    for key, word, count in entries:
        table[key][word] = table[key].get(word, 0) + count
    return {key: " ".join(sorted(words, key=words.__getitem__, reverse=True)) for key, words in table.items()}


def _spellings(post_edits: list[list[str]]) -> dict[str, str]:
    counts = Counter(map(str.lower, chain.from_iterable(post_edits)))
    commonest = {folded(word): word for word, _ in reversed(counts.most_common())}
    return {plain: word for plain, word in commonest.items() if plain != word}


def _often(chances: Iterable[Iterable[str]], events: Iterable[Iterable[str]], share: float) -> frozenset[str]:
    """The words that are in `events` more than once, and for this share of their `chances`."""
    seen, times = (Counter(chain.from_iterable(side)) for side in (chances, events))
    return frozenset(word for word, count in times.items() if count > 1 and count >= share * seen[word])


def _optional(lexicon: Lexicon, rows: list[Row], function_words: frozenset[str]) -> frozenset[str]:
    sources = [row.source.distinct for row in rows]
    dropped = [
        [word for word in source.distinct if not is_translated(lexicon, word, pe)] for source, _, pe in rows
    ]
    short = {word for word in function_words & _often(sources, dropped, OFTEN / 4) if len(word) < 4}
    return _often(sources, dropped, OFTEN) | short | {word for word in function_words if len(word) < 3}


def _free(lexicon: Lexicon, rows: list[Row]) -> frozenset[str]:
    added = (
        [
            word
            for word in pe.distinct - source.distinct
            if lexicon.sources_of(word).isdisjoint(source.distinct)
        ]
        for source, _, pe in rows
    )
    return _often((row.pe.distinct for row in rows), added, OFTEN)


def _mistakes(mt: list[Wording], pe: list[Wording]) -> frozenset[str]:
    in_mt, in_pe = (Counter(chain.from_iterable(each.distinct for each in side)) for side in (mt, pe))
    return frozenset(word for word, count in in_mt.items() if count >= MIN_MISTAKES * (1 + in_pe[word]))


def _follows_case(train: Corpus) -> bool:
    rows = zip(train.src or (), train.mt, train.pe, strict=False)
    lowered = [pe[0].islower() for source, mt, pe in rows if pe and has_own_capital(mt, source)]
    return sum(lowered) > 0.8 * len(lowered) + 10


def _reworded(source: list[list[str]], post_edits: list[Wording]) -> frozenset[str]:
    verbatim = set(filter(looks_verbatim, set(chain.from_iterable(source))))
    found = [verbatim.intersection(words) for words in source]
    changed = (
        [folded(word) for word in words if word not in pe.text]
        for words, pe in zip(found, post_edits, strict=True)
    )
    return _often((map(folded, words) for words in found), changed, 0.5)


def _negatives(
    lexicon: Lexicon, links: list[Link], rows: list[Row], of_source: Negators, of_mt: Negators
) -> dict[str, str]:
    strength: dict[str, float] = defaultdict(float)
    for link in links:
        if (
            link.chosen_by_target >= MIN_NEGATED * link.sources
            and link.source.isalpha()
            and of_mt.count(link.target)
        ):
            strength[link.source] += link.chosen_by_target
    seen, negated = Counter[tuple[str, str]](), Counter[tuple[str, str]]()
    for source, *targets in rows:
        candidates = [word for word in source.words if word in strength]
        if candidates and not of_source.count(source.text):
            # Alignment also gives some of a negator to the words beside the one that called for it.
            word = max(candidates, key=strength.__getitem__)
            for target in targets:
                pairs = [
                    (word, partner) for partner in ("", *lexicon.translations_of(word) & target.distinct)
                ]
                seen.update(pairs)
                negated.update(pairs if of_mt.count(target.text) else ())
    negatives = {
        word: set[str]()
        for word in strength
        if negated[word, ""] >= max(1 if of_source.roots(word) else 2, MIN_NEGATED / 2 * seen[word, ""])
    }
    for link in links:
        pair = link.source, link.target
        its_own = link.chosen_by_target >= 0.3 * link.targets or of_mt.roots(link.target)
        if (
            link.source in negatives
            and its_own
            and link.chosen_by_source >= 0.5
            and 2 * negated[pair] < seen[pair]
        ):
            negatives[link.source].add(link.target)
    return {word: " ".join(sorted(carriers)) for word, carriers in negatives.items()}
