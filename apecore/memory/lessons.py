"""What one post-edit teaches: the fixes that turn the draft into it, each as a rule that could be used again.

A lesson depends on no other, so forgetting a post-edit is deleting its lesson.
"""

import struct
from collections.abc import Iterator
from itertools import chain, pairwise
from typing import NamedTuple
from zlib import crc32

import msgspec
from rapidfuzz.distance import Indel, Prefix

from apecore.editing.composing import composed
from apecore.editing.corrector import Segment
from apecore.memory.pieces import (
    IS_CONTENT,
    IS_UNSPACED,
    MASK,
    TAIL_LETTERS,
    Pieces,
    key,
    lower_first,
    plain_key,
    polynomial,
    source_keys,
)
from apecore.text.edits import differences

MAX_PIECES = 1000  # Of a segment.
MAX_OLD, MAX_NEW, MAX_KEPT_BETWEEN, MIN_STEM = 7, 9, 2, 2
# What a rule looks for: up to MAX_OLD pieces (0 is a gap), an ending of ENDING + n letters, or any word.
ENDING, ANY_WORD = MAX_OLD, MAX_OLD + TAIL_LETTERS + 1
WHOLE, PART, JOINED = range(3)  # A fix is one run of changes, a part of one, or two with the words between.
# The numbers of a fix. FIRST, SECOND and LAST are its new keys; for an ending, FIRST is added to the key.
START, PATTERN, RULE, SAME_CASE, IS_TERM, EXTENT, NEW_SIZE = range(7)
FIRST, SECOND, LAST, NEW_PLAIN, OLD_PLAIN, LIKENESS, MARKS = range(7, 14)
FIX_COLUMNS = 14
MAX_TERM_PIECES = 4
PIECE_CHANGED, GAP_CHANGED = 1, 2
BEFORE, AFTER = 0, 1

Run = tuple[int, int, int, int]


class Rewrite(NamedTuple):
    """`lead` and `trail` are white space, or the gap that was BEFORE or AFTER the old pieces."""

    pattern: int
    old: str
    new: str
    lead: str | int = BEFORE
    trail: str | int = AFTER
    follows_case: bool = False  # Then `old` and `new` are in lower case, and a capital is carried over.


class Lesson(msgspec.Struct, array_like=True, gc=False):
    """All but `rewrites`, which has one for each fix, and `changes` are 32-bit numbers."""

    pieces: bytes
    changes: bytes  # For each piece.
    post_edit: bytes
    source: bytes
    fixes: bytes
    rewrites: bytes


decode_lesson = msgspec.msgpack.Decoder(Lesson).decode
decode_rewrites = msgspec.msgpack.Decoder(list[Rewrite]).decode


def make_lesson(draft: Segment, pe: str) -> bytes | None:
    tokenizer, pe = draft.tokenizers.target, composed(pe)
    old = Pieces.of(draft.mt, draft.words, tokenizer.tokenized)
    new = old if pe == draft.mt else Pieces.of(pe, tokenizer.words(pe), tokenizer.tokenized)
    if max(len(old.texts), len(new.texts)) > MAX_PIECES:
        return None
    runs = [] if old is new else _runs(old, new)
    changes = bytearray(len(old.texts))
    for start, end, _, _ in runs:
        changes[start : end + 1] = [PIECE_CHANGED | GAP_CHANGED] * (end - start) + [GAP_CHANGED]
    fixes: dict[tuple[int, int], tuple[list[int], Rewrite]] = {}
    for extent, run in _variants(runs, old):
        for numbers, rewrite in _fixes(old, new, run, extent):
            fixes.setdefault((run[0], rewrite.pattern), (numbers, rewrite))
    ordered = [fixes[place] for place in sorted(fixes)]
    lesson = Lesson(
        old.rows(),
        bytes(changes),
        pack(list(map(key, new.texts))),
        pack(source_keys(draft.src)[:MAX_PIECES]),
        pack(list(chain.from_iterable(numbers for numbers, _ in ordered))),
        msgspec.msgpack.encode([rewrite for _, rewrite in ordered]),
    )
    return msgspec.msgpack.encode(lesson)


def span(pattern: int) -> int:
    """How many pieces a pattern covers."""
    return pattern if pattern <= ENDING else 1


def pack(numbers: list[int]) -> bytes:
    return struct.pack(f"<{len(numbers)}i", *numbers)


