"""Paints a legend."""

from __future__ import annotations

import numpy as np
from matplotlib.lines import Line2D

from skirret._classes.attributes import TAttFill, TAttLine, TAttMarker
from skirret._graphics.drawing import kind_of
from skirret._graphics.legend import TLegend, TLegendEntry
from skirret._painting import pens
from skirret._painting.marks import Points
from skirret._painting.paves import paint_box, text_style_of
from skirret._painting.surface import Rect, Surface

# The largest automatic text size of a legend, as a fraction of the pad.
_MAX_TEXT_SIZE = 0.06


def paint_legend(surface: Surface, legend: TLegend) -> None:
    """Paints a legend's box, header and entries, sizing any text without a size to fit."""
    if legend._is_placed:
        rect = surface.rect_of(legend)
    else:
        rect = _free_corner(surface, legend.GetX1(), legend.GetY1())
    paint_box(surface, legend, rect)
    left, bottom, width, height = rect
    header = legend._header
    num_columns = legend.GetNColumns()
    entries = [entry for entry in legend.GetListOfPrimitives() if entry is not header]
    pitch = height / (legend.GetNRows() or 1)
    # Each column has a margin for the samples, and then room in proportion to its longest text.
    margin = legend.GetMargin() * width / num_columns
    gap = legend.GetColumnSeparation() * width / max(num_columns - 1, 1)
    room = width - num_columns * margin - (num_columns - 1) * gap
    size = surface.font_size(min((1 - legend.GetEntrySeparation()) * pitch, _MAX_TEXT_SIZE), 42)
    text_widths = np.ones(num_columns)
    for idx, entry in enumerate(entries):
        text_width = text_style_of(surface, legend, entry, size).width_of(entry.GetLabel())
        text_widths[idx % num_columns] = max(text_widths[idx % num_columns], text_width)
    starts = left + np.cumsum([0, *(margin + gap + room * text_widths / text_widths.sum())])
    size *= min(0.95 * room * surface.width / text_widths.sum(), 1)

    def paint_text(entry: TLegendEntry, start: float, end: float, y: float) -> None:
        text_style = text_style_of(surface, legend, entry, size)
        if not (entry.GetTextSize() or legend.GetTextSize()):
            text_style = text_style.within((end - start) * surface.width, entry.GetLabel())
        horizontal = text_style.align // 10
        x = {2: (start + end) / 2, 3: end}.get(horizontal, start)
        surface.add(text_style._replace(align=10 * horizontal + 2).label(entry.GetLabel(), x, y))

    top = bottom + height - pitch / 2
    if header:
        paint_text(header, left + margin / 10, left + width - margin / 10, top)
    for idx, entry in enumerate(entries):
        row, column = divmod(idx, num_columns)
        x = starts[column]
        y = top - (row + bool(header)) * pitch
        sample = (x + 0.15 * margin, y - 0.35 * pitch, 0.7 * margin, 0.7 * pitch)
        _paint_sample(surface, entry, sample)
        paint_text(entry, x + margin, starts[column + 1] - gap - margin / 10, y)


def _paint_sample(surface: Surface, entry: TLegendEntry, rect: Rect) -> None:
    """Paints the fill, line, error bar and marker that stand for the entry's object."""
    left, bottom, width, height = rect
    x = left + width / 2
    y = bottom + height / 2
    letters = entry.GetOption().lower()
    line = entry._source_of(TAttLine)
    if "f" in letters:
        surface.rectangle(rect, pens.fill(entry._source_of(TAttFill)))
    if "l" in letters:
        surface.add(Line2D([left, left + width], [y, y], **pens.line(line)))
    elif "f" in letters:
        surface.rectangle(rect, pens.outline(line))
    if "e" in letters:
        surface.add(Line2D([x, x], [y - 0.43 * height, y + 0.43 * height], **pens.line(line)))
    if "p" in letters:
        surface.add(Line2D([x], [y], **pens.marker(entry._source_of(TAttMarker))))


def _free_corner(surface: Surface, width: float, height: float) -> Rect:
    """Returns the corner of the frame in which a box of this size hides the fewest points."""
    to_ndc = surface.user - surface.ndc
    points = [np.zeros((0, 2))]
    for item, _ in surface.scene.layers:
        if (kind := kind_of(item)) in ("TH1", "TGraph"):
            item_points = Points.of_histogram(item) if kind == "TH1" else Points.of_graph(item)
            points.append(to_ndc.transform(np.transpose([item_points.x, item_points.y])))
    xs, ys = np.concatenate(points).T

    def num_hidden(corner: tuple[float, float]) -> int:
        x, y = corner
        return int(np.sum((x < xs) & (xs < x + width) & (y < ys) & (ys < y + height)))

    left, bottom, frame_width, frame_height = surface.frame_rect
    lefts = left + frame_width - width - 0.02, left + 0.03
    bottoms = bottom + frame_height - height - 0.02, bottom + 0.03
    corners = [(x, y) for y in bottoms for x in lefts]
    has_statistics = any(item.GetName() == "stats" for item, _ in surface.scene.layers)
    return *min(corners[has_statistics:], key=num_hidden), width, height
