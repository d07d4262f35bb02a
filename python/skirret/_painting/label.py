"""The Matplotlib artist for a text in ROOT's notation."""

from __future__ import annotations

from typing import Any

from matplotlib.lines import Line2D
from matplotlib.text import Text
from matplotlib.transforms import Affine2D, Bbox, IdentityTransform

from skirret._graphics import notation
from skirret._painting.fonts import Face
from skirret._painting.typesetting import Box, Pen, typeset

_HORIZONTAL = {"left": 0.0, "center": 0.5, "right": 1.0}


class Label(Text):
    """`get_text()` gives it as it was written. After `set_text`, it is a text like any other."""

    def __init__(
        self, x: float, y: float, text: str, is_literal: bool = False, **style: Any
    ) -> None:
        super().__init__(x, y, text, parse_math=False, rotation_mode="anchor", **style)
        self._formula: notation.Formula | None = [text] if is_literal else notation.parse(text)

    @classmethod
    def in_place_of(cls, other: Text, text: str) -> Label:
        label = cls(*other.get_position(), text)
        label.update_from(other)
        label.set(figure=other.get_figure(), parse_math=False, clip_on=False)
        return label

    def set_text(self, s: Any) -> None:
        if getattr(self, "_formula", None) is not None:
            self._formula = None
            self.set_parse_math(True)
        super().set_text(s)

    def box(self) -> Box:
        face = Face(
            tuple(self.get_fontfamily()),
            self.get_fontweight() == "bold",
            self.get_fontstyle() == "italic",
        )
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
        artists: list[Any] = [
            Text(
                *to_display.transform((run.x, run.y)),
                run.text,
                color=run.pen.colour,
                fontproperties=run.pen.face.at(run.pen.size),
                rotation=self.get_rotation(),
                rotation_mode="anchor",
                parse_math=False,
                usetex=False,
            )
            for run in box.runs
            if run.pen.size >= 1
        ]
        for points, pen in box.strokes:
            xs, ys = to_display.transform(points).T
            artists.append(Line2D(xs, ys, color=pen.colour, linewidth=pen.size / 16, snap=False))
        for artist in artists:
            artist.set(figure=self.get_figure(), transform=IdentityTransform())
            artist.draw(renderer)

    def _to_display(self, box: Box) -> Affine2D:
        # A line is centred by the height of its capitals, so that those beside it are level.
        middle = max(box.ascent - box.descent, 0.72 * float(self.get_fontsize())) / 2
        middle = (
            middle
            if box.descent > 0.4 * float(self.get_fontsize())
            else 0.36 * float(self.get_fontsize())
        )
        heights = {"bottom": -box.descent, "center": middle, "top": box.ascent}
        anchor = (
            _HORIZONTAL[self.get_horizontalalignment()] * box.width,
            heights.get(self.get_verticalalignment(), 0),
        )
        placed = Affine2D().translate(-anchor[0], -anchor[1]).scale(self.figure.dpi / 72)
        position = self.get_transform().transform(self.get_unitless_position())
        return placed.rotate_deg(self.get_rotation()).translate(*position)
