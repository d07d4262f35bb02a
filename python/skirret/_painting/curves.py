"""Paints histograms of one axis, graphs and functions, each as its option says."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.transforms import offset_copy

from skirret._graphics import options
from skirret._graphics.options import Words
from skirret._graphics.style import gStyle
from skirret._painting import marks, pens
from skirret._painting.marks import Doubles, Points
from skirret._painting.surface import Surface

_FORMS = frozenset(("l", "c", "p", "p0", "*", "b", "lf2"))
_MIN_SAMPLES = 500


class CurvePainter:
    """Paints one 1D histogram, graph or function. Call the method for its kind."""

    def __init__(self, surface: Surface, axes: Axes, item: Any, words: Words) -> None:
        self._surface = surface
        self._axes = axes
        self._item = item
        self._words = words

    def histogram(self) -> None:
        """Paints the item as a histogram: steps, bars, a curve, errors, markers or numbers."""
        histogram = self._item
        words = self._words
        points = Points.of_histogram(histogram)
        if "func" in words or not (points.y.any() or points.y_errors.any()):
            return
        has_errors = (
            options.has_errors(bool(histogram.GetSumw2N()), words) and points.y_errors.any()
        )
        bars = options.starting(words, "bar", "hbar") or words & {"b"}
        text = options.starting(words, "text")
        if bars:
            self._bars(points)
        elif not words & _FORMS and ("hist" in words or not (has_errors or text)):
            self._steps()
        if words & {"l", "c", "lf2"}:
            self._curve(points.x, points.y, fills_down=True)
        is_filled = (points.y != 0) | points.y_errors.any(axis=0)
        if has_errors:
            self._errors_of_bins(
                points if words & {"e0", "p0", "e3", "e4"} else points.where(is_filled)
            )
        elif words & {"p", "p0", "*"}:
            self._markers(points if "p0" in words else points.where(points.y != 0))
        if text:
            self._numbers(points.where(points.y != 0), text)

    def graph(self) -> None:
        """Paints the item as a graph: bands and fills first, then lines, errors and markers."""
        words = self._words
        points = Points.of_graph(self._item)
        has_errors = len(self._item._row_names) > 2 and "x" not in words
        if has_errors and words & {"2", "5"}:
            self._boxes(points, has_outline="5" in words)
        elif has_errors and words & {"3", "4"}:
            self._band(points, is_smooth="4" in words)
        if "f" in words and (fill := pens.fill(self._item)) and len(points.x):
            self._axes.fill(points.x, points.y, **fill, **self._next())
        if "b" in words and len(points.x):
            halves = np.full(
                len(points.x), np.ptp(points.x) / len(points.x) * gStyle["BarWidth"] / 2 or 0.5
            )
            self._rectangles((points.x - halves, points.x + halves), (0 * points.y, points.y))
        if words & {"l", "c"}:
            self._excluded_side(points)
            self._curve(points.x, points.y)
        if has_errors and not words & set("2345"):
            cap = 0 if "z" in words else gStyle["EndErrorSize"]
            self._error_bars(points, cap, has_lines=not words & {"||", "[]"})
        if words & {"p", "*"}:
            self._markers(points)

    def function(self) -> None:
        """Paints the item as a function, sampled over the visible part of its range."""
        function = self._item
        left, right = sorted(self._axes.get_xlim())
        left = max(left, function.GetXmin())
        right = min(right, function.GetXmax())
        if left < right:
            space = np.geomspace if self._axes.get_xscale() == "log" else np.linspace
            xs = space(left, right, max(function.GetNpx(), _MIN_SAMPLES))
            self._words -= {"c"}
            self._curve(xs, marks.finite(function._values(xs)), fills_down=True)

    def _next(self) -> dict[str, Any]:
        """Returns the keywords that put a mark above earlier ones, and name it after the item."""
        return {"zorder": self._surface.next_zorder(), "label": self._item.GetName()}

    def _steps(self) -> None:
        if fill := pens.data_fill(self._item):
            marks.steps(self._axes, self._item, fill=True, **fill, **self._next())
        baseline = None if "][" in self._words else 0
        marks.steps(
            self._axes, self._item, baseline=baseline, **pens.outline(self._item), **self._next()
        )

    def _curve(self, xs: Doubles, ys: Doubles, fills_down: bool = False) -> None:
        if "c" in self._words:
            xs, ys = marks.smoothed(xs, ys)
        if fills_down and (fill := pens.data_fill(self._item)):
            self._axes.fill_between(xs, ys, **fill, **self._next())
        self._axes.plot(xs, ys, **pens.line(self._item), **self._next())

    def _excluded_side(self, points: Points) -> None:
        """Paints a graph's exclusion zone: its line width's hundreds give the width and side."""
        width = 0.005 * int(self._item.GetLineWidth() / 100)
        fill = pens.fill(self._item)
        if not (width and fill and len(points.x) > 1):
            return
        to_ndc = self._axes.transData - self._surface.ndc
        line = to_ndc.transform(np.transpose([points.x, points.y]))
        dx, dy = np.gradient(line, axis=0).T
        normals = np.transpose([-dy, dx]) / np.hypot(dx, dy).clip(1e-12)[:, None]
        strip = to_ndc.inverted().transform(np.vstack([line, (line + width * normals)[::-1]]))
        self._axes.fill(*strip.T, **fill, **self._next())

    def _markers(self, points: Points) -> None:
        style = pens.marker(self._item)
        if "*" in self._words:
            style |= {
                "marker": (8, 2, 0),
                "markersize": 8 * self._item.GetMarkerSize(),
                "markeredgewidth": 1,
            }
        inside = self._inside(points)
        self._axes.plot(inside.x, inside.y, clip_on=False, **style, **self._next())

    def _inside(self, points: Points) -> Points:
        """Returns the points whose centres are inside the frame, the only ones that ROOT draws."""
        left, right = sorted(self._axes.get_xlim())
        bottom, top = sorted(self._axes.get_ylim())
        xs = points.x
        ys = points.y
        return points.where((left <= xs) & (xs <= right) & (bottom <= ys) & (ys <= top))

    def _errors_of_bins(self, points: Points) -> None:
        words = self._words
        if words & {"e3", "e4", "e5", "e6"}:
            return self._band(points, is_smooth=bool(words & {"e4", "e6"}))
        x_scale = 0 if words & {"x0", "ex0"} else 2 * gStyle["ErrorX"]
        points = points._replace(x_errors=points.x_errors * x_scale)
        if "e2" in words:
            self._boxes(points, has_outline=False)
        else:
            points = points if "e0" in words else self._inside(points)
            self._error_bars(points, gStyle["EndErrorSize"] * ("e1" in words))
        self._markers(points)

    def _error_bars(self, points: Points, cap: float, has_lines: bool = True) -> None:
        if not len(points.x):
            return
        line = pens.line(self._item)
        style = {
            "ecolor": line["color"],
            "elinewidth": line["linewidth"] * has_lines,
            "capthick": line["linewidth"],
        }
        has_x = bool(points.x_errors.any())
        has_y = bool(points.y_errors.any())
        bars = marks.error_bars(
            self._axes, points, has_x, has_y, fmt="none", capsize=cap, **style, **self._next()
        )
        for lines in bars[2]:
            lines.set_linestyle(line["linestyle"])

    def _boxes(self, points: Points, has_outline: bool) -> None:
        sides = points.x - points.x_errors[0], points.x + points.x_errors[1]
        self._rectangles(sides, (points.lows, points.highs), has_outline)

    def _band(self, points: Points, is_smooth: bool) -> None:
        columns = [points.x, points.lows, points.highs]
        xs, lows, highs = marks.smoothed(*columns) if is_smooth else columns
        style = pens.fill(self._item) or pens.outline(self._item)
        self._axes.fill_between(xs, lows, highs, **style, **self._next())

    def _bars(self, points: Points) -> None:
        widths = 2 * points.x_errors[0]
        lefts = points.x + widths * (self._item.GetBarOffset() - 0.5)
        sides = (lefts, lefts + widths * self._item.GetBarWidth())
        ends = (0 * points.y, points.y)
        if options.starting(self._words, "hbar"):
            sides, ends = ends, sides
        self._rectangles(sides, ends)

    def _rectangles(
        self, xs: Sequence[Doubles], ys: Sequence[Doubles], has_outline: bool = False
    ) -> None:
        if fill := pens.data_fill(self._item):
            marks.rectangles(self._axes, xs, ys, fill | self._next())
        if has_outline or not fill:
            marks.rectangles(self._axes, xs, ys, pens.outline(self._item) | self._next())

    def _numbers(self, points: Points, word: str) -> None:
        text_style = self._surface.style_of_numbers(self._item, word)
        lifted = offset_copy(self._axes.transData, self._surface.figure, y=4, units="points")
        for x, y in zip(points.x, points.y, strict=True):
            label = text_style.label(f"%{gStyle['PaintTextFormat']}" % y, x, y)
            self._axes.add_artist(label).set(transform=lifted, **self._next())
