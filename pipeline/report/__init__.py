"""report.html: one self-contained page, without scripts, from which to decide whether to trust a model."""

from collections.abc import Mapping, Sequence
from typing import Any

import jinja2

from apecore.evaluation.gate import SIGNIFICANCE
from apecore.evaluation.scores import MT, SHIPPED, Scores
from apecore.metrics import METRIC_LABELS
from pipeline.overview import Overview
from pipeline.report.charts import Axis, line_chart


def render_report(
    scores: Scores,
    title: str,
    overview: Overview,
    funnel: Mapping[str, Any] | None = None,
    curves: Sequence[Mapping[str, Any]] = (),
    attention: Sequence[Mapping[str, Any]] = (),
) -> str:
    """`funnel` is `{"read": count, "dropped": {reason: count}}`. The others come from the neural stage."""
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader(__name__, "."),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters.update(number="{:,}".format, score="{:.2f}".format, signed="{:+.2f}".format)
    environment.filters.update(tenths="{:,.1f}".format, share="{:.1%}".format)
    environment.globals.update(
        metrics=METRIC_LABELS, MT=MT, SHIPPED=SHIPPED, Axis=Axis, SIGNIFICANCE=SIGNIFICANCE
    )
    charts = [line_chart(curves, "loss", "Training loss"), line_chart(curves, "ter", "TER on the tuning set")]
    return environment.get_template("page.html").render(
        title=title,
        overview=overview,
        scores=scores,
        evaluation=scores.test or scores.dev,
        funnel=funnel,
        charts=[chart for chart in charts if chart],
        attention=attention,
    )
