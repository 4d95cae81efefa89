"""Scores as plain text."""

from collections.abc import Sequence

from apecore.evaluation.scores import MT, Scores
from apecore.metrics import METRIC_LABELS


def table(rows: Sequence[Sequence[str]]) -> list[str]:
    """Aligned columns: the first to the left, the others to the right."""
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    return [
        "  ".join([row[0].ljust(widths[0]), *map(str.rjust, row[1:], widths[1:], strict=True)]).rstrip()
        for row in rows
    ]


def score_lines(scores: Scores) -> list[str]:
    """Each system beside the MT, on the test set if there is one, and then the verdict."""
    evaluation = scores.test or scores.dev
    rows = [["test" if scores.test else "held-out dev", *METRIC_LABELS.values(), "improved", "deteriorated"]]
    for name, system in evaluation.systems.items():
        figures = [f"{getattr(system, metric):.2f}" for metric in METRIC_LABELS]
        if name == MT:
            rows.append(["MT, untouched", *figures, "", ""])
        else:
            rows.append([name, *figures, f"{system.improved:,}", f"{system.deteriorated:,}"])
    return [*table(rows), scores.verdict]
