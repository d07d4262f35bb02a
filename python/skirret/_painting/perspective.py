"""Paints histograms of two and three axes in perspective."""

from __future__ import annotations

import math
from typing import Any

import numpy as np

from skirret._classes.colours import rgba
from skirret._graphics import notation, options
from skirret._graphics.frames import Frame
from skirret._graphics.options import Words
from skirret._painting import marks
from skirret._painting.fonts import Face
from skirret._painting.maps import Levels, centres, limited
from skirret._painting.surface import Surface

_LINE_WIDTH = 0.4


def add_axes(surface: Surface, frame: Frame) -> Any:
    """Adds 3D axes, whose ticks and titles Matplotlib places. A log z axis holds logarithms."""
    pad = surface.pad
    histogram = frame.histogram
    axes: Any = surface.add_axes((0, 0, 1, 0.95), projection="3d", proj_type="ortho")
    low, high = frame.z or (0.0, 1.0)
    if pad.GetLogz() and histogram.GetDimension() == 2:
        low = math.log10(low)
        high = math.log10(high)
        axes.zaxis.set_major_formatter(lambda power, _: f"{10**power:.3g}")
    axes.set(xlim=frame.x, ylim=frame.y, zlim=(low, high), facecolor="none", label=pad.GetName())
    axes.view_init(pad.GetTheta(), -90 - pad.GetPhi())
    axes.set_box_aspect((4, 4, 2.4), zoom=min(0.85 * surface.width / surface.height, 1.05))
    for axis, root_axis in zip(
        (axes.xaxis, axes.yaxis, axes.zaxis), histogram._all_axes, strict=True
    ):
        size = max(surface.font_size(root_axis.GetLabelSize(), root_axis.GetLabelFont()), 1)
        face = Face.of_root(root_axis.GetLabelFont())
        axis.set_tick_params(labelsize=0.85 * size, labelfontfamily=face.families, pad=0.1 * size)
        axis.set_label_text(notation.plain(root_axis.GetTitle()), fontproperties=face.at(size))
        axis.label.set_parse_math(False)
        axis.labelpad = 0.6 * size
    return axes


def paint(surface: Surface, axes: Any, histogram: Any, words: Words) -> None:
    """Paints a 2D histogram as `LEGO` columns or a `SURF` surface, or a 3D one as squares."""
    if histogram.GetDimension() == 3:
        return _paint_squares(surface, axes, histogram)
    x_edges, y_edges, contents = marks.cells(histogram)
    levels = Levels(surface, histogram)
    heights = np.nan_to_num(contents).clip(*levels.edges[[0, -1]])
    floor = levels.edges[0]
    colours = levels.colours_of(heights)
    if surface.pad.GetLogz():
        heights = np.log10(heights)
        floor = np.log10(floor)
    plain = {"color": rgba(histogram.GetFillColor()), "edgecolor": rgba(histogram.GetLineColor())}
    word = options.starting(words, "lego", "surf")
    if word.startswith("surf"):
        xs, ys = np.meshgrid(centres(x_edges), centres(y_edges))
        style = plain if word == "surf" else {"facecolors": colours}
        axes.plot_surface(xs, ys, heights, shade=False, linewidth=_LINE_WIDTH, **style)
    elif (is_shown := limited(heights > floor)).any():
        rows, columns = np.nonzero(is_shown)
        corners = x_edges[columns], y_edges[rows], floor
        sizes = np.diff(x_edges)[columns], np.diff(y_edges)[rows], heights[is_shown] - floor
        style = plain | {"color": colours[is_shown]} if word == "lego2" else plain
        is_shaded = word not in ("lego", "lego0")
        axes.bar3d(*corners, *sizes, shade=is_shaded, linewidth=_LINE_WIDTH, **style)


def _paint_squares(surface: Surface, axes: Any, histogram: Any) -> None:
    """Paints a square for each cell of a 3D histogram, with an area that follows its content."""
    bins, edges = zip(*map(marks.shown_bins, histogram._axes), strict=True)
    contents = np.nan_to_num(histogram._grid("contents")[bins])
    cells = np.nonzero(limited(contents > 0))
    positions = (centres(axis_edges)[idx] for axis_edges, idx in zip(edges, cells, strict=True))
    side = 0.5 * min(surface.reference_size) / max(contents.shape)
    areas = side**2 * contents[cells] / (contents.max() or 1)
    colour = rgba(histogram.GetFillColor() or histogram.GetLineColor())
    axes.scatter(*positions, s=areas, marker="s", color=colour)
