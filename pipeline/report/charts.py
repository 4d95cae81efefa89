"""The geometry of the report's charts. The templates draw them."""

import math
from collections.abc import Iterable, Mapping, Sequence
from typing import Any, NamedTuple


class Axis:
    """A range between round numbers that holds all of `values`."""

    def __init__(self, values: Iterable[float]) -> None:
        ordered = sorted(values)
        low, high = ordered[0], ordered[-1]
        rough = (high - low or abs(high) or 1) / 5
        unit = 10 ** math.floor(math.log10(rough))
        step = next(unit * factor for factor in (1, 2, 5, 10) if unit * factor >= rough)
        first = math.floor(low / step)
        self.ticks = [
            round(step * index, 10) for index in range(first, max(math.ceil(high / step), first + 1) + 1)
        ]

    def percent(self, value: float) -> float:
        return round(100 * (value - self.ticks[0]) / (self.ticks[-1] - self.ticks[0]), 2)


class LineChart(NamedTuple):
    title: str
    x: Axis
    y: Axis
    lines: dict[str, list[tuple[float, float]]]


def line_chart(curves: Sequence[Mapping[str, Any]], measure: str, title: str) -> LineChart | None:
    """One line of `measure` by step for each curve, or None if it was never measured."""
    lines = {
        curve["name"]: [
            (point["step"], point[measure]) for point in curve["points"] if point[measure] is not None
        ]
        for curve in curves
    }
    points = [point for line in lines.values() for point in line]
    if not points:
        return None
    steps, values = zip(*points, strict=True)
    return LineChart(title, Axis([0, *steps]), Axis(values), lines)
