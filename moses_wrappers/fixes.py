"""What a phrase-based system does most, read from the counts in its phrase table."""

from collections import Counter, defaultdict
from collections.abc import Iterator
from pathlib import Path

from xopen import xopen

from apecore.editing.kinds import Fix
from apecore.text.edits import differences
from apecore.text.moses_escapes import unescape
from apecore.text.tokens import surface
from moses_wrappers.corrector import PhraseCorrector
from moses_wrappers.files import TABLE

MAX_EXAMPLES = 3
CANDIDATES = 20  # For each fix that is asked for. The decoder makes only some of the commonest.

Phrase = tuple[str, ...]
Pair = tuple[Phrase, Phrase]


def list_fixes(corrector: PhraseCorrector, limit: int) -> list[Fix]:
    """Those that the decoder makes, in one of their commonest contexts. A record is that of training."""
    if corrector.needs_source:  # It translates afresh, and has no fixes of the MT.
        return []
    path = corrector.folder / "mt" / TABLE
    counts = Counter({pair: count for pair, count, _ in _rows(path) if count > 1 and _core(pair) == pair})
    wanted = dict(counts.most_common(limit * CANDIDATES))
    olds = {old for old, _ in wanted}
    contexts: dict[Pair, Counter[Pair]] = defaultdict(Counter)
    kept, seen = Counter[Phrase](), Counter[Phrase]()
    for (old, new), count, total in _rows(path):
        if old in olds:
            seen[old], kept[old] = total, count if old == new else kept[old]
        if (core := _core((old, new))) in wanted and core != (old, new):
            contexts[core][old, new] = count * len(old)
    fixes: list[Fix] = []
    for (old, new), made in wanted.items():
        examples = [pair for pair, _ in contexts[old, new].most_common(MAX_EXAMPLES)] or [(old, new)]
        outputs = corrector.decoders["mt"].best([unescape(before) for before, _ in examples])
        shown = [pair for pair, words in zip(examples, outputs, strict=True) if unescape(pair[1]) == words]
        if shown and len(fixes) < limit:
            record = made, kept[old], max(seen[old] - made - kept[old], 0)
            texts = [(_text(before), _text(after)) for before, after in shown]
            fixes.append(Fix(_text(old), _text(new), *record, True, texts))
        if len(fixes) == limit:
            break
    return fixes


def _rows(path: Path) -> Iterator[tuple[Pair, int, int]]:
    """Each pair, with its count and that of its first side."""
    with xopen(path, "rb", threads=0) as file:
        for line in file:
            old, new, _, _, counts, *_ = line.decode().split("|||")
            total, count = map(float, counts.split()[1:3])
            yield (tuple(old.split()), tuple(new.split())), round(count), round(total)


def _core(pair: Pair) -> Pair | None:
    """The one change that a pair makes. An insertion or a deletion keeps a word beside it."""
    old, new = pair
    stretches = differences(list(old), list(new))
    if len(stretches) != 1:
        return None
    start, end, first, last = stretches[0]
    if start == end or first == last:
        return (
            (old[start : end + 1], new[first : last + 1])
            if end < len(old)
            else (old[start - 1 :], new[first - 1 :])
        )
    return old[start:end], new[first:last]


def _text(words: Phrase) -> str:
    return " ".join(map(surface, unescape(words)))
