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
from skirret._painting.label import TextStyle

A = TypeVar("A", bound=Artist)
# A rectangle: its left edge, bottom edge, width and height.
Rect = tuple[float, float, float, float]

# A font's size in points, relative to the text size that ROOT is given.
_FONT_SCALE = 0.93


def font_size(size: float, font: int, pad_size: tuple[float, float]) -> float:
    """Converts ROOT's text size to points: from pixels if the font ends in 3, else from NDC."""
    return min(_FONT_SCALE * size * (1 if font % 10 == 3 else min(pad_size)), 1000)


class Surface:
    """The area of a figure that one pad is painted on."""

    axes: Axes | None = None
    # Whether data are yet to be painted, so that a shape must go into the axes to lie below them.
    is_below_data = False

    def __init__(self, figure: Figure, scene: Scene, rect: Rect, mother: Surface | None) -> None:
        """`rect` is in fractions of the figure."""
        self.figure = figure
        self.scene = scene
        self.pad = scene.pad
        self.rect = rect
        self._order: Iterator[int] = mother._order if mother else itertools.count(1)
        self.width, self.height = rect[2:] * figure.get_size_inches() * 72
        # The width and the height that text and tick sizes are fractions of.
        self.reference_size: tuple[float, float] = (self.width, self.height)
        if mother and self.pad._is_sized_by_mother:
            self.reference_size = mother.reference_size
        self.ndc: Transform = BboxTransformTo(Bbox.from_bounds(*rect)) + figure.transFigure

    @property
    def user(self) -> Transform:
        """The transform from the axes' coordinates, or without 2D axes from the pad's range."""
        if self.axes is not None and not self.is_3d:
            return self.axes.transData
        (left, right), (bottom, top) = map(self.scene.pad_range, "xy")
        return BboxTransform(Bbox.from_extents(left, bottom, right, top), Bbox.unit()) + self.ndc

    @property
    def is_3d(self) -> bool:
        return self.scene.frame is not None and self.scene.frame.is_3d

    @property
    def frame_rect(self) -> Rect:
        """The rectangle inside the pad's margins, in NDC."""
        (left, right), (bottom, top) = map(self.scene.margins, "xy")
        return left, bottom, 1 - left - right, 1 - bottom - top

    def rect_of(self, box: Any) -> Rect:
        """Returns the rectangle between a shape's two points, in NDC."""
        x1, y1 = self.to_ndc(box, box.GetX1(), box.GetY1())
        x2, y2 = self.to_ndc(box, box.GetX2(), box.GetY2())
        return min(x1, x2), min(y1, y2), abs(x2 - x1), abs(y2 - y1)

    def next_zorder(self) -> int:
        """Returns a z-order above all that has been painted on the figure."""
        return next(self._order)

    def within(self, rect: Rect) -> Rect:
        """Converts a rectangle from NDC to fractions of the figure."""
        left, bottom, width, height = self.rect
        return (
            left + rect[0] * width,
            bottom + rect[1] * height,
            rect[2] * width,
            rect[3] * height,
        )

    def add_axes(self, rect: Rect, **keywords: Any) -> Axes:
        """Adds Matplotlib axes above all that is painted, at a rectangle in NDC."""
        return self.figure.add_axes(self.within(rect), zorder=self.next_zorder(), **keywords)

    def add(self, artist: A, transform: Transform | None = None) -> A:
        """Adds an artist above all that is painted. Its coordinates are NDC by default."""
        artist.set(transform=transform or self.ndc, zorder=self.next_zorder())
        (self.axes if self.axes and self.is_below_data else self.figure).add_artist(artist)
        artist.set_clip_on(False)
        return artist

    def to_ndc(self, shape: Any, x: float, y: float) -> tuple[float, float]:
        """Converts a point from a shape's coordinates to NDC."""
        if shape._is_ndc:
            return x, y
        u, v = (self.user - self.ndc).transform((x, y)).clip(-100, 100)
        return float(u), float(v)

    def rectangle(self, rect: Rect, keywords: pens.Keywords | None) -> None:
        """Paints a rectangle in NDC, unless `keywords` is None, as for a hollow fill."""
        if keywords is not None:
            self.add(Rectangle(rect[:2], *rect[2:], **keywords))

    def font_size(self, size: float, font: int) -> float:
        return font_size(size, font, self.reference_size)

    def style_of_numbers(self, histogram: Any, word: str) -> TextStyle:
        """Returns the text style for the option `TEXT`, whose `word` may end with an angle."""
        size = self.font_size(0.02 * histogram.GetMarkerSize(), 42)
        angle = min(int(word.removeprefix("text") or 0), 90)
        return TextStyle(42, size, histogram.GetMarkerColor(), 12 if angle else 21, angle)
