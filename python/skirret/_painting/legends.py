"""Paints a legend."""

from __future__ import annotations

from typing import Any

import numpy as np
from matplotlib.lines import Line2D

from skirret._classes.attributes import TAttFill, TAttLine, TAttMarker
from skirret._graphics.drawing import kind_of
from skirret._graphics.legend import TLegend, TLegendEntry
from skirret._painting import pens
from skirret._painting.marks import Points
from skirret._painting.paves import TRIAL_SIZE, line_of, paint_box
from skirret._painting.shapes import frame_place, place_of
from skirret._painting.surface import Place, Surface


def paint_legend(surface: Surface, legend: TLegend) -> None:
    place = (
        place_of(surface, legend) if legend._is_placed else _free_corner(surface, *legend._ends[:2])
    )
    left, bottom, width, height = place
    paint_box(surface, legend, place)
    header, num_columns = legend._header, legend.GetNColumns()
    entries = [entry for entry in legend.GetListOfPrimitives() if entry is not header]
    pitch, margin = height / (legend.GetNRows() or 1), legend.GetMargin() * width / num_columns

    def label(entry: TLegendEntry, size: float) -> Any:
        return line_of(surface, legend, entry, entry.GetLabel(), size)

    # Each column gets room in proportion to its longest text.
    needs = np.array(
        [
            max(
                (label(entry, TRIAL_SIZE).box().width for entry in entries[idx::num_columns]),
                default=0,
            )
            + 1
            for idx in range(num_columns)
        ]
    )
    gap = legend.GetColumnSeparation() * width / max(num_columns - 1, 1)
    room = width - num_columns * margin - (num_columns - 1) * gap
    starts = left + np.cumsum([0, *(margin + gap + room * needs / needs.sum())])
    size = min(
        surface.font_size(min((1 - legend.GetEntrySeparation()) * pitch, 0.06), 42),
        TRIAL_SIZE * 0.95 * room * surface.width / needs.sum(),
    )
    if header:
        size = min(
            size,
            TRIAL_SIZE
            * 0.95
            * width
            * surface.width
            / (label(header, TRIAL_SIZE).box().width or 1),
        )
        _put(
            surface,
            label(header, size),
            left + margin / 10,
            left + width - margin / 10,
            bottom + height - pitch / 2,
        )
    for idx, entry in enumerate(entries):
        row, column = divmod(idx, num_columns)
        y = bottom + height - (row + bool(header) + 0.5) * pitch
        _sample(surface, entry, (starts[column] + margin / 2, y), 0.35 * margin, 0.35 * pitch)
        _put(
            surface,
            label(entry, size),
            starts[column] + margin,
            starts[column + 1] - gap - margin / 10,
            y,
        )


def _put(surface: Surface, label: Any, left: float, right: float, y: float) -> None:
    x = {"left": left, "right": right}.get(label.get_horizontalalignment(), (left + right) / 2)
    label.set(position=(x, y), va="center")
    surface.add(label)


def _sample(
    surface: Surface, entry: TLegendEntry, centre: tuple[float, float], dx: float, dy: float
) -> None:
    """The fill, the line, the error bar and the marker that stand for the entry's object."""
    (x, y), letters, line = centre, entry.GetOption().lower(), entry._look(TAttLine)
    if "f" in letters:
        surface.rectangle((x - dx, y - dy, 2 * dx, 2 * dy), pens.fill(entry._look(TAttFill)))
        if "l" not in letters:
            surface.rectangle((x - dx, y - dy, 2 * dx, 2 * dy), pens.outline(line))
    if "l" in letters:
        surface.add(Line2D([x - dx, x + dx], [y, y], **pens.line(line)))
    if "e" in letters:
        surface.add(Line2D([x, x], [y - 0.85 * dy, y + 0.85 * dy], **pens.line(line)))
    if "p" in letters:
        surface.add(Line2D([x], [y], **pens.marker(entry._look(TAttMarker))))


def _free_corner(surface: Surface, width: float, height: float) -> Place:
    """The corner of the frame in which a box of this size hides the least."""
    left, bottom, frame_width, frame_height = frame_place(surface)
    covered = [np.zeros((0, 2))]
    for item, _ in surface.scene.layers:
        if (kind := kind_of(item)) in ("TH1", "TGraph"):
            points = Points.of_histogram(item) if kind == "TH1" else Points.of_graph(item)
            covered.append((surface.user - surface.ndc).transform(np.transpose(points[:2])))
        elif item.GetName() == "stats":
            covered.append(np.tile(np.mean(np.reshape(item._ends, (2, 2)), axis=0), (1000, 1)))
    xs, ys = np.concatenate(covered).T
    corners = [
        (x, y)
        for y in (bottom + frame_height - height - 0.02, bottom + 0.03)
        for x in (left + frame_width - width - 0.02, left + 0.03)
    ]
    x, y = min(
        corners,
        key=lambda at: np.sum(
            (at[0] < xs) & (xs < at[0] + width) & (at[1] < ys) & (ys < at[1] + height)
        ),
    )
    return x, y, width, height
