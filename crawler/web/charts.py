"""Charts as coordinates, which a template draws as SVG."""

from __future__ import annotations

import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from datetime import datetime
from itertools import accumulate

Point = tuple[float, float]
Price = tuple[float, float | None]  # and its time, which comes first; None ends the line
Tick = tuple[float, str]

_DAY = 86_400


@dataclass(frozen=True, slots=True)
class Series:
    name: str
    strokes: list[list[Point]]
    dots: list[tuple[Point, str]]  # each with what it stands for


@dataclass(frozen=True, slots=True)
class Chart:
    """Lines and ticks in percentages from the top left, so that they stretch but not their text."""

    lines: list[Series]
    across: list[Tick]
    up: list[Tick]
    mine: Tick | None = None  # the height of the user's own price


def harvest_chart(portions: Sequence[tuple[int, int]]) -> Chart:
    """Chart how the number of hits grew with the number of tries, given in portions."""
    tries, hits = (list(accumulate(counts, initial=0)) for counts in zip(*portions, strict=True))
    steps = _round_steps(0, max(hits[-1], 4), whole=True)
    x, y = _scale(0, tries[-1]), _scale(steps[-1], 0)
    return Chart(
        [Series("", [list(zip(map(x, tries), map(y, hits), strict=True))], [])],
        [(x(at), f"{at:,.0f}") for at in _round_steps(0, tries[-1], whole=True) if at <= tries[-1]],
        [(y(step), f"{step:,.0f}") for step in steps],
    )


def price_chart(histories: Mapping[str, Sequence[Price]], mine: float | None = None) -> Chart:
    """Draw a line for each shop. A price holds until the next, or until it is off sale."""
    times = [time for line in histories.values() for time, _ in line]
    prices = [price for line in histories.values() for _, price in line if price is not None]
    prices += [mine] if mine else []
    margin = (max(prices) - min(prices)) * 0.1 or 1
    steps = _round_steps(max(0, min(prices) - margin), max(prices) + margin)
    first, last = min(times), max(times)
    x, y = _scale(first, last), _scale(steps[-1], steps[0])
    pattern = _time_pattern(last - first)

    def when(time: float) -> str:
        return datetime.fromtimestamp(time).strftime(pattern)

    lines = []
    for shop, history in histories.items():
        strokes: list[list[Point]] = [[]]
        dots = []
        for time, price in history:
            strokes[-1] += [(x(time), height) for _, height in strokes[-1][-1:]]
            if price is None:
                strokes.append([])
            else:
                strokes[-1].append(point := (x(time), y(price)))
                dots.append((point, f"{shop}, {when(time)}: {price:,.2f}"))
        lines.append(Series(shop, list(filter(None, strokes)), dots))
    across = [(x(time), when(time)) for time in (first, (first + last) / 2, last)]
    up = [(y(step), f"{step:,.2f}") for step in steps]
    return Chart(lines, across, up, (y(mine), f"{mine:,.2f}") if mine else None)


def _time_pattern(span: float) -> str:
    if span < 600:
        return "%H:%M:%S"
    return "%d %b, %H:%M" if span < 3 * _DAY else "%d %b %Y"


def _scale(start: float, end: float) -> Callable[[float], float]:
    return lambda value: round(100 * (value - start) / (end - start), 2) if end != start else 50


def _round_steps(low: float, high: float, *, whole: bool = False) -> list[float]:
    """Return about five round numbers that take in both ends."""
    rough = max((high - low) / 5, 1 if whole else 0.01)
    power = 10.0 ** math.floor(math.log10(rough))
    step = next(power * factor for factor in (1, 2, 5, 10) if power * factor >= rough)
    return [step * count for count in range(math.floor(low / step), math.ceil(high / step) + 1)]
