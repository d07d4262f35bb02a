"""Implements `plot()`, which puts an object on Matplotlib's axes in Matplotlib's style."""

from __future__ import annotations

from typing import Any

import numpy as np
from matplotlib.axes import Axes

from skirret._common.errors import Error
from skirret._painting import marks
from skirret._painting.label import Label
from skirret._painting.marks import Points


def plot_histogram(histogram: Any, axes: Axes | None, style: dict[str, Any]) -> Axes:
    """Plots a 1D histogram as steps, a profile as points, or a 2D histogram as colours."""
    if histogram.GetDimension() > 2:
        raise Error("three axes cannot be plotted; project them, or Draw them on a canvas")
    histogram._bins.flush()
    axes = axes or _current_axes()
    y_title = histogram.GetYaxis().GetTitle()
    if histogram.GetDimension() == 2:
        bar = axes.figure.colorbar(axes.pcolormesh(*marks.cells(histogram), **style), ax=axes)
        bar.ax.yaxis.label = Label.in_place_of(bar.ax.yaxis.label, histogram.GetZaxis().GetTitle())
    elif histogram._is_profile:
        points = Points.of_histogram(histogram)
        is_empty = histogram._grid("weights")[marks.shown_bins(histogram.GetXaxis())[0]] == 0
        points = points._replace(y=np.where(is_empty, np.nan, points.y))
        marks.error_bars(axes, points, has_x=False, **{"fmt": ".", **style})
    else:
        marks.steps(axes, histogram, **style)
        y_title = y_title or "Entries"
    axes.set_xlim(*marks.shown_bins(histogram.GetXaxis())[1][[0, -1]])
    return _titled(axes, histogram.GetTitle(), histogram.GetXaxis().GetTitle(), y_title)


def plot_graph(graph: Any, axes: Axes | None, style: dict[str, Any]) -> Axes:
    """Plots a graph's points, with any error bars."""
    axes = axes or _current_axes()
    has_errors = len(graph._row_names) > 2
    marks.error_bars(axes, Points.of_graph(graph), has_errors, has_errors, **{"fmt": ".", **style})
    return _titled(axes, graph.GetTitle(), graph.GetXaxis().GetTitle(), graph.GetYaxis().GetTitle())


def _titled(axes: Axes, title: str, x_title: str, y_title: str) -> Axes:
    axes.title = Label.in_place_of(axes.title, title)
    axes.xaxis.label = Label.in_place_of(axes.xaxis.label, x_title)
    axes.yaxis.label = Label.in_place_of(axes.yaxis.label, y_title)
    return axes


def _current_axes() -> Axes:
    from matplotlib import pyplot

    return pyplot.gca()
