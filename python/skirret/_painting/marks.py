"""The marks that stand for data. A canvas gives them ROOT's look, and `plot()` Matplotlib's."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import PolyCollection
from numpy.typing import NDArray

Doubles = NDArray[np.float64]


class Points(NamedTuple):
    x: Doubles
    y: Doubles
    # A row of the lower errors and a row of the upper ones.
    x_errors: Doubles
    y_errors: Doubles

    @classmethod
    def of_graph(cls, graph: Any) -> Points:
        return cls(
            graph.GetX().copy(),
            graph.GetY().copy(),
            abs(graph._errors("X")),
            abs(graph._errors("Y")),
        )

    @classmethod
    def of_histogram(cls, histogram: Any) -> Points:
        """One for each bin that is shown. Its errors of x reach to the bin's edges."""
        bins, edges = shown_bins(histogram.GetXaxis())
        contents, errors = histogram._grid("contents")[bins], histogram._grid("errors")[bins]
        y_errors = np.array([errors, errors])
        if histogram.GetBinErrorOption() != histogram.kNormal:
            getters = histogram.GetBinErrorLow, histogram.GetBinErrorUp
            y_errors = np.array([[*map(get, range(bins.start, bins.stop))] for get in getters])
        halves = np.diff(edges) / 2
        return cls(
            edges[:-1] + halves, finite(contents), np.array([halves, halves]), finite(y_errors)
        )

    def where(self, is_kept: NDArray[np.bool_]) -> Points:
        return Points(*(column[..., is_kept] for column in self))

    @property
    def lows(self) -> Doubles:
        return self.y - self.y_errors[0, :]

    @property
    def highs(self) -> Doubles:
        return self.y + self.y_errors[1, :]


def finite(values: Doubles) -> Doubles:
    """Matplotlib leaves out NaN, but not an infinity."""
    return np.where(np.isfinite(values), values, np.nan)


def shown_bins(axis: Any) -> tuple[slice, Doubles]:
    """The bins in an axis's range, and their edges."""
    first, last = axis.GetFirst(), axis.GetLast()
    edges = [axis.GetBinLowEdge(0), *axis._edges(), axis.GetBinUpEdge(axis.GetNbins() + 1)]
    return slice(first, last + 1), np.array(edges[first : last + 2])


def steps(axes: Axes, histogram: Any, **style: Any) -> Any:
    bins, edges = shown_bins(histogram.GetXaxis())
    return axes.stairs(finite(histogram._grid("contents")[bins]), edges, **style)


def error_bars(
    axes: Axes, points: Points, has_x: bool = True, has_y: bool = True, **style: Any
) -> Any:
    errors = points.y_errors if has_y else None, points.x_errors if has_x else None
    return axes.errorbar(points.x, points.y, *errors, **style)


def rectangles(
    axes: Axes, xs: Sequence[Doubles], ys: Sequence[Doubles], style: dict[str, Any]
) -> None:
    """`xs` has their left and right ends, and `ys` their lower and upper ones."""
    corners: Any = np.array([(xs[0], ys[0]), (xs[1], ys[0]), (xs[1], ys[1]), (xs[0], ys[1])])
    axes.add_collection(PolyCollection(corners.transpose(2, 0, 1), **style), autolim=False)


def cells(histogram: Any, array: str = "contents") -> tuple[Doubles, Doubles, Doubles]:
    """The edges of x and of y that are shown, and the contents, with a row for each bin of y."""
    (x_bins, x_edges), (y_bins, y_edges) = map(shown_bins, histogram._axes)
    return x_edges, y_edges, finite(histogram._grid(array)[x_bins, y_bins].T)


def smoothed(*columns: Doubles) -> list[Doubles]:
    """More points, on a Catmull-Rom curve through these."""
    if len(columns[0]) < 3:
        return list(columns)
    share = np.linspace(0, 1, 8, endpoint=False)[:, None]
    curves = []
    for values in columns:
        starts, ends, slopes = values[:-1], values[1:], np.gradient(values)
        bend = (1 - share) * (slopes[:-1] - ends + starts) - share * (slopes[1:] - ends + starts)
        between = starts + share * (ends - starts) + share * (1 - share) * bend
        curves.append(np.append(between.T, values[-1]))
    return curves
