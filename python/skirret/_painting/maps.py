"""Paints histograms of two axes from above."""

from __future__ import annotations

from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import BoundaryNorm, ListedColormap

from skirret._classes.colours import rgba
from skirret._common.errors import Error
from skirret._graphics import frames, options, palettes
from skirret._graphics.options import Words
from skirret._graphics.style import gStyle
from skirret._painting import marks, pens
from skirret._painting.marks import Doubles
from skirret._painting.surface import Surface

# A mesh with more cells than this is rasterised even in PDF and SVG, which would else be huge.
_MAX_VECTOR_CELLS = 20_000
# The limit on cells that each get a number, a 3D column or a dot.
_MAX_MARKS = 50_000
_MAX_LEVELS = 999


class Levels:
    """The contents at which a histogram's colour changes, and the colours between them."""

    def __init__(self, surface: Surface, histogram: Any, words: Words = frozenset()) -> None:
        frame = surface.scene.frame
        is_log = surface.pad.GetLogz()
        shared = frame.z if frame and "same0" not in words else None
        low, high = shared or frames.levels_range(histogram, is_log)
        count = min(histogram.GetContour() or max(gStyle["NumberContours"], 1), _MAX_LEVELS)
        self.edges: Doubles = (np.geomspace if is_log else np.linspace)(low, high, count + 1)
        if histogram.TestBit(histogram.kUserContour):
            contours = sorted(set(histogram._contours()))
            self.edges = np.array(
                [*contours, max(high, contours[-1] + 1e-9 * (1 + abs(contours[-1])))]
            )
        palette = palettes.current()
        count = len(self.edges) - 1
        colours = [rgba(palette[int((idx + 0.99) * len(palette) / count)]) for idx in range(count)]
        self.keywords: pens.Keywords = {
            "cmap": ListedColormap(colours),
            "norm": BoundaryNorm(self.edges, count, clip=True),
        }

    def colours_of(self, contents: Doubles) -> Any:
        """Returns the RGBA colour of each content."""
        return self.keywords["cmap"](self.keywords["norm"](contents))


