"""Paints histograms of two axes from above, and those of two and three in perspective."""

from __future__ import annotations

from typing import Any

import numpy as np
from matplotlib.collections import PolyCollection
from matplotlib.colors import BoundaryNorm, ListedColormap

from skirret._classes.colours import rgba
from skirret._errors import Error
from skirret._graphics import frames, options, palettes
from skirret._graphics.options import Words
from skirret._graphics.style import gStyle
from skirret._painting import marks, pens
from skirret._painting.marks import Doubles
from skirret._painting.surface import Surface

# A mesh of more cells than this is a bitmap in PDF and SVG too, which would else be huge.
_MOST_VECTOR_CELLS = 20_000
# The most cells that get a number, a column or a dot each.
_MOST_MARKS = 50_000


class Levels:
    """The contents at which a histogram's colour changes, and the colours between them."""

    def __init__(self, surface: Surface, histogram: Any, words: Words = frozenset()) -> None:
        frame, is_log = surface.scene.frame, surface.pad.GetLogz()
        is_shared = frame and frame.z and "same0" not in words and histogram.GetDimension() == 2
        low, high = (
            frame.z if frame and frame.z and is_shared else frames.levels_range(histogram, is_log)
        )
        count = min(histogram.GetContour() or max(gStyle["NumberContours"], 1), 999)
        self.edges: Doubles = (np.geomspace if is_log else np.linspace)(low, high, count + 1)
        if histogram.TestBit(histogram.kUserContour):
            own = sorted(set(histogram._contours()))
            self.edges = np.array([*own, max(high, own[-1] + 1e-9 * (1 + abs(own[-1])))])
        palette, count = palettes.current(), len(self.edges) - 1
        colours = [rgba(palette[int((idx + 0.99) * len(palette) / count)]) for idx in range(count)]
        self.keywords = {
            "cmap": ListedColormap(colours),
            "norm": BoundaryNorm(self.edges, count, clip=True),
        }


