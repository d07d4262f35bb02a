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

# The interval to fit on each axis. None stands for the axis's displayed range.
Ranges = list[tuple[float, float] | None]


@dataclass
class Points:
    """The data of a fit. Arrays have a column per point; coordinates and edges a row per axis."""

    coordinates: Array
    values: Array
    # The errors of the values. If None, the fit estimates them from the scatter.
    errors: Array
    # The edges of the bins, if the cost needs those.
    lows: Array = None
    highs: Array = None
    # A graph's further errors. With `upper_errors`, `errors` has the lower ones.
    x_errors: Array = None
    upper_errors: Array = None
    # An efficiency's total counts. `values` then has the passed counts.
    totals: Array = None

    def __len__(self) -> int:
        return len(self.values)

    def where(self, is_kept: Array) -> Points:
        """Returns the points that a mask selects."""
        arrays = {field.name: getattr(self, field.name) for field in fields(self)}
        kept = {name: array[..., is_kept] for name, array in arrays.items() if array is not None}
        return replace(self, **kept)

    @property
    def positions(self) -> Array:
        """The coordinates that ROOT uses for initial values and for `RejectPoint`."""
        return self.coordinates if self.lows is None else self.lows


def of_histogram(histogram: TH1, ranges: Ranges, options: Options, dimensions: int) -> Points:
    """Returns a histogram's bins in range, without empty ones unless the options keep them.

    If the function has one variable fewer than the histogram has axes, the last axis is the value.
    """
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
    """Returns the passed and total counts of the bins in range whose total is not zero."""
    points = replace(_bins_of(efficiency._passed, ranges), errors=None)
    points.totals = _bins_of(efficiency._total, ranges).values
    if not options.integrates:
        points.lows = points.highs = None
    return points.where(points.totals != 0)


def of_graph(graph: TGraph, ranges: Ranges, options: Options, uses_x_errors: bool) -> Points:
    """Returns a graph's points in range. Those without errors are dropped, unless all lack them."""
    xs = graph.GetX()
    below, above = graph._errors("Y")
    x_errors = np.maximum(graph._errors("X").mean(0), 0) * uses_x_errors
    low, high = ranges[0] or (-np.inf, np.inf)
    points = Points(xs[None], graph.GetY(), None)
    is_inside = ~((xs < low) | (xs > high))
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
    """Returns all the bins in the ranges, in ROOT's order: the last axis runs fastest."""
    histogram._bins.flush()
    bins = [*map(_bins_along, histogram._axes, ranges)]
    cells = np.ix_(*(np.array(axis_bins, int) for axis_bins in bins))

    def per_bin(getter: str) -> Array:
        per_axis = (
            [*map(getattr(axis, getter), axis_bins)]
            for axis, axis_bins in zip(histogram._axes, bins, strict=True)
        )
        return np.array([grid.ravel() for grid in np.meshgrid(*per_axis, indexing="ij")])

    contents, errors = (histogram._grid(name)[cells].ravel() for name in ("contents", "errors"))
    lows = per_bin("GetBinLowEdge")
    highs = per_bin("GetBinUpEdge")
    return Points(per_bin("GetBinCenter"), contents, errors, lows, highs)


def _bins_along(axis: TAxis, interval: tuple[float, float] | None) -> range:
    """Returns the displayed bins with centres in the interval, or the one bin that holds it."""
    first = axis.GetFirst()
    last = axis.GetLast()
    if interval is not None:
        low, high = interval
        first = max(axis.FindFixBin(low), first)
        last = min(axis.FindFixBin(high), last)
        if first < last:
            first += axis.GetBinCenter(first) < low
            last -= axis.GetBinCenter(last) > high
    return range(first, last + 1)
