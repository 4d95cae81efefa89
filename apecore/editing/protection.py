"""Whether an edited segment still has the placeholders, markup, numbers and terms that it must have."""

import re
from collections import Counter
from collections.abc import Iterable
from itertools import groupby

from rapidfuzz.distance import Indel

from apecore.editing.apostrophes import keeps_quoting
from apecore.text.markup import Reader, markup_readers
from apecore.text.placeholders import (
    DOUBTFUL,
    FLAGGED_PRINTF,
    UNNUMBERED_PRINTF,
    Placeholder,
    find_placeholders,
)
from apecore.text.scripts import UNSPACED

# printf arguments and empty braces are filled in the order of the text, also inside a tag or an address.
_UNNUMBERED = re.compile(
    rf"%%|%[A-Z][A-Z0-9_]{{2}}|({FLAGGED_PRINTF}|{UNNUMBERED_PRINTF}|\{{(?:[:!][^{{}}]*+)?\}})"
)
_MOSES_QUOTE = re.compile("&quot;|&apos;")  # In the output of Moses's tokeniser, these are just punctuation.
_DATE_FIELDS = {"%B", "%H", "%I", "%M", "%Y", "%y"}  # strftime has them and printf does not.
_BOUNDARY = rf"(?!(?<=[^\W_{UNSPACED}])[^\W_{UNSPACED}])"  # Anywhere but inside a word.
_MARKUP = ("tag", "template", "choice", "brace", "reference", "markdown")
_HALF_COMPOUND = re.compile(r"(?:\b(?:und|oder|bzw\.|sowie|och|og|eller|ja|tai|és|vagy)|[)\]]) -\w")
_VERBATIM = ("option", "code")
_WHOLE_URL = re.compile(r"(?<!\S)[a-z]{2,12}://\S{1,200}(?!\S)")


class Protection:
    """An edit may leave the placeholders as they are, or bring them closer to those of the source."""

    def __init__(self, terms: Iterable[str] = ()) -> None:
        patterns = _any_term(terms)
        # Looking ahead finds terms that overlap.
        self._terms = re.compile(f"{_BOUNDARY}(?=({patterns}){_BOUNDARY})") if patterns else None

    def allows(self, old: str, new: str, source: str | None = None, tokenized: bool = False) -> bool:
        if tokenized and ("&" in old or "&" in new):
            old, new = _MOSES_QUOTE.sub("'", old), _MOSES_QUOTE.sub("'", new)
            source = source and _MOSES_QUOTE.sub("'", source)
        if tokenized and source and "://" in new:
            old, new = _cut_like(source, old), _cut_like(source, new)
        if self._terms and not _keeps_terms(
            *(self._terms.findall(text or "") for text in (old, new, source))
        ):
            return False
        if not tokenized and not keeps_quoting(old, new, source or ""):
            return False
        readers = markup_readers(old, new, source or "")
        before, after = _find(old, readers), _find(new, readers)
        if before == after:
            return True
        goal = before if source is None else _find(source, readers)
        trusted = _trusted_kinds(goal, None if tokenized else source)
        versions = [_without_prose(placeholders, trusted) for placeholders in (before, after, goal)]
        return (
            _counts_approach(*map(_counts, versions))
            and all(_order_approaches(*map(sequence, versions)) for sequence in (_arguments, _markup))
            and _mended_in_place(*map(_verbatim, versions))
        )


def _cut_like(source: str, text: str) -> str:
    """A URL that the tokeniser cut up in the source is the same URL when a post-editor writes it whole."""

    def pieces(url: re.Match[str]) -> str:
        found = re.search(rf"(?<!\S){' ?'.join(map(re.escape, url[0]))}(?!\S)", source)
        return found[0] if found else url[0]

    return _WHOLE_URL.sub(pieces, text)


def _find(text: str, readers: list[Reader]) -> list[Placeholder]:
    found = find_placeholders(text)
    for read in readers:
        found += read(text)
    return found


def _any_term(terms: Iterable[str]) -> str:
    """White space may lie between a term's pieces, so that "C++" is also found in tokenised text."""
    pieces = sorted({tuple(re.findall(r"\w+|\S", term)) for term in terms} - {()}, reverse=True)
    # Grouped by their first character, a long list of terms is not tried one by one.
    return "|".join(
        f"(?={re.escape(first)})(?:" + "|".join(r"\s*".join(map(re.escape, term)) for term in group) + ")"
        for first, group in groupby(pieces, key=lambda term: term[0][0])
    )


def _keeps_terms(old: list[str], new: list[str], source: list[str]) -> bool:
    """A term of the target language is not in the source, so that is no reason to drop one."""
    return Counter(old) <= Counter(new) <= Counter(old) | Counter(source)


def _has_choice(placeholders: list[Placeholder]) -> bool:
    return any(kind == "choice" for kind, _ in placeholders)


def _trusted_kinds(goal: list[Placeholder], source: str | None) -> set[str]:
    """A word after a dash is an option only beside a sure one, or where the source has such a word too."""
    kinds = {kind for kind, _ in goal}
    if "option" in kinds:
        return kinds | {"dashed"}
    return kinds - {"dashed"} if source is None or _HALF_COMPOUND.search(source) else kinds


def _without_prose(placeholders: list[Placeholder], trusted: set[str]) -> list[Placeholder]:
    prose = DOUBTFUL - trusted | (set() if _has_choice(placeholders) else {"count"})
    return [
        ("option" if kind == "dashed" else kind, text) for kind, text in placeholders if kind not in prose
    ]


def _counts(placeholders: list[Placeholder]) -> Counter[Placeholder | str]:
    """Kinds are counted too: "1,5" is not in a source that says "1.5", and yet must not be dropped."""
    return Counter([*placeholders, *("mnemonic" if kind == "shortcut" else kind for kind, _ in placeholders)])


def _counts_approach(
    old: Counter[Placeholder | str], new: Counter[Placeholder | str], goal: Counter[Placeholder | str]
) -> bool:
    return all(
        old[key] <= new[key] <= goal[key] or goal[key] <= new[key] <= old[key]
        for key in old.keys() | new.keys()
    )


def _arguments(placeholders: list[Placeholder]) -> list[str]:
    arguments = [argument for _, text in placeholders for argument in _UNNUMBERED.findall(text) if argument]
    is_date_format = "%s" not in arguments and not _DATE_FIELDS.isdisjoint(arguments)
    return [] if is_date_format else arguments


def _markup(placeholders: list[Placeholder]) -> list[str]:
    """What must keep its order to stay well nested. In an ICU message, that is everything."""
    everything = _has_choice(placeholders)
    return [text for kind, text in placeholders if everything or kind in _MARKUP]


def _order_approaches(old: list[str], new: list[str], goal: list[str]) -> bool:
    """Whether `new` lies on a shortest way from `old` to `goal`."""
    return old == new or Indel.distance(old, new) + Indel.distance(new, goal) == Indel.distance(old, goal)


def _verbatim(placeholders: list[Placeholder]) -> list[str]:
    return [text for kind, text in placeholders if kind in _VERBATIM]


def _mended_in_place(old: list[str], new: list[str], goal: list[str]) -> bool:
    """A mangled option may become the one that it stands for, and not another of the source's."""
    if not len(old) == len(new) == len(goal) or sorted(new) in (sorted(old), sorted(goal)):
        return True
    return all(after in (before, wanted) for before, after, wanted in zip(old, new, goal, strict=True))
