"""Paints lines, boxes, texts and the other shapes."""

from __future__ import annotations

import math
from typing import Any

import numpy as np
from matplotlib.lines import Line2D
from matplotlib.patches import Polygon

from skirret._errors import Error
from skirret._graphics.options import Words
from skirret._graphics.shapes import (
    TArrow,
    TBox,
    TEllipse,
    TFrame,
    TGaxis,
    TLine,
    TMarker,
    TPolyLine,
)
from skirret._graphics.texts import TLatex, TText
from skirret._painting import pens
from skirret._painting.axes import AxisPainter
from skirret._painting.surface import Place, Surface


def paint_shape(surface: Surface, shape: Any, letters: Words) -> None:
    transform = surface.ndc if shape._is_ndc else surface.user
    match shape:
        case TGaxis():
            _axis(surface, shape)
        case TLine():
            x1, y1, x2, y2 = shape._ends
            surface.add(
                Line2D([x1, x2], [y1, y2], solid_capstyle="butt", **pens.line(shape)), transform
            )
            if isinstance(shape, TArrow):
                _heads(surface, shape)
        case TFrame():
            surface.rectangle(frame_place(surface), pens.outline(shape))
        case TBox():
            surface.rectangle(place_of(surface, shape), fill := pens.fill(shape))
            if fill is None or "l" in letters:
                surface.rectangle(place_of(surface, shape), pens.outline(shape))
        case TEllipse():
            for style in filter(None, [pens.fill(shape), pens.outline(shape)]):
                surface.add(Polygon(_outline_of(shape), **style), transform)
        case TPolyLine() if "f" in letters and (fill := pens.fill(shape)) and shape.GetN():
            surface.add(Polygon(np.transpose(shape._columns()), **fill), transform)
        case TPolyLine():
            xs, ys = shape._columns()
            surface.add(Line2D(xs, ys, **pens.line(shape)), transform)
        case TMarker():
            surface.add(Line2D([shape.GetX()], [shape.GetY()], **pens.marker(shape)), transform)
        case TText():
            font = shape.GetTextFont()
            look = (
                font,
                surface.font_size(shape.GetTextSize(), font),
                shape.GetTextColor(),
                shape.GetTextAlign(),
                shape.GetTextAngle(),
            )
            label = surface.label(
                shape.GetX(),
                shape.GetY(),
                shape.GetTitle(),
                *look,
                is_literal=not isinstance(shape, TLatex),
            )
            surface.add(label, transform)
        case _:
            raise Error(f"Skirret cannot draw a {shape.ClassName()}")


def frame_place(surface: Surface) -> Place:
    (left, right), (bottom, top) = map(surface.scene.margins, "xy")
    return left, bottom, 1 - left - right, 1 - bottom - top


def place_of(surface: Surface, box: Any) -> Place:
    """In shares of the pad."""
    (x1, y1), (x2, y2) = surface.to_ndc(box, *box._ends[:2]), surface.to_ndc(box, *box._ends[2:])
    return min(x1, x2), min(y1, y2), abs(x2 - x1), abs(y2 - y1)


def _outline_of(ellipse: TEllipse) -> Any:
    angles = np.radians(np.linspace(ellipse.GetPhimin(), ellipse.GetPhimax(), 200))
    points = ellipse.GetR1() * np.cos(angles) + 1j * ellipse.GetR2() * np.sin(angles)
    if abs(ellipse.GetPhimax() - ellipse.GetPhimin()) < 360:
        points = np.append(points, 0)
    points = points * np.exp(1j * math.radians(ellipse.GetTheta())) + complex(
        ellipse.GetX1(), ellipse.GetY1()
    )
    return np.transpose([points.real, points.imag])


def _heads(surface: Surface, arrow: TArrow) -> None:
    """Points are complex numbers of pixels here, so that a head keeps its shape on any pad."""
    ends = (surface.to_ndc(arrow, *point) for point in (arrow._ends[:2], arrow._ends[2:]))
    start, end = (complex(x * surface.width, y * surface.height) for x, y in ends)
    option, length = arrow.GetOption(), 0.7 * arrow.GetArrowSize() * max(surface.measure)
    forwards = (end - start) / (abs(end - start) or 1)
    spread = 1j * math.tan(math.radians(arrow.GetAngle()) / 2)
    is_in_middle = option.startswith("-") and option.endswith("-")

    def add(points: list[complex], is_closed: bool) -> None:
        shares = [(point.real / surface.width, point.imag / surface.height) for point in points]
        style = pens.outline(arrow) | {"linestyle": "-"}
        if is_closed and (fill := pens.data_fill(arrow)):
            style["facecolor"] = fill["facecolor"]
        surface.add(Polygon(shares, closed=is_closed, **style))

    for sign, closed, bar, tip, along in (
        (">", "|>", "-|", end, forwards),
        ("<", "<|", "|-", start, -forwards),
    ):
        if sign in option:
            tip = (start + end + along * length) / 2 if is_in_middle else tip
            add(
                [tip - along * length * (1 + spread), tip, tip - along * length * (1 - spread)],
                closed in option,
            )
        elif option.endswith(bar) if sign == ">" else option.startswith(bar):
            add([tip - along * length * spread, tip + along * length * spread], False)


def _axis(surface: Surface, look: TGaxis) -> None:
    left, bottom, width, height = place_of(surface, look)
    if min(width, height) > 1e-3 or look.GetWmin() == look.GetWmax():
        raise Error("a TGaxis must be horizontal or vertical, and run between two different values")
    letter, option = "x" if width > height else "y", look.GetOption()
    axes = surface.add_axes((left, bottom, max(width, 1e-9), max(height, 1e-9)), frameon=False)
    is_reversed = look._ends[:2] > look._ends[2:]
    limits = (look.GetWmin(), look.GetWmax())[:: -1 if is_reversed else 1]
    axes.set(**{f"{letter}scale": "log" if "G" in option else "linear", f"{letter}lim": limits})
    getattr(axes, "yaxis" if letter == "x" else "xaxis").set_visible(False)
    # The labels are on the side that has no ticks, unless the option has `=`.
    has_ticks_on_left = "+" in option or "-" not in option
    is_opposite = has_ticks_on_left == (letter == "y") if "+" in option or "-" in option else False
    look = look.Clone()
    look.SetAxisColor(look.GetLineColor())
    look.SetTicks("+-" if "+" in option and "-" in option else "-" if "=" in option else "+")
    look.SetNdivisions(look.GetNdivisions(), "N" not in option)
    look.SetTimeDisplay(look.GetTimeDisplay() or "t" in option)
    AxisPainter(
        surface, axes, letter, look, is_opposite != ("=" in option), has_labels="U" not in option
    ).paint()
    surface.add(Line2D([left, left + width], [bottom, bottom + height], **pens.line(look)))
