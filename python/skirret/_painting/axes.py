"""Gives one of Matplotlib's axes the ticks, the labels and the title of one of ROOT's."""

from __future__ import annotations

from dataclasses import dataclass, replace
from typing import Any

from matplotlib.axes import Axes
from matplotlib.collections import LineCollection
from matplotlib.ticker import FixedFormatter, FixedLocator, NullFormatter
from matplotlib.transforms import Transform, offset_copy

from skirret._classes.colours import rgba
from skirret._graphics import notation
from skirret._graphics.shapes import TGaxis
from skirret._graphics.style import gStyle
from skirret._painting import pens, tick_labels, ticks
from skirret._painting.label import CAPITAL_HEIGHT, Label, Lettering
from skirret._painting.surface import Surface
from skirret._painting.ticks import Ticks

_SIDES = {"x": ("bottom", "top"), "y": ("left", "right")}


@dataclass
class AxisPainter:
    """Paints the x or the y of `axes` as `look`, which is a `TAxis` or a `TGaxis`, says."""

    surface: Surface
    axes: Axes
    letter: str
    look: Any
    # Whether it is at the top or on the right.
    is_opposite: bool = False
    # 1 repeats the ticks on the other side, and 2 the labels too.
    repeats: int = 0
    has_labels: bool = True

    def __post_init__(self) -> None:
        self._is_x = self.letter == "x"
        self._axis = self.axes.xaxis if self._is_x else self.axes.yaxis
        self._is_log = self._axis.get_scale() == "log"
        self._ticks = ticks.of_axis(self.look, sorted(self._axis.get_view_interval()), self._is_log)
        # The pad's extent at right angles to the axis. Distances from the axis are shares of it.
        self._across = self.surface.measure[self._is_x]
        size = self.axes.get_position().size * self.surface.figure.get_size_inches() * 72
        self._length = float(size[0 if self._is_x else 1])

    def paint(self) -> None:
        self._paint_ticks(self._ticks)
        if self.has_labels:
            self._paint_title(self._paint_labels())
            self._paint_exponent(self._ticks.exponent)
        if self.has_labels and self.repeats > 1:
            replace(self, is_opposite=not self.is_opposite)._paint_labels()

    def paint_grid(self, zorder: float) -> None:
        places = self._ticks.major + self._ticks.minor * self._is_log
        lines = [[self._point(place, side) for side in (0, 1)] for place in places]
        colour = gStyle["GridColor"] or self.look.GetAxisColor()
        style = pens.stroke(colour, gStyle["GridStyle"], gStyle["GridWidth"])
        grid = LineCollection(lines, transform=self._along, zorder=zorder, **style)
        self.axes.add_collection(grid, autolim=False).set_label(f"grid {self.letter}")

    @property
    def _along(self) -> Transform:
        """From a value on the axis, and a share of the frame across it."""
        return self.axes.get_xaxis_transform() if self._is_x else self.axes.get_yaxis_transform()

    def _point(self, along: float, across: float) -> tuple[float, float]:
        return (along, across) if self._is_x else (across, along)

    def _moved_out(self, transform: Transform, distance: float) -> Transform:
        x, y = self._point(0, distance if self.is_opposite else -distance)
        return offset_copy(transform, self.surface.figure, x, y, units="points")

    def _paint_ticks(self, found: Ticks) -> None:
        self._axis.set_major_locator(FixedLocator(found.major))
        self._axis.set_minor_locator(FixedLocator(found.minor))
        # Matplotlib's own labels are hidden, but have the texts for whoever wants to show them.
        texts = {place: notation.plain(text) for place, text in found.labels}
        self._axis.set_major_formatter(FixedFormatter([texts.get(x, "") for x in found.major]))
        self._axis.set_minor_formatter(NullFormatter())

        # As in ROOT, a shorter axis has shorter ticks. The two parts of a ratio plot count as one.
        share = self._length / self.surface.measure[not self._is_x]
        share = max(share, 0.6) if self.surface.pad._is_measured_by_mother else share
        length = self.look.GetTickLength() * self._across * share
        direction = {"+-": "inout", "-": "out"}.get(self.look.GetTicks(), "in")
        own, other = _SIDES[self.letter][:: -1 if self.is_opposite else 1]
        style: pens.Keywords = {
            **{own: True, other: self.repeats > 0, f"label{own}": False, f"label{other}": False},
            "direction": "out" if length < 0 else direction,
            "width": gStyle["LineWidth"],
            "color": rgba(self.look.GetAxisColor()),
        }
        length = abs(length) * (2 if direction == "inout" else 1)
        self._axis.set_tick_params(which="major", length=length, **style)
        self._axis.set_tick_params(which="minor", length=length / 2, **style)

    def _label_lettering(self) -> Lettering:
        font, align = self.look.GetLabelFont(), 21 if self._is_x else 12 if self.is_opposite else 32
        size = self.surface.font_size(self.look.GetLabelSize(), font)
        return Lettering(font, size, self.look.GetLabelColor(), align)

    def _paint_labels(self) -> float:
        """Gives how far they reach from the axis, in points."""
        lettering = self._label_lettering()
        if self._is_x and self._ticks.are_of_bins:
            room = self._length / (len(self._ticks.major) - 1)
            lettering = tick_labels.fitted(lettering, self._ticks, self.look, room)
        gap = self.look.GetLabelOffset() * self._across
        gap += lettering.size * (0.25 if self._is_x else 0.1)
        # Labels below the axis hang from one baseline, which leaves room for any exponents.
        height = lettering.size * (0.9 if self._is_log else CAPITAL_HEIGHT)
        depth = 0.0
        for place, label in tick_labels.labels(self.surface, self._ticks, self.look, lettering):
            hangs = label.get_verticalalignment() == "baseline" and not self.is_opposite
            label.set_position(self._point(place, self.is_opposite))
            self._add(label, self._moved_out(self._along, gap + height * hangs))
            is_across = not self._is_x or label.get_rotation() == 90
            depth = max(depth, label.box().width if is_across else lettering.size)
        return gap + depth if lettering.size else 0.0

    def _paint_title(self, labels_depth: float) -> None:
        look, font = self.look, self.look.GetTitleFont()
        size = self.surface.font_size(look.GetTitleSize(), font)
        share = look.GetTitleSize() / (self.surface.measure[1] if font % 10 == 3 else 1)
        distance = look.GetTitleOffset() * share * self._across
        if not distance:
            distance = labels_depth + 0.95 * size
        elif self.is_opposite:
            distance = max(1.3 * distance, labels_depth + 0.6 * size)
        else:
            distance *= 1.6
        is_turned = look.GetRotateTitle()
        place, align = (0.5, 22) if look.GetCenterTitle() else (1.0, 12 if is_turned else 32)
        angle = (0 if self._is_x else 90) + 180 * is_turned
        title = Lettering(font, size, look.GetTitleColor(), align, angle).label(look.GetTitle())
        title.set_figure(self.surface.figure)
        self._axis.label = title
        transform = self._moved_out(self.axes.transAxes, distance)
        self._axis.set_label_coords(*self._point(place, self.is_opposite), transform)

    def _paint_exponent(self, exponent: int) -> None:
        if not exponent:
            return
        text = f"#times10^{{{exponent}}}".replace("-", "#minus")
        label = self._label_lettering()._replace(align=11).label(text)
        label.set_position(self._point(1, self.is_opposite))
        x_share, y_share = TGaxis._exponent_offsets.get(self.letter, (0, 0))
        x, y = self._point(3, 0)
        x, y = x + x_share * self.surface.width, y + y_share * self.surface.height
        self._add(label, offset_copy(self.axes.transAxes, self.surface.figure, x, y, "points"))

    def _add(self, label: Label, transform: Transform) -> None:
        label.set(transform=transform, zorder=self.surface.next_zorder())
        self.axes.add_artist(label).set_clip_on(False)
