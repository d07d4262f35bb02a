"""Paints lines, boxes, texts and the other shapes."""

from __future__ import annotations

import math
from typing import Any

import numpy as np
from matplotlib.lines import Line2D
from matplotlib.patches import Polygon

from skirret._common.errors import Error
from skirret._graphics.options import Words
from skirret._graphics.pad import TPad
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
from skirret._painting.label import Label, TextStyle
from skirret._painting.surface import Surface, font_size


def paint_shape(surface: Surface, shape: Any, letters: Words) -> None:
    """Paints one shape or text. `letters` are those of its draw option."""
    transform = surface.ndc if shape._is_ndc else surface.user
    match shape:
        case TGaxis():
            _paint_axis(surface, shape)
        case TLine():
            x1, y1, x2, y2 = shape._ends
            surface.add(
                Line2D([x1, x2], [y1, y2], solid_capstyle="butt", **pens.line(shape)), transform
            )
            if isinstance(shape, TArrow):
                _paint_heads(surface, shape)
        case TFrame():
            surface.rectangle(surface.frame_rect, pens.outline(shape))
        case TBox():
            surface.rectangle(surface.rect_of(shape), fill := pens.fill(shape))
            if fill is None or "l" in letters:
                surface.rectangle(surface.rect_of(shape), pens.outline(shape))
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
            surface.add(_label_of(shape, surface.reference_size), transform)
        case _:
            raise Error(f"Skirret cannot draw a {shape.ClassName()}")


def extent_of(text: TText, pad: TPad) -> tuple[float, float]:
    """Returns a text's width and height, in the pad's coordinates."""
    width = pad.GetWw() * pad.GetAbsWNDC()
    height = pad.GetWh() * pad.GetAbsHNDC()
    box = _label_of(text, (width, height)).box()
    (left, right), (bottom, top) = map(pad._scene().pad_range, "xy")
    return box.width / width * (right - left), (box.ascent + box.descent) / height * (top - bottom)


def _label_of(text: TText, pad_size: tuple[float, float]) -> Label:
    font = text.GetTextFont()
    colour = text.GetTextColor()
    align = text.GetTextAlign()
    size = font_size(text.GetTextSize(), font, pad_size)
    text_style = TextStyle(font, size, colour, align, text.GetTextAngle())
    return text_style.label(text.GetTitle(), text.GetX(), text.GetY(), not isinstance(text, TLatex))


def _outline_of(ellipse: TEllipse) -> Any:
    angles = np.radians(np.linspace(ellipse.GetPhimin(), ellipse.GetPhimax(), 200))
    points = ellipse.GetR1() * np.cos(angles) + 1j * ellipse.GetR2() * np.sin(angles)
    if abs(ellipse.GetPhimax() - ellipse.GetPhimin()) < 360:
        points = np.append(points, 0)
    points *= np.exp(1j * math.radians(ellipse.GetTheta()))
    points += complex(ellipse.GetX1(), ellipse.GetY1())
    return np.transpose([points.real, points.imag])


def _paint_heads(surface: Surface, arrow: TArrow) -> None:
    """Paints an arrow's heads. Points are complex pixels, so a head keeps its shape on any pad."""
    ends = (surface.to_ndc(arrow, *point) for point in (arrow._ends[:2], arrow._ends[2:]))
    start, end = (complex(x * surface.width, y * surface.height) for x, y in ends)
    option = arrow.GetOption()
    length = 0.7 * arrow.GetArrowSize() * max(surface.reference_size)
    forwards = (end - start) / (abs(end - start) or 1)
    spread = 1j * math.tan(math.radians(arrow.GetAngle()) / 2)
    is_in_middle = option.startswith("-") and option.endswith("-")

    def add(points: list[complex], is_closed: bool) -> None:
        ndc_points = [(point.real / surface.width, point.imag / surface.height) for point in points]
        style = pens.outline(arrow) | {"linestyle": "-"}
        if is_closed and (fill := pens.data_fill(arrow)):
            style["facecolor"] = fill["facecolor"]
        surface.add(Polygon(ndc_points, closed=is_closed, **style))

    heads = [(">", "|>", end, forwards), ("<", "<|", start, -forwards)]
    has_bars = option.endswith("-|"), option.startswith("|-")
    for (sign, closed, tip, direction), has_bar in zip(heads, has_bars, strict=True):
        shaft = direction * length
        if sign in option:
            tip = (start + end + shaft) / 2 if is_in_middle else tip
            add([tip - shaft * (1 + spread), tip, tip - shaft * (1 - spread)], closed in option)
        elif has_bar:
            add([tip - shaft * spread, tip + shaft * spread], False)


def _paint_axis(surface: Surface, axis: TGaxis) -> None:
    left, bottom, width, height = surface.rect_of(axis)
    if min(width, height) > 1e-3 or axis.GetWmin() == axis.GetWmax():
        raise Error("a TGaxis must be horizontal or vertical, and run between two different values")
    letter, other_letter = ("x", "y") if width > height else ("y", "x")
    option = axis.GetOption()
    is_reversed = axis._ends[:2] > axis._ends[2:]
    limits = (axis.GetWmin(), axis.GetWmax())[:: -1 if is_reversed else 1]
    axes = surface.add_axes((left, bottom, max(width, 1e-9), max(height, 1e-9)), frameon=False)
    axes.set(**{f"{letter}scale": "log" if "G" in option else "linear", f"{letter}lim": limits})
    getattr(axes, f"{other_letter}axis").set_visible(False)

    root_axis = axis.Clone()
    root_axis.SetAxisColor(axis.GetLineColor())
    root_axis.SetTicks("+-" if "+" in option and "-" in option else "-" if "=" in option else "+")
    root_axis.SetNdivisions(axis.GetNdivisions(), "N" not in option)
    root_axis.SetTimeDisplay(axis.GetTimeDisplay() or "t" in option)
    # `+` has the ticks point up or left. The labels are on the other side, or with `=` on theirs.
    is_opposite = "-" in option and "+" not in option if letter == "x" else "+" in option
    painter = AxisPainter(surface, axes, letter, root_axis, is_opposite != ("=" in option))
    painter.has_labels = "U" not in option
    painter.paint()
    surface.add(Line2D([left, left + width], [bottom, bottom + height], **pens.line(axis)))
