"""Do no harm: a system ships only if it beats the untouched MT on data that nothing was tuned on."""

from collections.abc import Mapping, Sequence
from operator import lt

from msgspec.structs import replace
from rapidfuzz.distance import Levenshtein

from apecore.editing.respacing import SPACING
from apecore.evaluation.scores import Decision, Verdict
from apecore.metrics.ngram_metrics import chrf_score, chrf_statistics
from apecore.metrics.scorer import Scorer
from apecore.metrics.significance import bootstrap
from apecore.metrics.ter import improved_and_deteriorated

SIGNIFICANCE = 0.1
# Two or three lucky segments can be enough for the bootstrap, so more are required.
MIN_IMPROVED = 5
EMPTY_OUTPUT_TER = 100
UNRELATED = "the post-edits look unrelated to their MT, so check that the files are in step"
Modes = dict[str, list[str]]  # The systems that could serve each mode.


def decide(
    mt: list[str], pe: list[str], outputs: dict[str, list[str]], scorer: Scorer, gate: bool, modes: Modes
) -> Decision:
    """With the gate off, each mode gets the last of its systems."""
    # Every system makes the edits of spacing alone, and must not pass on the strength of those.
    baseline, fallback = (outputs[SPACING], SPACING) if SPACING in outputs else (mt, None)
    verdicts = {
        name: assess_spacing(mt, texts, pe, scorer, gate)
        if name == SPACING
        else assess(baseline, texts, pe, scorer, gate)
        for name, texts in outputs.items()
    }
    best = {
        mode: choose({name: verdicts[name] for name in names}) or fallback for mode, names in modes.items()
    }
    return Decision(
        verdicts, best if gate else {mode: names[-1] if names else None for mode, names in modes.items()}
    )


def assess(
    mt: Sequence[str], output: Sequence[str], pe: Sequence[str], scorer: Scorer, enabled: bool = True
) -> Verdict:
    metric = scorer.metrics["ter"]
    before, after = metric.statistics(mt, pe), metric.statistics(output, pe)
    mt_ter, ter = (float(metric.score(rows.sum(axis=0))) for rows in (before, after))
    p_value = bootstrap(metric, after).p_better_than(bootstrap(metric, before))
    improved, _ = improved_and_deteriorated(before, after)

    moved = f"TER went from {mt_ter:.2f} to {ter:.2f}"
    passed = False
    if mt_ter == 0:
        finding = "the MT already equals its post-edits, so there is nothing to fix"
    elif mt_ter > EMPTY_OUTPUT_TER or unrelated(mt, pe):
        finding = UNRELATED
    elif list(output) == list(mt):
        finding = "no edit was likely enough to help"
    elif ter >= mt_ter:
        finding = f"{moved}, which is no gain"
    elif improved < MIN_IMPROVED:
        finding = f"{moved}, but only {improved} of them improved, which is too few to trust"
    elif p_value >= SIGNIFICANCE:
        finding = f"{moved}, which could be chance (p = {p_value:.3f})"
    else:
        passed, finding = True, f"{moved}, a significant gain (p = {p_value:.3f})"
    if not passed and not enabled:
        passed, finding = True, f"{finding}; it passes only because the gate is off"
    reason = f"On the {len(pe):,} held-out dev segments, {finding}."
    return Verdict(passed, reason, len(pe), round(mt_ter, 2), round(ter, 2), p_value)


def assess_spacing(
    mt: Sequence[str], output: Sequence[str], pe: Sequence[str], scorer: Scorer, enabled: bool = True
) -> Verdict:
    """TER cannot tell one kind of space from another, so it only must not rise, and characters decide."""
    verdict = assess(mt, output, pe, scorer)
    before, after = (list(map(Levenshtein.distance, texts, pe, strict=True)) for texts in (mt, output))
    closer, further = sum(map(lt, after, before, strict=True)), sum(map(lt, before, after, strict=True))
    helps = after.count(0) > before.count(0) or closer - further >= MIN_IMPROVED
    reason = (
        f"On the {len(pe):,} held-out dev segments, edits of spacing alone brought {closer:,} closer to the "
        f"post-edit and {further:,} further, and TER went from {verdict.mt_ter:.2f} to {verdict.ter:.2f}."
    )
    return replace(verdict, passed=(helps and verdict.ter <= verdict.mt_ter) or not enabled, reason=reason)


def unrelated(mt: Sequence[str], pe: Sequence[str]) -> bool:
    """Whether the MT of some other segment is often the closer to a post-edit.

    Against unrelated text, deleting words lowers TER, so a system that destroys the MT would seem to gain.
    """
    half = len(mt) // 2
    own, other = (chrf_score(chrf_statistics(texts, pe)) for texts in (mt, [*mt[half:], *mt[:half]]))
    return bool(3 * (other > own).sum() > (own > other).sum())


def choose(verdicts: Mapping[str, Verdict]) -> str | None:
    """The passing system with the lowest TER, the first of equals. None means returning the MT."""
    passing = [name for name, verdict in verdicts.items() if verdict.passed]
    return min(passing, key=lambda name: verdicts[name].ter, default=None)