class MapPainter:
    """Paints one 2D histogram as colours, boxes, contours, dots or numbers."""

    def __init__(self, surface: Surface, axes: Axes, histogram: Any, words: Words) -> None:
        self._surface = surface
        self._axes = axes
        self._histogram = histogram
        self._words = words
        self._x_edges, self._y_edges, self._contents = marks.cells(histogram)
        self._levels = Levels(surface, histogram, words)

    def paint(self) -> None:
        """Paints each form that the option names, or colours if it names none."""
        box, contour, text = (options.starting(self._words, x) for x in ("box", "cont", "text"))
        has_dots = self._words & {"scat", "p"}
        if options.starting(self._words, "col") or not (box or contour or text or has_dots):
            self._colours()
        if box:
            self._boxes()
        if contour:
            self._contours(contour)
        if has_dots:
            self._dots()
        if text:
            self._numbers(text)

    def _next(self) -> pens.Keywords:
        return {"zorder": self._surface.next_zorder(), "label": self._histogram.GetName()}

    def _colours(self) -> None:
        """Paints `COL`. As in ROOT, empty cells stay blank unless some contents are negative."""
        contents = self._contents
        lowest = self._levels.edges[0]
        is_blank = (contents == 0) & bool(lowest >= 0 or self._words & {"col1", "1"})
        if self._histogram._is_profile:
            is_blank = marks.cells(self._histogram, "weights")[2] == 0
        if not self._words & {"col0", "0"}:
            is_blank |= contents < lowest
        shown = np.ma.masked_where(is_blank | np.isnan(contents), contents)
        style = self._levels.keywords | self._next()
        mesh = self._axes.pcolormesh(self._x_edges, self._y_edges, shown, **style)
        mesh.set_rasterized(contents.size > _MAX_VECTOR_CELLS)

    def _boxes(self) -> None:
        """Paints `BOX`: each box's area follows its content, and a negative one is crossed out."""
        low, high = self._levels.edges[[0, -1]]
        scale: Any = np.log10 if self._surface.pad.GetLogz() else abs
        floor = scale(max(low, 0))
        ceiling = scale(max(high, -low))
        rows, columns = np.nonzero((self._contents != 0) & (self._contents >= low))
        contents = self._contents[rows, columns]
        half_sides = np.sqrt(((scale(contents) - floor) / (ceiling - floor)).clip(0, 1)) / 2
        xs = centres(self._x_edges)[columns]
        dx = np.diff(self._x_edges)[columns] * half_sides
        ys = centres(self._y_edges)[rows]
        dy = np.diff(self._y_edges)[rows] * half_sides
        style = pens.data_fill(self._histogram) or pens.outline(self._histogram)
        marks.rectangles(self._axes, (xs - dx, xs + dx), (ys - dy, ys + dy), style | self._next())
        for x, y, across, up in np.transpose([xs, ys, dx, dy])[limited(contents < 0)]:
            cross = [x - across, x + across, np.nan, x - across, x + across]
            heights = [y - up, y + up, np.nan, y + up, y - up]
            self._axes.plot(cross, heights, **pens.line(self._histogram), **self._next())

    def _contours(self, word: str) -> None:
        if min(self._contents.shape) < 2:
            raise Error(f"contours need two bins each way, unlike {self._histogram!r}")
        grid = centres(self._x_edges), centres(self._y_edges), np.nan_to_num(self._contents)
        has_user_levels = self._histogram.TestBit(self._histogram.kUserContour)
        heights = self._levels.edges[0 if has_user_levels or word == "cont4" else 1 :]
        style: pens.Keywords = self._levels.keywords | {"zorder": self._surface.next_zorder()}
        if word in ("cont", "cont0", "cont4") and len(heights) > 1:
            self._axes.contourf(*grid, heights, **style)
            return
        line = pens.line(self._histogram)
        if word != "cont1":
            style = {"colors": [line["color"]], "zorder": style["zorder"]}
        style |= {"linewidths": line["linewidth"], "linestyles": [line["linestyle"]]}
        self._axes.contour(*grid, heights[:-1], **style)

    def _dots(self) -> None:
        """Paints `SCAT`: dots at random positions in each cell, in proportion to its content."""
        weights = np.nan_to_num(self._contents).clip(0)
        counts = np.ceil(weights * min(1, _MAX_MARKS / (weights.sum() or 1))).astype(int)
        cells = np.repeat(np.arange(counts.size), counts.ravel())
        rows, columns = np.unravel_index(cells, counts.shape)
        across, up = np.random.default_rng(0).random((2, len(cells)))
        xs = self._x_edges[columns] + across * np.diff(self._x_edges)[columns]
        ys = self._y_edges[rows] + up * np.diff(self._y_edges)[rows]
        self._axes.plot(xs, ys, **pens.marker(self._histogram), **self._next())

    def _numbers(self, word: str) -> None:
        form = f"%{gStyle['PaintTextFormat']}"
        errors = marks.cells(self._histogram, "errors")[2]
        text_style = self._surface.style_of_numbers(self._histogram, word)._replace(align=22)
        xs = centres(self._x_edges)
        ys = centres(self._y_edges)
        is_shown = (self._contents != 0) | ("min0" in self._words)
        is_shown &= self._contents >= self._histogram.GetMinimum()
        for row, column in np.argwhere(limited(is_shown)):
            text = form % self._contents[row, column]
            if "e" in self._words:
                text = f"#splitline{{{text}}}{{#pm {form % errors[row, column]}}}"
            self._axes.add_artist(text_style.label(text, xs[column], ys[row])).set(**self._next())


def centres(edges: Doubles) -> Doubles:
    """Returns the midpoints between consecutive edges."""
    return (edges[:-1] + edges[1:]) / 2


def limited(is_marked: Any) -> Any:
    """Returns the mask unchanged, or raises an error if it selects too many cells to paint."""
    if is_marked.sum() > _MAX_MARKS:
        raise Error(f"this option marks each cell, of which {_MAX_MARKS} may be filled; use COL")
    return is_marked
