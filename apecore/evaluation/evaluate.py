"""Scoring every system of a model beside the untouched MT: the content of scores.json."""

from collections.abc import Callable, Mapping, Sequence

from apecore.editing.judge.judge import NEGATION_ADDED, NEGATION_LOST, PAIR_BROKEN
from apecore.editing.respacing import SPACING
from apecore.evaluation.analysis import analyse
from apecore.evaluation.gate import SIGNIFICANCE
from apecore.evaluation.review import Review
from apecore.evaluation.scores import MT, SHIPPED, Evaluation, Scores, SystemScores, Verdict
from apecore.metrics.scorer import Scorer
from apecore.metrics.significance import bootstrap
from apecore.metrics.ter import improved_and_deteriorated
from apecore.storage.corpus import Words
from apecore.text.content_words import ContentWords

NO_REVIEW = Review()
TER_EDITS = ("insertions", "deletions", "substitutions", "shifts")


def evaluate(
    mt: Sequence[str],
    pe: Sequence[str],
    outputs: Mapping[str, Sequence[str]],
    shipped: str | None,
    scorer: Scorer,
    words: Callable[[str], Words],
    content: ContentWords,
    review: Review = NO_REVIEW,
) -> Evaluation:
    """Score `outputs`, by name. The shipped one is analysed, or, where none ships, the last one."""
    texts = {MT: mt, **outputs}
    statistics = {name: scorer.statistics(text, pe) for name, text in texts.items()}
    estimates = {
        name: {metric: bootstrap(scorer.metrics[metric], rows) for metric, rows in statistics[name].items()}
        for name in texts
    }

    def score(name: str) -> SystemScores:
        improved, deteriorated = improved_and_deteriorated(statistics[MT]["ter"], statistics[name]["ter"])
        return SystemScores(
            **scorer.scores(statistics[name]),
            intervals={metric: estimate.interval() for metric, estimate in estimates[name].items()},
            p_values={
                metric: estimate.p_better_than(estimates[MT][metric])
                for metric, estimate in estimates[name].items()
            },
            modified=sum(old != new for old, new in zip(mt, texts[name], strict=True)),
            improved=improved,
            deteriorated=deteriorated,
            ter_edits=dict(zip(TER_EDITS, statistics[name]["ter"].sum(axis=0).tolist(), strict=False)),
            negations_lost=review.segments_with(name, NEGATION_LOST),
            negations_added=review.segments_with(name, NEGATION_ADDED),
            pairs_broken=review.segments_with(name, PAIR_BROKEN),
            refused=review.refused.get(name, {}),
        )

    systems = {name: score(name) for name in texts}
    systems[SHIPPED] = systems[shipped or MT]
    analysed = shipped or list(texts)[-1]
    return Evaluation(
        len(pe), systems, analyse(analysed, mt, texts[analysed], pe, scorer, words, content, review)
    )


def summarise(
    gates: Mapping[str, Verdict],
    shipped: str | None,
    scorer: Scorer,
    dev: Evaluation,
    test: Evaluation | None,
) -> Scores:
    if shipped is None:
        closest = min(gates.values(), key=lambda gate: gate.ter).reason
        verdict = f"The model returns the MT unchanged: {closest[0].lower()}{closest[1:]}"
    else:
        evaluation, name = (test, "test") if test else (dev, "held-out dev")
        verdict = f"On the {evaluation.segments:,} {name} segments, the model {effect(evaluation)}."
        if shipped == SPACING:
            verdict += f" It edits only spacing, not all of which TER can see. {gates[shipped].reason}"
    return Scores(verdict, shipped, dict(gates), scorer.signatures, dev, test)


def effect(evaluation: Evaluation) -> str:
    mt, model = evaluation.systems[MT], evaluation.systems[SHIPPED]
    counts = f"improving {model.improved:,} and worsening {model.deteriorated:,}"
    if model.ter == mt.ter:
        return f"leaves TER at {mt.ter:.2f}, {counts}"
    change = f"TER {mt.ter:.2f} to {model.ter:.2f}"
    if model.ter > mt.ter:
        return f"makes the MT worse ({change}), {counts}"
    removed = f"removes {1 - model.ter / mt.ter:.1%} of the MT's errors"
    doubt = ", which could be chance" if model.p_values["ter"] >= SIGNIFICANCE else ""
    return f"{removed} ({change}{doubt}), {counts}"
