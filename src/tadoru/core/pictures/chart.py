"""Line charts of positive numbers, on a logarithmic scale."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import pairwise
from typing import NamedTuple

from tadoru.core.pictures import svg
from tadoru.core.pictures.picture import Picture
from tadoru.core.pictures.svg import MUTED, Markup, element, group, label, line

Point = tuple[float, float]

_HEIGHT, _LEFT, _TOP, _BELOW = 260, 48, 26, 40
_MOST_DOTS = 60
# So that lines differ by more than their colours.
_DASHES = (None, "7 3", "2 3", "9 3 2 3")


class Series(NamedTuple):
    name: str
    points: Sequence[Point]  # those that are infinite or zero are not drawn
    remark: str = ""


class Panel(NamedTuple):
    title: str
    series: list[Series]
    ceiling: float = math.inf  # lines leave the panel here


@dataclass(frozen=True)
class Chart(Picture):
    """Panels side by side. Their series correspond, and the first panel's make the legend."""

    title: str
    summary: str
    x_name: str
    panels: list[Panel] = field(repr=False)

    def svg(self) -> str:
        listed = self.panels[0].series
        legend = 50 + max(svg.text_width(text) for s in listed for text in (s.name, s.remark))
        width = (svg.PAGE_WIDTH - 2 * svg.MARGIN - legend) / len(self.panels)
        body = [
            group(_panel(panel, self.x_name, width - _LEFT - 16), k * width + _LEFT, _TOP)
            for k, panel in enumerate(self.panels)
        ]
        body += [
            group(_key(series, k), width * len(self.panels) + 6, _TOP + 4 + 36 * k)
            for k, series in enumerate(listed)
        ]
        height = _TOP + max(_HEIGHT + _BELOW, 36 * len(listed))
        return svg.document(
            self.title, self.summary, body, width * len(self.panels) + legend, height
        )


def _stroke(points: Sequence[Point], number: int) -> Markup:
    return element(
        "polyline",
        points=" ".join(f"{x:.1f},{y:.1f}" for x, y in points),
        fill="none",
        stroke=_colour(number),
        stroke_width=2,
        stroke_linejoin="round",
        stroke_dasharray=_DASHES[number % len(_DASHES)],
    )


def _colour(number: int) -> str:
    return svg.SERIES[number % len(svg.SERIES)]


def _key(series: Series, number: int) -> list[Markup]:
    name, remark = label(34, 4, series.name), label(34, 18, series.remark, 11, MUTED)
    return [_stroke([(0, 0), (27, 0)], number), name, remark]


def _panel(panel: Panel, x_name: str, width: float) -> list[Markup]:
    lines = [list(filter(_is_drawable, series.points)) for series in panel.series]
    parts = [label(0, -12, panel.title, font_weight=600), line(0, _HEIGHT, width, _HEIGHT, MUTED)]
    if not any(lines):
        return [*parts, label(width / 2, _HEIGHT / 2, "nothing to draw", 12, MUTED, "middle")]
    xs, ys = zip(*(point for points in lines for point in points), strict=True)
    first, last = (min(xs), max(xs)) if max(xs) - min(xs) > 1e-9 else (xs[0] - 0.5, xs[0] + 0.5)
    low, high = min(ys), min(max(ys), panel.ceiling)
    room = (high / low) ** 0.05 * 1.01
    low, high = low / room, high * room

    def across(x: float) -> float:
        return 10 + (width - 20) * (x - first) / (last - first)

    def down(y: float) -> float:
        return _HEIGHT * math.log(high / y) / math.log(high / low)

    for y in _log_ticks(low, high):
        parts += (
            line(0, down(y), width, down(y)),
            label(-6, down(y) + 4, f"{y:,g}", 11, MUTED, "end"),
        )
    whole = all(isinstance(x, int) for x in xs)
    for x in _ticks(first, last, whole):
        parts.append(line(across(x), _HEIGHT, across(x), _HEIGHT + 4, MUTED))
        parts.append(label(across(x), _HEIGHT + 17, f"{x:,g}", 11, MUTED, "middle"))
    parts.append(label(width / 2, _HEIGHT + 35, x_name, 12, MUTED, "middle"))
    for k, points in reversed(list(enumerate(lines))):  # the first lies on top
        parts.append(_stroke(_clipped([(across(x), down(y)) for x, y in points]), k))
        for x, y in (point for point in points if point[1] <= high and len(points) <= _MOST_DOTS):
            tip = element("title", f"{panel.series[k].name}, {x_name} {x:,g}: {y:,.5g}")
            parts.append(element("circle", tip, cx=across(x), cy=down(y), r=3, fill=_colour(k)))
    return parts


def _is_drawable(point: Point) -> bool:
    return 0 <= point[0] < 1e12 and 1e-100 < point[1] < 1e100


def _clipped(points: list[Point]) -> list[Point]:
    """A line without its parts above the top of the panel."""
    kept = points[:1]
    for (x, y), (to_x, to_y) in pairwise(points):
        if y * to_y < 0:
            kept.append((x + (to_x - x) * y / (y - to_y), 0))
        kept.append((to_x, to_y))
    return [(x, y) for x, y in kept if y >= 0]


def _ticks(low: float, high: float, whole: bool = False) -> list[float]:
    """Up to nine round numbers, evenly spaced."""
    least = max((high - low) / 8, whole)
    unit = 10 ** math.floor(math.log10(least))
    step = next(k * unit for k in (1, 2, 5, 10) if k * unit >= least)
    return [k * step for k in range(math.ceil(low / step), math.floor(high / step) + 1)]


def _log_ticks(low: float, high: float) -> list[float]:
    if high < 4 * low:
        return _ticks(low, high)
    powers = range(math.floor(math.log10(low)), math.ceil(math.log10(high)))
    leads = (1, 2, 3, 5, 7) if high < 20 * low else (1, 2, 5) if high < 1000 * low else (1,)
    ticks = [y for power in powers for lead in leads if low <= (y := lead * 10.0**power) <= high]
    return ticks[:: len(ticks) // 12 + 1]
