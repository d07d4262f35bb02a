"""Gives one of Matplotlib's axes the ticks, the labels and the title of one of ROOT's."""

from __future__ import annotations

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection
from matplotlib.ticker import FixedFormatter, FixedLocator, NullFormatter
from matplotlib.transforms import Transform, offset_copy

from skirret._classes.colours import rgba
from skirret._graphics import notation
from skirret._graphics.shapes import TGaxis
from skirret._graphics.style import gStyle
from skirret._painting import pens, tick_labels, ticks
from skirret._painting.label import CAPITAL_HEIGHT, Label, TextStyle
from skirret._painting.surface import Surface
from skirret._painting.ticks import Ticks

_SIDES = {"x": ("bottom", "top"), "y": ("left", "right")}


@dataclass
class AxisPainter:
    """Paints the x or y axis of `axes` with the attributes of a `TAxis` or a `TGaxis`."""

    surface: Surface
    axes: Axes
    letter: str
    root_axis: Any
    # Whether the axis is at the top or on the right.
    is_opposite: bool = False
    # 1 repeats the ticks on the other side, and 2 the labels too.
    repeats: int = 0
    has_labels: bool = True

    def __post_init__(self) -> None:
        self._is_x = self.letter == "x"
        self._axis = self.axes.xaxis if self._is_x else self.axes.yaxis
        self._is_log = self._axis.get_scale() == "log"
        self._ticks = ticks.of_axis(
            self.root_axis, sorted(self._axis.get_view_interval()), self._is_log
        )
        # The pad's size at right angles to the axis. Offsets from the axis are fractions of it.
        self._across = self.surface.reference_size[self._is_x]
        size = self.axes.get_position().size * self.surface.figure.get_size_inches() * 72
        self._length = float(size[0 if self._is_x else 1])

    def paint(self) -> None:
        """Paints the ticks, the labels, the title and any power of ten."""
        self._paint_ticks(self._ticks)
        if self.has_labels:
            self._paint_title(self._paint_labels())
            self._paint_exponent(self._ticks.exponent)
        if self.has_labels and self.repeats > 1:
            replace(self, is_opposite=not self.is_opposite)._paint_labels()

    def paint_grid(self, zorder: float) -> None:
        """Paints a line across the frame at each major tick, and on a log axis each minor one."""
        values = self._ticks.major + self._ticks.minor * self._is_log
        lines = [[self._point(value, side) for side in (0, 1)] for value in values]
        colour = gStyle["GridColor"] or self.root_axis.GetAxisColor()
        style = pens.stroke(colour, gStyle["GridStyle"], gStyle["GridWidth"])
        grid = LineCollection(lines, transform=self._along, zorder=zorder, **style)
        self.axes.add_collection(grid, autolim=False).set_label(f"grid {self.letter}")

    @property
    def _along(self) -> Transform:
        """The transform from a value on the axis and a fraction of the frame across it."""
        return self.axes.get_xaxis_transform() if self._is_x else self.axes.get_yaxis_transform()

    def _point(self, along: float, across: float) -> tuple[float, float]:
        return (along, across) if self._is_x else (across, along)

    def _moved_out(self, transform: Transform, distance: float) -> Transform:
        """Returns `transform`, shifted away from the frame by `distance` points."""
        x, y = self._point(0, distance if self.is_opposite else -distance)
        return offset_copy(transform, self.surface.figure, x, y, units="points")

    def _paint_ticks(self, axis_ticks: Ticks) -> None:
        self._axis.set_major_locator(FixedLocator(axis_ticks.major))
        self._axis.set_minor_locator(FixedLocator(axis_ticks.minor))
        # Matplotlib's own labels are hidden, but have the texts for whoever wants to show them.
        texts = {value: notation.plain(text) for value, text in axis_ticks.labels}
        self._axis.set_major_formatter(FixedFormatter([texts.get(x, "") for x in axis_ticks.major]))
        self._axis.set_minor_formatter(NullFormatter())

        # As in ROOT, a shorter axis has shorter ticks. The two parts of a ratio plot count as one.
        fraction = self._length / self.surface.reference_size[not self._is_x]
        fraction = max(fraction, 0.6) if self.surface.pad._is_sized_by_mother else fraction
        length = self.root_axis.GetTickLength() * self._across * fraction
        direction = {"+-": "inout", "-": "out"}.get(self.root_axis.GetTicks(), "in")
        side, other_side = _SIDES[self.letter][:: -1 if self.is_opposite else 1]
        style: pens.Keywords = {
            **{
                side: True,
                other_side: self.repeats > 0,
                f"label{side}": False,
                f"label{other_side}": False,
            },
            "direction": "out" if length < 0 else direction,
            "width": gStyle["LineWidth"],
            "color": rgba(self.root_axis.GetAxisColor()),
        }
        length = abs(length) * (2 if direction == "inout" else 1)
        self._axis.set_tick_params(which="major", length=length, **style)
        self._axis.set_tick_params(which="minor", length=length / 2, **style)

    def _label_style(self) -> TextStyle:
        font = self.root_axis.GetLabelFont()
        align = 21 if self._is_x else 12 if self.is_opposite else 32
        size = self.surface.font_size(self.root_axis.GetLabelSize(), font)
        return TextStyle(font, size, self.root_axis.GetLabelColor(), align)

    def _paint_labels(self) -> float:
        """Paints the tick labels, and returns how far they reach from the axis, in points."""
        text_style = self._label_style()
        if self._is_x and self._ticks.are_of_bins:
            room = self._length / (len(self._ticks.major) - 1)
            text_style = tick_labels.fitted(text_style, self._ticks, self.root_axis, room)
        if self._is_log and not self._ticks.are_of_bins:
            self._ticks = self._without_crowded_labels(text_style)
        gap = self.root_axis.GetLabelOffset() * self._across
        gap += text_style.size * (0.25 if self._is_x else 0.1)
        # Labels below the axis hang from one baseline, which leaves room for any exponents.
        height = text_style.size * (0.9 if self._is_log else CAPITAL_HEIGHT)
        depth = 0.0
        for place, label in tick_labels.labels(
            self.surface, self._ticks, self.root_axis, text_style
        ):
            hangs = label.get_verticalalignment() == "baseline" and not self.is_opposite
            label.set_position(self._point(place, self.is_opposite))
            self._add(label, self._moved_out(self._along, gap + height * hangs))
            is_across = not self._is_x or label.get_rotation() == 90
            depth = max(depth, label.box().width if is_across else text_style.size)
        return gap + depth if text_style.size else 0.0

    def _without_crowded_labels(self, text_style: TextStyle) -> Ticks:
        """Drops the labels of a logarithmic axis that would overlap. Decades have priority."""
        low, high = np.log10(self._axis.get_view_interval())
        kept: dict[tuple[float, str], tuple[float, float]] = {}
        for value, text in sorted(
            self._ticks.labels, key=lambda label: label[0] not in self._ticks.major
        ):
            centre = self._length * (np.log10(value) - low) / (high - low)
            reach = 0.55 * (text_style.width_of(text) if self._is_x else 0.8 * text_style.size)
            if all(
                abs(centre - other) >= reach + other_reach for other, other_reach in kept.values()
            ):
                kept[value, text] = centre, reach
        return self._ticks._replace(labels=sorted(kept))

    def _paint_title(self, labels_depth: float) -> None:
        root_axis = self.root_axis
        font = self.root_axis.GetTitleFont()
        size = self.surface.font_size(root_axis.GetTitleSize(), font)
        unit = root_axis.GetTitleSize() * (1 if font % 10 == 3 else self._across)
        distance = root_axis.GetTitleOffset() * unit
        if not distance:
            distance = labels_depth + 0.95 * size
        elif self.is_opposite:
            distance = max(1.3 * distance, labels_depth + 0.6 * size)
        else:
            distance *= 1.6
        is_turned = root_axis.GetRotateTitle()
        place, align = (0.5, 22) if root_axis.GetCenterTitle() else (1.0, 12 if is_turned else 32)
        angle = (0 if self._is_x else 90) + 180 * is_turned
        title = TextStyle(font, size, root_axis.GetTitleColor(), align, angle).label(
            root_axis.GetTitle()
        )
        title.set_figure(self.surface.figure)
        self._axis.label = title
        transform = self._moved_out(self.axes.transAxes, distance)
        self._axis.set_label_coords(*self._point(place, self.is_opposite), transform)

    def _paint_exponent(self, exponent: int) -> None:
        if not exponent:
            return
        text = f"#times10^{{{exponent}}}".replace("-", "#minus")
        label = self._label_style()._replace(align=11).label(text)
        label.set_position(self._point(1, self.is_opposite))
        x_offset, y_offset = TGaxis._exponent_offsets.get(self.letter, (0, 0))
        x, y = self._point(3, 0)
        x += x_offset * self.surface.width
        y += y_offset * self.surface.height
        self._add(label, offset_copy(self.axes.transAxes, self.surface.figure, x, y, "points"))

    def _add(self, label: Label, transform: Transform) -> None:
        label.set(transform=transform, zorder=self.surface.next_zorder())
        self.axes.add_artist(label).set_clip_on(False)
