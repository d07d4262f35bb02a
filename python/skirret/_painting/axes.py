"""Gives Matplotlib's axes ROOT's ticks, labels and titles."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

from matplotlib.axes import Axes
from matplotlib.collections import LineCollection
from matplotlib.ticker import FixedFormatter, FixedLocator, NullFormatter
from matplotlib.transforms import offset_copy

from skirret._classes.colours import rgba
from skirret._graphics import notation
from skirret._graphics.shapes import TGaxis
from skirret._graphics.style import gStyle
from skirret._painting import pens, ticks
from skirret._painting.fonts import Face
from skirret._painting.label import Label
from skirret._painting.surface import Surface
from skirret._painting.ticks import Ticks

_SIDES = {"x": ("bottom", "top"), "y": ("left", "right")}
_ANGLES = {"kLabelsVert": 90, "kLabelsUp": 20, "kLabelsDown": -20, "kLabelsHori": 0}


@dataclass
class AxisPainter:
    """Paints the x or the y of `axes` as one of ROOT's axes, the `look`, says."""

    surface: Surface
    axes: Axes
    letter: str
    look: Any
    # Whether it is at the top or on the right.
    is_opposite: bool = False
    # 1 repeats the ticks on the other side, and 2 the labels too.
    repeats: int = 0
    has_labels: bool = True

    def paint(self) -> Ticks:
        found = self._ticks()
        self._paint_ticks(found)
        if self.has_labels:
            sides = [self.is_opposite, not self.is_opposite][: 1 + (self.repeats > 1)]
            depths = [self._paint_labels(found, is_opposite) for is_opposite in sides]
            self._paint_title(depths[0])
            self._paint_exponent(found.exponent)
        return found

    @property
    def _is_x(self) -> bool:
        return self.letter == "x"

    @property
    def _axis(self) -> Any:
        return getattr(self.axes, f"{self.letter}axis")

    @property
    def _length(self) -> float:
        """In points."""
        place, size = self.axes.get_position(), self.surface.figure.get_size_inches() * 72
        return float(place.width * size[0] if self._is_x else place.height * size[1])

    @property
    def _across(self) -> float:
        """The pad's extent at right angles to the axis, which its distances are shares of."""
        return self.surface.measure[self._is_x]

    @property
    def _label_size(self) -> float:
        return self.surface.font_size(self.look.GetLabelSize(), self.look.GetLabelFont())

    @property
    def _has_bin_labels(self) -> bool:
        return hasattr(self.look, "GetLabels") and self.look.GetLabels() is not None

    def _ticks(self) -> Ticks:
        look, (low, high) = self.look, sorted(self._axis.get_view_interval())
        divisions = look.GetNdivisions()
        if self._has_bin_labels:
            bins = range(look.GetFirst(), look.GetLast() + 1)
            edges = [*map(look.GetBinLowEdge, bins), look.GetBinUpEdge(bins[-1])]
            labels = [(look.GetBinCenter(bin), look.GetBinLabel(bin)) for bin in bins]
            return Ticks(edges, [], [(x, text) for x, text in labels if text and low <= x <= high])
        if self._axis.get_scale() == "log":
            return ticks.logarithmic(
                low, high, divisions, look.GetMoreLogLabels(), look.GetNoExponent()
            )
        if look.GetTimeDisplay():
            return ticks.of_time(low, high, divisions, look.GetTimeFormat(), gStyle["TimeOffset"])
        most_digits = (
            None if look.GetNoExponent() else look.GetMaxDigits() or gStyle["AxisMaxDigits"]
        )
        found = ticks.linear(
            low, high, divisions, most_digits, gStyle["StripDecimals"] and not look.GetDecimals()
        )
        if look.GetCenterLabels():
            pairs = zip(found.labels, found.major[1:], strict=False)
            return found._replace(labels=[((x + end) / 2, text) for (x, text), end in pairs])
        return found

    def _paint_ticks(self, found: Ticks) -> None:
        look, axis = self.look, self._axis
        axis.set_major_locator(FixedLocator(found.major))
        axis.set_minor_locator(FixedLocator(found.minor))
        texts = dict(found.labels)
        # Matplotlib's own labels are hidden, but have the texts for whoever looks for them.
        axis.set_major_formatter(
            FixedFormatter([notation.plain(notation.parse(texts.get(x, ""))) for x in found.major])
        )
        axis.set_minor_formatter(NullFormatter())
        length = (
            look.GetTickLength()
            * self._across
            * self._length
            / self.surface.measure[not self._is_x]
        )
        if self.surface.pad._is_measured_by_mother and not self._is_x:
            length = look.GetTickLength() * self._across * 0.6
        direction = {"+-": "inout", "-": "out"}.get(look.GetTicks(), "in" if length >= 0 else "out")
        own, other = _SIDES[self.letter][:: -1 if self.is_opposite else 1]
        sides = {own: True, other: self.repeats > 0, f"label{own}": False, f"label{other}": False}
        for which, share in (("major", 1.0), ("minor", 0.5)):
            size = abs(length) * share * (2 if direction == "inout" else 1)
            colour = rgba(look.GetAxisColor())
            axis.set_tick_params(
                which=which,
                direction=direction,
                length=size,
                width=gStyle["LineWidth"],
                color=colour,
                **sides,
            )

    def _paint_labels(self, found: Ticks, is_opposite: bool) -> float:
        """Gives how far they reach from the axis, in points."""
        look, size = self.look, self._label_size
        if self._has_bin_labels and self._is_x:
            size *= (
                1
                if look.GetLabelFont() % 10 == 3
                else min(1.0, self._length / len(found.major) / size)
            )
        gap = look.GetLabelOffset() * self._across + size * (0.25 if self._is_x else 0.1)
        outwards = 1 if is_opposite else -1
        along = self.axes.get_xaxis_transform() if self._is_x else self.axes.get_yaxis_transform()
        labels = [self._label(text, size, is_opposite) for _, text in found.labels]
        if self._has_bin_labels and self._is_x:
            self._turn(labels, self._length / len(found.major))
        self._apply_changes(labels, [place for place, _ in found.labels])
        depth = 0.0
        for label, (place, _) in zip(labels, found.labels, strict=True):
            box = label.box()
            # The baselines are level, whatever the labels' heights.
            drop = (
                max(0.72 * size, box.ascent * (self._axis.get_scale() == "log"))
                if label.get_verticalalignment() == "baseline" and not is_opposite
                else 0
            )
            drop = 0.9 * size if drop and self._axis.get_scale() == "log" else drop
            shift = {self._other_letter: outwards * (gap + drop)}
            label.set_position(
                (place, int(is_opposite)) if self._is_x else (int(is_opposite), place)
            )
            self._add(label, offset_copy(along, self.surface.figure, units="points", **shift))
            depth = max(depth, box.width if not self._is_x or label.get_rotation() == 90 else size)
        return gap + depth if size > 0 else 0.0

    @property
    def _other_letter(self) -> str:
        return "y" if self._is_x else "x"

    def _label(self, text: str, size: float, is_opposite: bool) -> Label:
        align = 21 if self._is_x else 12 if is_opposite else 32
        return self.surface.label(
            0, 0, text, self.look.GetLabelFont(), size, self.look.GetLabelColor(), align
        )

    def _turn(self, labels: list[Label], room: float) -> None:
        """Turns the labels of bins as the axis asks, or else if they would run into each other."""
        chosen = (
            angle for bit, angle in _ANGLES.items() if self.look.TestBit(getattr(self.look, bit))
        )
        is_crowded = any(label.box().width > 1.1 * room for label in labels)
        if angle := next(
            chosen, -20 if is_crowded and room > 2.5 * self._label_size else 90 * is_crowded
        ):
            for label in labels:
                label.set(
                    rotation=angle,
                    ha="left" if angle < 0 else "right",
                    va="center" if angle == 90 else "top",
                )

    def _apply_changes(self, labels: list[Label], places: list[float]) -> None:
        """Applies `ChangeLabel`."""
        for change in self.look._label_changes():
            number = change["fLabNum"]
            if number == 0:
                near = (
                    idx + 1
                    for idx, x in enumerate(places)
                    if abs(x - change["fLabValue"]) < 1e-6 * (abs(x) + 1e-9)
                )
                number = next(near, 0)
            if not 0 < abs(number) <= len(labels):
                continue
            idx = number - 1 if number > 0 else number
            old, font = (
                labels[idx],
                change["fTextFont"] if change["fTextFont"] > 0 else self.look.GetLabelFont(),
            )
            size = (
                self.surface.font_size(change["fTextSize"], font)
                if change["fTextSize"] >= 0
                else old.get_fontsize()
            )
            colour = (
                change["fTextColor"] if change["fTextColor"] >= 0 else self.look.GetLabelColor()
            )
            text = change["fLabText"] or old.get_text()
            labels[idx] = self.surface.label(
                0,
                0,
                text,
                font,
                float(size),
                colour,
                change["fTextAlign"],
                max(change["fTextAngle"], 0),
            )
            if change["fTextAlign"] <= 0:
                labels[idx].set(ha=old.get_horizontalalignment(), va=old.get_verticalalignment())

    def _paint_title(self, labels_depth: float) -> None:
        look, font = self.look, self.look.GetTitleFont()
        size = self.surface.font_size(look.GetTitleSize(), font)
        if look.GetTitleOffset():
            share = look.GetTitleSize() / (self.surface.measure[1] if font % 10 == 3 else 1)
            distance = (
                (1.3 if self.is_opposite else 1.6) * look.GetTitleOffset() * share * self._across
            )
        else:
            distance = labels_depth + 0.95 * size
        if self.is_opposite:
            distance = max(distance, labels_depth + 0.6 * size)
        is_turned = look.GetRotateTitle()
        along, align = (0.5, 22) if look.GetCenterTitle() else (1.0, 12 if is_turned else 32)
        angle = (0 if self._is_x else 90) + 180 * is_turned
        x, y = (along, self.is_opposite) if self._is_x else (self.is_opposite, along)
        title = self.surface.label(
            x, y, look.GetTitle(), font, size, look.GetTitleColor(), align, angle
        )
        title.set_figure(self.surface.figure)
        shift = {self._other_letter: distance if self.is_opposite else -distance}
        self._axis.label = title
        self._axis.set_label_coords(
            x, y, offset_copy(self.axes.transAxes, self.surface.figure, units="points", **shift)
        )

    def _paint_exponent(self, exponent: int) -> None:
        if exponent:
            text = f"#times10^{{{exponent}}}".replace("-", "#minus")
            label = self._label(text, self._label_size, True)
            label.set(
                position=(1, 0) if self._is_x else (self.is_opposite, 1), ha="left", va="baseline"
            )
            x, y = TGaxis._exponent_offsets.get(self.letter, (0, 0))
            shift = {
                "x": x * self.surface.width + 3 * self._is_x,
                "y": y * self.surface.height + 3 * (not self._is_x),
            }
            self._add(
                label,
                offset_copy(self.axes.transAxes, self.surface.figure, units="points", **shift),
            )

    def _add(self, label: Label, transform: Any) -> None:
        label.set(transform=transform, zorder=self.surface.next_zorder())
        self.axes.add_artist(label).set_clip_on(False)


