"""The points that a fit takes from a histogram, a graph or an efficiency."""

from __future__ import annotations

from dataclasses import dataclass, fields, replace
from typing import TYPE_CHECKING

import numpy as np

from skirret._fit.numerics import Array
from skirret._fit.options import Options

if TYPE_CHECKING:
    from skirret._classes.efficiency import TEfficiency
    from skirret._classes.graph import TGraph
    from skirret._histogram import TH1
    from skirret._histogram.axis import TAxis

# For each axis, the interval to fit. None stands for all that the axis shows.
Ranges = list[tuple[float, float] | None]


@dataclass
class Points:
    """Each array has a column for each point. Coordinates and edges have a row for each axis."""

    coordinates: Array
    values: Array
    # None if the points have none. The fit then gets its errors from their scatter.
    errors: Array
    # The edges of the bins, if the cost needs those.
    lows: Array = None
    highs: Array = None
    # Of a graph. With `upper_errors`, the `errors` are the lower ones.
    x_errors: Array = None
    upper_errors: Array = None
    # Of an efficiency, whose `values` are the numbers that have passed.
    totals: Array = None

    def __len__(self) -> int:
        return len(self.values)

    def where(self, is_kept: Array) -> Points:
        arrays = {field.name: getattr(self, field.name) for field in fields(self)}
        kept = {name: own[..., is_kept] for name, own in arrays.items() if own is not None}
        return replace(self, **kept)

    @property
    def positions(self) -> Array:
        """Where ROOT takes the points to be when it guesses a start, or asks for rejections."""
        return self.coordinates if self.lows is None else self.lows


def of_histogram(histogram: TH1, ranges: Ranges, options: Options, dimensions: int) -> Points:
    """With a variable fewer than the histogram has axes, the last axis has the values."""
    points = _bins_of(histogram, ranges)
    is_kept = (points.errors > 0) | options.keeps_empty_bins
    if options.ignores_errors:
        is_kept |= points.values != 0
    points.errors = np.where((points.errors > 0) & (not options.ignores_errors), points.errors, 1.0)
    points = points.where(is_kept)
    if dimensions < histogram.GetDimension():
        widths = points.highs[-1] - points.lows[-1]
        return Points(points.coordinates[:-1], points.coordinates[-1], widths / points.errors)
    if not (options.integrates or options.multiplies_by_width):
        points.lows = points.highs = None
    return replace(points, errors=None) if options.ignores_errors else points


def of_efficiency(efficiency: TEfficiency, ranges: Ranges, options: Options) -> Points:
    points = replace(_bins_of(efficiency._passed, ranges), errors=None)
    points.totals = _bins_of(efficiency._total, ranges).values
    if not options.integrates:
        points.lows = points.highs = None
    return points.where(points.totals != 0)


def of_graph(graph: TGraph, ranges: Ranges, options: Options, uses_x_errors: bool) -> Points:
    """Points without an error are left out, unless none has one."""
    xs, (below, above) = graph.GetX(), graph._errors("Y")
    x_errors = np.maximum(graph._errors("X").mean(0), 0) * uses_x_errors
    low, high = ranges[0] or (-np.inf, np.inf)
    points, is_inside = Points(xs[None], graph.GetY(), None), ~((xs < low) | (xs > high))
    has_error = (below > 0) | (above > 0) | (x_errors > 0)
    if options.ignores_errors or not has_error.any():
        return points.where(is_inside)
    points.errors = below
    if x_errors.any():
        points.x_errors = x_errors
    if "fEYhigh" in graph._row_names:
        points.upper_errors = above
    return points.where(is_inside & has_error)


def _bins_of(histogram: TH1, ranges: Ranges) -> Points:
    """All the bins in the ranges, in ROOT's order: the last axis is fastest."""
    histogram._bins.flush()
    bins = [*map(_bins_along, histogram._axes, ranges)]
    cells = np.ix_(*(np.array(own, int) for own in bins))

    def each_bins(getter: str) -> Array:
        along = (
            [*map(getattr(axis, getter), own)]
            for axis, own in zip(histogram._axes, bins, strict=True)
        )
        return np.array([grid.ravel() for grid in np.meshgrid(*along, indexing="ij")])

    contents, errors = (histogram._grid(name)[cells].ravel() for name in ("contents", "errors"))
    lows, highs = each_bins("GetBinLowEdge"), each_bins("GetBinUpEdge")
    return Points(each_bins("GetBinCenter"), contents, errors, lows, highs)


def _bins_along(axis: TAxis, interval: tuple[float, float] | None) -> range:
    """The shown bins whose centres lie in the interval, or else the one bin that it lies in."""
    first, last = axis.GetFirst(), axis.GetLast()
    if interval is not None:
        low, high = interval
        first, last = max(axis.FindFixBin(low), first), min(axis.FindFixBin(high), last)
        if first < last:
            first += axis.GetBinCenter(first) < low
            last -= axis.GetBinCenter(last) > high
    return range(first, last + 1)
