"""What a system changed, after table 2 of Bérard et al. (2017) and section 4 of Aikawa & Ruopp (2009)."""

from collections import Counter
from collections.abc import Callable, Sequence

import regex
from rapidfuzz.distance import Levenshtein

from apecore.evaluation.review import Review
from apecore.evaluation.scores import Analysis, Change, Fix, Operation, WordChanges
from apecore.metrics.ngram_metrics import bleu_score
from apecore.metrics.scorer import Scorer
from apecore.metrics.ter import edit_counts, ter_statistics
from apecore.storage.corpus import Words
from apecore.text.content_words import ContentWords
from apecore.text.edits import apply_edits, differences, find_edits, group_edits
from apecore.text.scripts import UNSPACED

OPERATIONS_LISTED = 8
LISTED = 20
# What a diff shows as one piece: a word, or any other character, with the space after it.
PIECE = regex.compile(rf"(?:[\w--[{UNSPACED}]]+|.)\s*", regex.V1 | regex.DOTALL)


def analyse(
    system: str,
    mt: Sequence[str],
    output: Sequence[str],
    pe: Sequence[str],
    scorer: Scorer,
    words: Callable[[str], Words],
    content: ContentWords,
    review: Review,
) -> Analysis:
    mt_words, output_words, pe_words = ([words(text) for text in side] for side in (mt, output, pe))
    harms = {index: found for index, found in review.faults.get(system, {}).items() if found}
    for index, (old, new, reference) in enumerate(zip(mt_words, output_words, pe_words, strict=True)):
        if index not in harms and content_changes([old], [new], [reference], content)[0].against_post_edit:
            harms[index] = ["drops a word that the post-edit has"]
    best, worst = best_and_worst(mt, output, pe, scorer, review.sources, harms)
    dropped, added = content_changes(mt_words, output_words, pe_words, content)
    return Analysis(
        system=system,
        operations=frequent_operations(mt_words, output_words),
        post_editor_operations=frequent_operations(mt_words, pe_words),
        fixes=frequent_fixes(mt_words, output_words, pe_words),
        best=best,
        worst=worst,
        dropped=dropped,
        added=added,
    )


def frequent_operations(mt: Sequence[Words], output: Sequence[Words]) -> list[Operation]:
    counts: Counter[tuple[str, str | None]] = Counter()
    for old, new in zip(mt, output, strict=True):
        edits = find_edits(old, new)
        deleted = sum(edit.end - edit.start for edit in edits)
        counts.update({("KEEP", None): len(old) - deleted, ("DEL", None): deleted})
        counts.update(("INS", word) for edit in edits for word in edit.words)
    return [
        Operation(operation, word, count, round(100 * count / counts.total(), 1))
        for (operation, word), count in (+counts).most_common(OPERATIONS_LISTED)
    ]


def frequent_fixes(mt: Sequence[Words], output: Sequence[Words], pe: Sequence[Words]) -> list[Fix]:
    gains: dict[tuple[str, str], list[int]] = {}
    for words, edited, reference in zip(mt, output, pe, strict=True):
        groups = group_edits(find_edits(words, edited))
        versions = [words, *(apply_edits(words, group) for group in groups)]
        before, *after = edit_counts(ter_statistics(versions, [reference] * len(versions))).tolist()
        for group, errors in zip(groups, after, strict=True):
            old = " … ".join(
                " ".join(words[edit.start : edit.end]) for edit in group if edit.start < edit.end
            )
            new = " … ".join(" ".join(edit.words) for edit in group if edit.words)
            gains.setdefault((old, new), []).append(before - errors)
    return [
        Fix(old, new, len(seen), sum(gain > 0 for gain in seen), sum(gain < 0 for gain in seen))
        for (old, new), seen in sorted(gains.items(), key=lambda item: -len(item[1]))[:LISTED]
    ]


def content_changes(
    mt: Sequence[Words], output: Sequence[Words], pe: Sequence[Words], content: ContentWords
) -> tuple[WordChanges, WordChanges]:
    """The content words dropped and added, and whether the post-edit disagrees."""

    def lost(old: Words, new: Words) -> Words:
        stretches = [
            (old[start:end], new[new_start:new_end])
            for start, end, new_start, new_end in differences(old, new)
        ]
        missing = Counter(map(str.lower, old)) - Counter(map(str.lower, new))  # So not merely moved.
        return [
            word for stretch in stretches for word in content.dropped(*stretch) if word.lower() in missing
        ]

    dropped: list[tuple[str, bool]] = []
    added: list[tuple[str, bool]] = []
    for old, new, reference in zip(mt, output, pe, strict=True):
        gone, come = lost(old, new), lost(new, old)
        # A word dropped here and another added there is a replacement that also moved.
        dropped += [(word, reference.count(word) >= old.count(word)) for word in gone[len(come) :]]
        added += [(word, reference.count(word) <= old.count(word)) for word in come[len(gone) :]]

    def tally(found: list[tuple[str, bool]]) -> WordChanges:
        counts = Counter(word for word, _ in found)
        return WordChanges(len(found), sum(wrong for _, wrong in found), counts.most_common(LISTED))

    return tally(dropped), tally(added)


def best_and_worst(
    mt: Sequence[str],
    output: Sequence[str],
    pe: Sequence[str],
    scorer: Scorer,
    src: Sequence[str | None],
    harms: dict[int, list[str]],
) -> tuple[list[Change], list[Change]]:
    """Ranked by Aikawa & Ruopp's footnote 5: the gain in sentence BLEU times the character edit rate.

    Changes that harm the meaning are the worst, whatever their score.
    """
    bleu = scorer.metrics["bleu"].statistics
    gains = bleu_score(bleu(output, pe), sentence=True) - bleu_score(bleu(mt, pe), sentence=True)
    impacts = {
        index: gain * Levenshtein.normalized_distance(mt[index], output[index])
        for index, gain in enumerate(gains.tolist())
        if gain or index in harms
    }

    def listed(ranked: list[int]) -> list[Change]:
        return [
            Change(
                i + 1,
                round(impacts[i], 2),
                mt[i],
                output[i],
                pe[i],
                diff(mt[i], output[i]),
                src[i] if src else None,
                harms.get(i, []),
            )
            for i in ranked[:LISTED]
        ]

    best = sorted((i for i in impacts if impacts[i] > 0 and i not in harms), key=lambda i: -impacts[i])
    worst = sorted(
        (i for i in impacts if impacts[i] < 0 or i in harms), key=lambda i: (i not in harms, impacts[i])
    )
    return listed(best), listed(worst)


def diff(old: str, new: str) -> list[tuple[str, str, str]]:
    """(kept, deleted, inserted) stretches of text. The kept and the inserted ones spell `new`."""
    old_pieces, new_pieces = PIECE.findall(old), PIECE.findall(new)
    stretches, done = [], 0
    for old_start, old_end, start, end in differences(
        [piece.strip() for piece in old_pieces], [piece.strip() for piece in new_pieces]
    ):
        kept, deleted, inserted = new_pieces[done:start], old_pieces[old_start:old_end], new_pieces[start:end]
        stretches.append(("".join(kept), "".join(deleted), "".join(inserted)))
        done = end
    return [*stretches, ("".join(new_pieces[done:]), "", "")]