def paint_grid(axes: Axes, letter: str, found: Ticks, look: Any, zorder: float) -> None:
    along = axes.get_xaxis_transform() if letter == "x" else axes.get_yaxis_transform()
    is_log = getattr(axes, f"get_{letter}scale")() == "log"
    places = found.major + found.minor * is_log
    lines = [[(x, end) if letter == "x" else (end, x) for end in (0, 1)] for x in places]
    keywords = pens.stroke(
        gStyle["GridColor"] or look.GetAxisColor(), gStyle["GridStyle"], gStyle["GridWidth"]
    )
    grid = LineCollection(lines, transform=along, zorder=zorder, label=f"grid {letter}", **keywords)
    axes.add_collection(grid, autolim=False)


def paint_solid_axis(surface: Surface, axis: Any, look: Any) -> None:
    """In perspective, Matplotlib places the ticks and the title."""
    size = max(surface.font_size(look.GetLabelSize(), look.GetLabelFont()), 1)
    face = Face.of_root(look.GetLabelFont())
    axis.set_tick_params(labelsize=0.85 * size, labelfontfamily=list(face.families), pad=0.1 * size)
    title = notation.plain(notation.parse(look.GetTitle()))
    axis.set_label_text(title, fontproperties=face.at(size), parse_math=False)
    axis.labelpad = 0.6 * size