def _runs(old: Pieces, new: Pieces) -> list[Run]:
    """The stretches that differ, and as empty ones, the gaps that differ between pieces that stay."""
    runs, at, to = [], 0, 0
    for run in [*differences(old.texts, new.texts), (len(old.texts), 0, 0, 0)]:
        if old.gaps[at + 1 : run[0]] != new.gaps[to + 1 : to + run[0] - at]:
            kept = (
                (place, place - at + to) for place in range(max(at + 1, 2), min(run[0], len(old.texts) - 1))
            )
            runs += [(one, one, other, other) for one, other in kept if old.gaps[one] != new.gaps[other]]
        runs.append(run)
        at, to = run[1], run[3]
    return runs[:-1]


def _variants(runs: list[Run], old: Pieces) -> Iterator[tuple[int, Run]]:
    for run in runs:
        yield WHOLE, run
    for start, end, first, last in runs:
        if start < end and first < last and end - start + last - first > 2:
            ends = [(start, first), (end - 1, last - 1)]
            for at, to in enumerate(range(first, last), start) if end - start == last - first else ends:
                if not IS_UNSPACED(old.texts[at]):
                    yield PART, (at, at + 1, to, to + 1)
    for one, other in pairwise(runs):
        if other[0] - one[1] <= MAX_KEPT_BETWEEN:
            yield JOINED, (one[0], other[1], one[2], other[3])


def _fixes(old: Pieces, new: Pieces, run: Run, extent: int) -> Iterator[tuple[list[int], Rewrite]]:
    """The rule that repeats a change as it is, and any that generalise it."""
    start, end, first, last = run
    if end - start > MAX_OLD or last - first > MAX_NEW:
        return
    was, now = old.join(start, end), new.join(first, last)
    gaps = old.gaps[start], old.gaps[end]
    lead: str | int = new.gaps[first]
    trail: str | int = new.gaps[last] if now else ""
    if not was:
        was = gaps[0]
    elif extent == PART:
        lead, trail = BEFORE, AFTER
    else:
        lead = BEFORE if lead == gaps[0] else AFTER if lead == gaps[1] and not now else lead
        trail = AFTER if trail == gaps[1] and now else trail
    follows = start < end and was[:1].isupper() == now[:1].isupper()
    texts = (lower_first(was), lower_first(now)) if follows else (was, now)
    keys = [key(piece) for piece in new.texts[first:last]] or [0]
    described = [
        extent,
        last - first,
        keys[0],
        keys[min(1, len(keys) - 1)],
        keys[-1],
        plain_key(new.texts[first]),
        plain_key(old.texts[start]),
        int(100 * Indel.normalized_similarity(was.lower(), now.lower())),
        (start < end and not any(map(str.isalnum, was))) + 2 * (bool(now) and not any(map(str.isalnum, now))),
    ]

    def fix(rewrite: Rewrite, added: int | None = None) -> tuple[list[int], Rewrite]:
        term = added is None and extent != JOINED and _is_term(old.texts[start:end], new.texts[first:last])
        rule = crc32(msgspec.msgpack.encode(rewrite)) & MASK
        numbers = [start, rewrite.pattern, rule, start < end and not rewrite.follows_case, term, *described]
        if added is not None:
            numbers[FIRST] = added
        return numbers, rewrite

    yield fix(Rewrite(end - start, *texts, lead, trail, follows))
    if end - start == last - first == 1 and was.isalpha() and now.isalpha():
        if was != now and lower_first(was) == lower_first(now):
            yield fix(Rewrite(ANY_WORD, *("Aa" if was[0].isupper() else "aA")), 0)
        stem = Prefix.similarity(was, now)
        for size in range(max(1, len(was) - stem), min(len(was) - stem + 1, TAIL_LETTERS) + 1):
            if (cut := len(was) - size) >= MIN_STEM and len(now) - stem <= 2 * TAIL_LETTERS:
                added = (polynomial(now[cut:]) - polynomial(was[cut:])) & MASK
                yield fix(Rewrite(ENDING + size, was[cut:], now[cut:], follows_case=True), added)


def _is_term(old: list[str], new: list[str]) -> bool:
    """Whether content words give way to other words, and not just to other endings, which grammar decides."""
    if (
        not (new and any(plain_key(piece) & IS_CONTENT for piece in old))
        or max(len(old), len(new)) > MAX_TERM_PIECES
    ):
        return False
    was, now = " ".join(old).lower(), " ".join(new).lower()
    if IS_UNSPACED(was):
        return len(old) > 1 and len(new) > 1
    shorter = min(len(was), len(now))
    return max(map(len, new)) > 2 and Prefix.similarity(was, now) < max(
        shorter - TAIL_LETTERS, min(shorter, 4)
    )
