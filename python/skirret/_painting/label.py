"""The Matplotlib artist for a text in ROOT's notation."""

from __future__ import annotations

from typing import Any, NamedTuple

from matplotlib.artist import Artist
from matplotlib.lines import Line2D
from matplotlib.text import Text
from matplotlib.transforms import Affine2D, Bbox, IdentityTransform

from skirret._classes.colours import rgba
from skirret._graphics import notation
from skirret._painting.fonts import Face
from skirret._painting.typesetting import Box, Pen, typeset

# The height of a capital letter, as a fraction of the font's size.
CAPITAL_HEIGHT = 0.72
_HORIZONTAL = {"left": 0.0, "center": 0.5, "right": 1.0}


class TextStyle(NamedTuple):
    """ROOT's attributes of a text, but with the size in points."""

    font: int
    size: float
    colour: int
    align: int
    angle: float = 0

    def label(self, text: str, x: float = 0, y: float = 0, is_literal: bool = False) -> Label:
        """Creates the artist for a text, which is parsed as `TLatex` unless `is_literal`."""
        horizontal, vertical = divmod(self.align, 10)
        style = {
            "fontproperties": Face.of_root(self.font).at(max(self.size, 1)),
            "color": rgba(self.colour),
            "horizontalalignment": {2: "center", 3: "right"}.get(horizontal, "left"),
            "verticalalignment": {2: "center", 3: "top"}.get(vertical, "baseline"),
        }
        return Label(x, y, text, is_literal, rotation=self.angle, visible=self.size > 0, **style)

    def width_of(self, text: str) -> float:
        """Returns the typeset width of a text, in points."""
        return typeset(notation.parse(text), Pen(Face.of_root(self.font), self.size, None)).width

    def within(self, width: float, *texts: str) -> TextStyle:
        """Returns this style, shrunk if need be so that each text is at most `width` wide."""
        widest = max(map(self.width_of, texts), default=0)
        return self._replace(size=self.size * width / widest) if widest > max(width, 0) else self


class Label(Text):
    """A Matplotlib text that typesets ROOT's notation.

    `get_text()` returns the source. After `set_text`, it behaves like any other Matplotlib text.
    """

    _formula: notation.Formula | None = None

    def __init__(self, x: float, y: float, text: str, is_literal: bool = False, **style: Any):
        super().__init__(x, y, text, parse_math=False, rotation_mode="anchor", **style)
        self._formula = [text] if is_literal else notation.parse(text)

    @classmethod
    def in_place_of(cls, other: Text, text: str) -> Label:
        """Creates a label with the position and the style of `other`."""
        label = cls(*other.get_position(), text)
        label.update_from(other)
        label.set(figure=other.get_figure(), parse_math=False, clip_on=False)
        return label

    def set_text(self, s: Any) -> None:
        if self._formula is not None:
            self._formula = None
            self.set_parse_math(True)
        super().set_text(s)

    def box(self) -> Box:
        """Typesets the text in the label's current font."""
        is_bold = self.get_fontweight() == "bold"
        is_italic = self.get_fontstyle() == "italic"
        face = Face(tuple(self.get_fontfamily()), is_bold, is_italic)
        return typeset(self._formula or [], Pen(face, float(self.get_fontsize()), self.get_color()))

    def get_window_extent(self, renderer: Any = None, dpi: Any = None) -> Bbox:
        if self._formula is None:
            return super().get_window_extent(renderer, dpi)
        box = self.box()
        corners = [(x, y) for x in (0, box.width) for y in (-box.descent, box.ascent)]
        points = self._to_display(box).transform(corners)
        return Bbox([points.min(axis=0), points.max(axis=0)])

    def draw(self, renderer: Any) -> None:
        if self._formula is None or not self.get_visible():
            return super().draw(renderer)
        box = self.box()
        to_display = self._to_display(box)
        artists: list[Artist] = []
        for x, y, text, pen in (run for run in box.runs if run.pen.size >= 1):
            run = Text(text=text, color=pen.colour, fontproperties=pen.face.at(pen.size))
            run.set(position=to_display.transform((x, y)), parse_math=False, usetex=False)
            run.set(rotation=self.get_rotation(), rotation_mode="anchor")
            artists.append(run)
        for points, pen in box.strokes:
            xs, ys = to_display.transform(points).T
            artists.append(Line2D(xs, ys, color=pen.colour, linewidth=pen.size / 16, snap=False))
        for artist in artists:
            artist.set(figure=self.get_figure(), transform=IdentityTransform())
            artist.draw(renderer)

    def _to_display(self, box: Box) -> Affine2D:
        size = float(self.get_fontsize())
        # One line is centred by the height of its capitals, so that those beside it are level.
        is_one_line = box.descent < 0.4 * size
        middle = (CAPITAL_HEIGHT * size if is_one_line else box.ascent - box.descent) / 2
        heights = {"bottom": -box.descent, "center": middle, "top": box.ascent}
        x = _HORIZONTAL[self.get_horizontalalignment()] * box.width
        y = heights.get(self.get_verticalalignment(), 0)
        placed = Affine2D().translate(-x, -y).scale(self.figure.dpi / 72)
        position = self.get_transform().transform(self.get_unitless_position())
        return placed.rotate_deg(self.get_rotation()).translate(*position)
