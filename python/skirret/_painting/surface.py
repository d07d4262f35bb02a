"""A pad's part of a figure: its coordinates, its sizes, and the order of what is painted on it."""

from __future__ import annotations

import itertools
from collections.abc import Iterator
from typing import Any, TypeVar

from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.patches import Rectangle
from matplotlib.transforms import Bbox, BboxTransform, BboxTransformTo, Transform

from skirret._graphics.layout import Scene
from skirret._painting import pens
from skirret._painting.label import Lettering

A = TypeVar("A", bound=Artist)
# The left, the bottom, the width and the height.
Place = tuple[float, float, float, float]

# The size of a font, as a share of the size that ROOT is asked for.
_FONT_SCALE = 0.93


class Surface:
    axes: Axes | None = None
    # Whether data are yet to be painted, so that a shape must go into the axes to lie below them.
    is_below_data = False

    def __init__(self, figure: Figure, scene: Scene, place: Place, mother: Surface | None) -> None:
        """`place` is in shares of the figure."""
        self.figure, self.scene, self.pad, self.place = figure, scene, scene.pad, place
        self._order: Iterator[int] = mother._order if mother else itertools.count(1)
        self.width, self.height = place[2:] * figure.get_size_inches() * 72
        # The width and the height that the sizes of texts and ticks are shares of.
        self.measure: tuple[float, float] = (self.width, self.height)
        if mother and self.pad._is_measured_by_mother:
            self.measure = mother.measure
        self.ndc: Transform = BboxTransformTo(Bbox.from_bounds(*place)) + figure.transFigure

    @property
    def user(self) -> Transform:
        """From the coordinates of the axes, or without any from the pad's range."""
        if self.axes is not None and not self.is_solid:
            return self.axes.transData
        (left, right), (bottom, top) = map(self.scene.pad_range, "xy")
        return BboxTransform(Bbox.from_extents(left, bottom, right, top), Bbox.unit()) + self.ndc

    @property
    def is_solid(self) -> bool:
        return self.scene.frame is not None and self.scene.frame.is_solid

    @property
    def frame_place(self) -> Place:
        (left, right), (bottom, top) = map(self.scene.margins, "xy")
        return left, bottom, 1 - left - right, 1 - bottom - top

    def place_of(self, box: Any) -> Place:
        """That of a shape between two points, in shares of the pad."""
        x1, y1 = self.to_ndc(box, box.GetX1(), box.GetY1())
        x2, y2 = self.to_ndc(box, box.GetX2(), box.GetY2())
        return min(x1, x2), min(y1, y2), abs(x2 - x1), abs(y2 - y1)

    def next_zorder(self) -> int:
        return next(self._order)

    def within(self, place: Place) -> Place:
        """Turns shares of the pad into shares of the figure."""
        left, bottom, width, height = self.place
        return (
            left + place[0] * width,
            bottom + place[1] * height,
            place[2] * width,
            place[3] * height,
        )

    def add_axes(self, place: Place, **keywords: Any) -> Axes:
        return self.figure.add_axes(self.within(place), zorder=self.next_zorder(), **keywords)

    def add(self, artist: A, transform: Transform | None = None) -> A:
        """Puts it over all that is painted. Its coordinates are by default shares of the pad."""
        artist.set(transform=transform or self.ndc, zorder=self.next_zorder())
        (self.axes if self.axes and self.is_below_data else self.figure).add_artist(artist)
        artist.set_clip_on(False)
        return artist

    def to_ndc(self, shape: Any, x: float, y: float) -> tuple[float, float]:
        """A shape's point, in shares of the pad."""
        if shape._is_ndc:
            return x, y
        u, v = (self.user - self.ndc).transform((x, y)).clip(-100, 100)
        return float(u), float(v)

    def rectangle(self, place: Place, keywords: pens.Keywords | None) -> None:
        if keywords is not None:
            self.add(Rectangle(place[:2], *place[2:], **keywords))

    def font_size(self, size: float, font: int) -> float:
        """In points. `size` is in pixels if the font ends in 3, and else a share of the pad."""
        return min(_FONT_SCALE * size * (1 if font % 10 == 3 else min(self.measure)), 1000)

    def lettering_of_numbers(self, histogram: Any, word: str) -> Lettering:
        """For the option `TEXT`, which may end with an angle."""
        size = self.font_size(0.02 * histogram.GetMarkerSize(), 42)
        angle = min(int(word.removeprefix("text") or 0), 90)
        return Lettering(42, size, histogram.GetMarkerColor(), 12 if angle else 21, angle)
