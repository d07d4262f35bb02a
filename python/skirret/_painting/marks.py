"""The marks that show data. A canvas gives them ROOT's style, and `plot()` Matplotlib's."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import PolyCollection
from numpy.typing import NDArray

Doubles = NDArray[np.float64]


class Points(NamedTuple):
    """The points of a graph or a histogram, with their errors."""

    x: Doubles
    y: Doubles
    # A row of the lower errors and a row of the upper ones.
    x_errors: Doubles
    y_errors: Doubles

    @classmethod
    def of_graph(cls, graph: Any) -> Points:
        """Returns a copy of a graph's points."""
        return cls(
            graph.GetX().copy(),
            graph.GetY().copy(),
            abs(graph._errors("X")),
            abs(graph._errors("Y")),
        )

    @classmethod
    def of_histogram(cls, histogram: Any) -> Points:
        """Returns a point for each displayed bin, with x errors that reach the bin's edges."""
        bins, edges = shown_bins(histogram.GetXaxis())
        contents = histogram._grid("contents")[bins]
        errors = histogram._grid("errors")[bins]
        y_errors = np.array([errors, errors])
        if histogram.GetBinErrorOption() != histogram.kNormal:
            getters = histogram.GetBinErrorLow, histogram.GetBinErrorUp
            y_errors = np.array([[*map(get, range(bins.start, bins.stop))] for get in getters])
        halves = np.diff(edges) / 2
        return cls(
            edges[:-1] + halves, finite(contents), np.array([halves, halves]), finite(y_errors)
        )

    def where(self, is_kept: NDArray[np.bool_]) -> Points:
        """Returns the points that a mask selects."""
        return Points(*(column[..., is_kept] for column in self))

    @property
    def lows(self) -> Doubles:
        return self.y - self.y_errors[0, :]

    @property
    def highs(self) -> Doubles:
        return self.y + self.y_errors[1, :]


def finite(values: Doubles) -> Doubles:
    """Replaces infinities by NaN, since Matplotlib skips only the latter."""
    return np.where(np.isfinite(values), values, np.nan)


def shown_bins(axis: Any) -> tuple[slice, Doubles]:
    """Returns the bins in an axis's displayed range, and their edges."""
    first = axis.GetFirst()
    last = axis.GetLast()
    edges = [axis.GetBinLowEdge(0), *axis._edges(), axis.GetBinUpEdge(axis.GetNbins() + 1)]
    return slice(first, last + 1), np.array(edges[first : last + 2])


def steps(axes: Axes, histogram: Any, **style: Any) -> Any:
    """Paints a histogram's displayed bins as a staircase."""
    bins, edges = shown_bins(histogram.GetXaxis())
    return axes.stairs(finite(histogram._grid("contents")[bins]), edges, **style)


def error_bars(
    axes: Axes, points: Points, has_x: bool = True, has_y: bool = True, **style: Any
) -> Any:
    """Paints points with error bars in x, in y or in both."""
    errors = points.y_errors if has_y else None, points.x_errors if has_x else None
    return axes.errorbar(points.x, points.y, *errors, **style)


def rectangles(
    axes: Axes, xs: Sequence[Doubles], ys: Sequence[Doubles], style: dict[str, Any]
) -> None:
    """Paints rectangles. `xs` has their left and right edges, and `ys` the lower and upper."""
    corners: Any = np.array([(xs[0], ys[0]), (xs[1], ys[0]), (xs[1], ys[1]), (xs[0], ys[1])])
    axes.add_collection(PolyCollection(corners.transpose(2, 0, 1), **style), autolim=False)


def cells(histogram: Any, array: str = "contents") -> tuple[Doubles, Doubles, Doubles]:
    """Returns the displayed x edges, y edges and contents, with a row for each bin of y."""
    (x_bins, x_edges), (y_bins, y_edges) = map(shown_bins, histogram._axes)
    return x_edges, y_edges, finite(histogram._grid(array)[x_bins, y_bins].T)


def smoothed(*columns: Doubles) -> list[Doubles]:
    """Interpolates more points, on a Catmull-Rom spline through these."""
    if len(columns[0]) < 3:
        return list(columns)
    fraction = np.linspace(0, 1, 8, endpoint=False)[:, None]
    curves = []
    for values in columns:
        starts = values[:-1]
        ends = values[1:]
        slopes = np.gradient(values)
        bend = (1 - fraction) * (slopes[:-1] - ends + starts) - fraction * (
            slopes[1:] - ends + starts
        )
        between = starts + fraction * (ends - starts) + fraction * (1 - fraction) * bend
        curves.append(np.append(between.T, values[-1]))
    return curves
