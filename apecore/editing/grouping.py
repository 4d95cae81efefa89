"""Edits that make sense only together: both ends of a move, and both of a pair of quotes or brackets."""

from collections import defaultdict
from collections.abc import Iterator, Sequence

from apecore.storage.corpus import Words
from apecore.text.edits import WordEdit

_PAIRS = "() [] （） 【】 《》 「」 『』 ¿? ¡! \"\" '' `' `` «» »« ‹› ›‹ “” „“ „” ”” ‘’ ‚‘"
_OPENERS: dict[str, list[str]] = {"&quot;": ["&quot;"]}  # By the mark that closes them.
for _opening, _closing in map(tuple, _PAIRS.split()):
    _OPENERS.setdefault(_closing, []).append(_opening)
    _OPENERS.setdefault(_opening, [])
_MARKS = frozenset(_OPENERS)

Owner = tuple[str, int]  # The group of an edit, or the place of a word that stays.


def regroup(words: Words, edits: Sequence[WordEdit]) -> Sequence[WordEdit]:
    """The edits, with the groups that depend on each other made one, at the lowest of their confidences."""
    if len(edits) < 2:
        return edits
    removed = [word for edit in edits for word in words[edit.start : edit.end]]
    added = [word for edit in edits for word in edit.words]
    links = [] if set(map(str.lower, removed)).isdisjoint(map(str.lower, added)) else [*_moves(words, edits)]
    links += () if _MARKS.isdisjoint(removed + added) else _pairs(words, edits)
    if not links:
        return edits
    parents: dict[Owner, Owner] = {}

    def root(owner: Owner) -> Owner:
        while (parent := parents.get(owner, owner)) != owner:
            parents[owner] = owner = parents.get(parent, parent)
        return owner

    for link in links:
        first, second = sorted(map(root, link))
        parents[second] = first
    groups = [root(("group", edit.group))[1] for edit in edits]
    lowest: dict[int, float] = {}
    for edit, group in zip(edits, groups, strict=True):
        lowest[group] = min(edit.confidence, lowest.get(group, edit.confidence))
    return [
        WordEdit(*edit[:3], group, lowest[group], *edit[5:])
        for edit, group in zip(edits, groups, strict=True)
    ]


def _moves(words: Words, edits: Sequence[WordEdit]) -> Iterator[tuple[Owner, Owner]]:
    """A word that moves to or from the start of a sentence changes its case."""
    deleted_by = {word.lower(): edit for edit in edits for word in words[edit.start : edit.end]}
    for edit in edits:
        for word in edit.words:
            other = deleted_by.get(word := word.lower(), edit)
            if other.group != edit.group and word not in map(
                str.lower, (*other.words, *words[edit.start : edit.end])
            ):
                yield ("group", edit.group), ("group", other.group)


def _pairs(words: Words, edits: Sequence[WordEdit]) -> Iterator[tuple[Owner, Owner]]:
    """The owners of both marks of each pair, before the edits and after."""
    old: list[tuple[str, Owner]] = []
    new: list[tuple[str, Owner]] = []
    position = 0
    for edit in (*edits, WordEdit(len(words), len(words), (), 0)):
        kept = [(words[at], ("word", at)) for at in range(position, edit.start) if words[at] in _MARKS]
        old += kept + [
            (word, ("group", edit.group)) for word in words[edit.start : edit.end] if word in _MARKS
        ]
        new += kept + [(word, ("group", edit.group)) for word in edit.words if word in _MARKS]
        position = edit.end
    for marks in (old, new):
        unclosed: dict[str, list[Owner]] = defaultdict(list)
        for mark, owner in marks:
            if opening := next(filter(unclosed.get, _OPENERS[mark]), None):
                yield unclosed[opening].pop(), owner
            else:
                unclosed[mark].append(owner)