class MapPainter:
    def __init__(self, surface: Surface, axes: Any, histogram: Any, words: Words) -> None:
        self._surface, self._axes, self._histogram, self._words = surface, axes, histogram, words

    def flat(self) -> None:
        chosen = {
            "box": self._boxes,
            "cont": self._contours,
            "scat": self._scatter,
            "p": self._scatter,
            "text": self._numbers,
        }
        painters = [
            (paint, word)
            for start, paint in chosen.items()
            if (word := options.starting(self._words - {"plc", "pmc", "pfc"}, start))
        ]
        if options.starting(self._words, "col") or not painters:
            self._colours()
        for paint, word in painters:
            paint(word)

    def solid(self) -> None:
        if self._histogram.GetDimension() == 3:
            return self._dots()
        x_edges, y_edges, contents = marks.cells(self._histogram)
        levels = Levels(self._surface, self._histogram)
        heights = np.nan_to_num(contents).clip(*levels.edges[[0, -1]])
        colours = levels.keywords["cmap"](levels.keywords["norm"](heights))
        floor = levels.edges[0]
        if self._surface.pad.GetLogz():
            heights, floor = np.log10(heights), np.log10(floor)
        word = options.starting(self._words, "lego", "surf")
        line = pens.line(self._histogram)
        plain = rgba(self._histogram.GetFillColor())
        if word.startswith("surf"):
            xs, ys = np.meshgrid(_centres(x_edges), _centres(y_edges))
            style = (
                {"color": plain, "edgecolor": line["color"]}
                if word == "surf"
                else {"facecolors": colours}
            )
            self._axes.plot_surface(xs, ys, heights, shade=False, linewidth=0.4, **style)
            return
        is_shown = _limited(heights > floor)
        (xs, ys), (widths, depths) = (
            np.meshgrid(x_edges[:-1], y_edges[:-1]),
            np.meshgrid(np.diff(x_edges), np.diff(y_edges)),
        )
        if is_shown.any():
            columns = (
                xs[is_shown],
                ys[is_shown],
                floor,
                widths[is_shown],
                depths[is_shown],
                heights[is_shown] - floor,
            )
            colour = colours[is_shown] if word == "lego2" else plain
            self._axes.bar3d(
                *columns,
                color=colour,
                edgecolor=line["color"],
                linewidth=0.4,
                shade=word not in ("lego", "lego0"),
            )

    def _next(self) -> dict[str, Any]:
        return {"zorder": self._surface.next_zorder(), "label": self._histogram.GetName()}

    def _colours(self) -> None:
        """As in ROOT, an empty cell stays blank unless some contents are negative."""
        x_edges, y_edges, contents = marks.cells(self._histogram)
        levels = Levels(self._surface, self._histogram, self._words)
        is_blank = (contents == 0) & (
            levels.edges[0] >= 0 or "col1" in self._words or "1" in self._words
        )
        if self._histogram._is_profile:
            (x_bins, _), (y_bins, _) = map(marks.shown_bins, self._histogram._axes)
            is_blank = self._histogram._grid("weights")[x_bins, y_bins].T == 0
        if not self._words & {"col0", "0"}:
            is_blank |= contents < levels.edges[0]
        shown = np.ma.masked_where(is_blank | np.isnan(contents), contents)
        is_large = contents.size > _MOST_VECTOR_CELLS
        self._axes.pcolormesh(
            x_edges, y_edges, shown, rasterized=is_large, **levels.keywords, **self._next()
        )

    def _boxes(self, _: str) -> None:
        """The area of each box is in proportion to its cell's content."""
        x_edges, y_edges, contents = marks.cells(self._histogram)
        sizes = np.nan_to_num(abs(contents))
        if self._surface.pad.GetLogz():
            sizes = np.log10(1 + sizes)
        rows, columns = np.nonzero(sizes)
        shares = np.sqrt(sizes[rows, columns] / (sizes.max() or 1)) / 2
        xs, ys = _centres(x_edges)[columns], _centres(y_edges)[rows]
        dx, dy = np.diff(x_edges)[columns] * shares, np.diff(y_edges)[rows] * shares
        corners = np.array(
            [(xs - dx, ys - dy), (xs + dx, ys - dy), (xs + dx, ys + dy), (xs - dx, ys + dy)]
        )
        style = pens.data_fill(self._histogram) or pens.outline(self._histogram)
        self._axes.add_collection(
            PolyCollection(corners.transpose(2, 0, 1), **style, **self._next()), autolim=False
        )

    def _contours(self, word: str) -> None:
        x_edges, y_edges, contents = marks.cells(self._histogram)
        if min(contents.shape) < 2:
            raise Error(f"contours need two bins each way, unlike {self._histogram!r}")
        levels = Levels(self._surface, self._histogram, self._words)
        grid = _centres(x_edges), _centres(y_edges), np.nan_to_num(contents)
        zorder, line = self._surface.next_zorder(), pens.line(self._histogram)
        is_own = self._histogram.TestBit(self._histogram.kUserContour)
        heights = levels.edges[0 if is_own or word == "cont4" else 1 :]
        if word in ("cont", "cont0", "cont4") and len(heights) > 1:
            self._axes.contourf(*grid, heights, zorder=zorder, **levels.keywords)
        else:
            colours = levels.keywords if word == "cont1" else {"colors": [line["color"]]}
            self._axes.contour(
                *grid,
                heights[:-1],
                linewidths=line["linewidth"],
                linestyles=[line["linestyle"]],
                zorder=zorder,
                **colours,
            )

    def _scatter(self, _: str) -> None:
        """Each cell has dots at random places, in proportion to its content."""
        x_edges, y_edges, contents = marks.cells(self._histogram)
        weights = np.nan_to_num(contents).clip(0)
        counts = np.ceil(weights * min(1, _MOST_MARKS / (weights.sum() or 1))).astype(int)
        rows, columns = np.divmod(
            np.repeat(np.arange(counts.size), counts.ravel()), counts.shape[1]
        )
        across, up = np.random.default_rng(0).random((2, len(rows)))
        xs, ys = (
            x_edges[columns] + across * np.diff(x_edges)[columns],
            y_edges[rows] + up * np.diff(y_edges)[rows],
        )
        self._axes.plot(xs, ys, **pens.marker(self._histogram), **self._next())

    def _numbers(self, word: str) -> None:
        x_edges, y_edges, contents = marks.cells(self._histogram)
        histogram, form = self._histogram, f"%{gStyle['PaintTextFormat']}"
        size, zorder = (
            self._surface.font_size(0.02 * histogram.GetMarkerSize(), 42),
            self._surface.next_zorder(),
        )
        xs, ys = _centres(x_edges), _centres(y_edges)
        for row, column in np.argwhere(_limited((contents != 0) | ("min0" in self._words))):
            text = form % contents[row, column]
            if "e" in self._words:
                error = histogram.GetBinError(histogram.FindFixBin(xs[column], ys[row]))
                text = f"#splitline{{{text}}}{{#pm {form % error}}}"
            label = self._surface.label(
                xs[column],
                ys[row],
                text,
                42,
                size,
                histogram.GetMarkerColor(),
                22,
                min(int(word[4:] or 0), 90),
            )
            label.set_zorder(zorder)
            self._axes.add_artist(label)

    def _dots(self) -> None:
        """For three axes: a square in each cell, whose area is in proportion to its content."""
        bins, edges = zip(*map(marks.shown_bins, self._histogram._axes), strict=True)
        contents = np.nan_to_num(self._histogram._grid("contents")[bins])
        cells = np.nonzero(_limited(contents > 0))
        centres = (_centres(own)[idx] for own, idx in zip(edges, cells, strict=True))
        side = 0.5 * min(self._surface.measure) / max(contents.shape)
        colour = rgba(self._histogram.GetFillColor() or self._histogram.GetLineColor())
        self._axes.scatter(
            *centres, s=side**2 * contents[cells] / (contents.max() or 1), marker="s", color=colour
        )


def _centres(edges: Doubles) -> Doubles:
    return (edges[:-1] + edges[1:]) / 2


def _limited(is_marked: Any) -> Any:
    if is_marked.sum() > _MOST_MARKS:
        raise Error(
            f"this option marks each filled cell, of which there may be {_MOST_MARKS}; use COL"
        )
    return is_marked
