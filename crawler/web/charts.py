"""Charts as coordinates, which a template draws as SVG."""

from __future__ import annotations

import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from datetime import datetime
from itertools import accumulate, pairwise

Point = tuple[float, float]
Tick = tuple[float, str]

_CURVE_POINTS = 200
_DAY = 86_400


@dataclass(frozen=True, slots=True)
class Series:
    name: str
    points: list[Point]
    dots: list[tuple[Point, str]]  # each with what it stands for


@dataclass(frozen=True, slots=True)
class Chart:
    """Lines and ticks in percentages from the top left, so that they stretch but not their text."""

    lines: list[Series]
    across: list[Tick]
    up: list[Tick]


def harvest_chart(hits: Sequence[bool]) -> Chart:
    """A chart of how the number of hits grew with the number of tries."""
    totals = list(accumulate(hits, initial=0))
    steps = _round_steps(0, max(totals[-1], 4), whole=True)
    x, y = _scale(0, len(hits)), _scale(steps[-1], 0)
    tries = [*range(0, len(hits), math.ceil(len(hits) / _CURVE_POINTS)), len(hits)]
    return Chart(
        [Series("", [(x(count), y(totals[count])) for count in tries], [])],
        [(x(at), f"{at:,.0f}") for at in _round_steps(0, len(hits), whole=True) if at <= len(hits)],
        [(y(step), f"{step:,.0f}") for step in steps],
    )


def price_chart(histories: Mapping[str, Sequence[Point]]) -> Chart:
    """A line for each shop, of times and prices. A price holds until another is seen."""
    times, prices = zip(*(point for line in histories.values() for point in line), strict=True)
    margin = (max(prices) - min(prices)) * 0.1 or 1
    steps = _round_steps(max(0, min(prices) - margin), max(prices) + margin)
    first, last = min(times), max(times)
    x, y = _scale(first, last), _scale(steps[-1], steps[0])
    pattern = _time_pattern(last - first)

    def when(time: float) -> str:
        return datetime.fromtimestamp(time).strftime(pattern)

    lines = []
    for shop, history in histories.items():
        seen = [(x(time), y(price)) for time, price in history]
        stairs = [corner for old, new in pairwise(seen) for corner in ((new[0], old[1]), new)]
        labels = [f"{shop}, {when(time)}: {price:,.2f}" for time, price in history]
        lines.append(Series(shop, seen[:1] + stairs, list(zip(seen, labels, strict=True))))
    across = [(x(time), when(time)) for time in (first, (first + last) / 2, last)]
    return Chart(lines, across, [(y(step), f"{step:,.2f}") for step in steps])


def _time_pattern(span: float) -> str:
    if span < 600:
        return "%H:%M:%S"
    return "%d %b, %H:%M" if span < 3 * _DAY else "%d %b %Y"


def _scale(start: float, end: float) -> Callable[[float], float]:
    return lambda value: round(100 * (value - start) / (end - start), 2) if end != start else 50


def _round_steps(low: float, high: float, *, whole: bool = False) -> list[float]:
    """About five round numbers that take in both ends."""
    rough = max((high - low) / 5, 1 if whole else 0.01)
    power = 10.0 ** math.floor(math.log10(rough))
    step = next(power * factor for factor in (1, 2, 5, 10) if power * factor >= rough)
    return [step * count for count in range(math.floor(low / step), math.ceil(high / step) + 1)]
