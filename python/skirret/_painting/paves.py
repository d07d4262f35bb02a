"""Paints the boxes of text, of statistics and of the palette."""

from __future__ import annotations

from typing import Any

from matplotlib.lines import Line2D

from skirret._classes.colours import rgba
from skirret._graphics.paves import TPaletteAxis, TPave, TPaveLabel, TPaveStats, TPaveText
from skirret._painting import pens
from skirret._painting.axes import AxisPainter
from skirret._painting.label import TextStyle
from skirret._painting.maps import Levels, centres
from skirret._painting.surface import Rect, Surface

# The automatic size of a text, as a fraction of its line's height.
_TEXT_FRACTION = 0.8


def paint_pave(surface: Surface, pave: TPave) -> None:
    """Paints a pave's box, and any text in it."""
    rect = surface.rect_of(pave)
    paint_box(surface, pave, rect)
    if isinstance(pave, TPaveStats):
        _paint_statistics(surface, pave, rect)
    elif isinstance(pave, TPaveText):
        _paint_lines(surface, pave, rect)
    elif isinstance(pave, TPaveLabel):
        _paint_label(surface, pave, rect)


def paint_box(surface: Surface, pave: TPave, rect: Rect) -> None:
    """Paints a pave's fill and border. A border of more than a pixel is a shadow."""
    left, bottom, width, height = rect
    option = pave.GetOption().lower().replace("ndc", "").replace("arc", "")
    border = 0 if "nb" in option else pave.GetBorderSize()
    if border > 1:
        dx = border / surface.width * (-1 if "l" in option else 1)
        dy = border / surface.height * (1 if "t" in option else -1)
        style = {"facecolor": rgba(pave.GetShadowColor()), "linewidth": 0}
        surface.rectangle((left + width * (dx > 0), bottom + dy, dx, height), style)
        surface.rectangle((left + dx, bottom + height * (dy > 0), width, dy), style)
    surface.rectangle(rect, pens.fill(pave))
    if border > 0:
        surface.rectangle(rect, pens.outline(pave))


def text_style_of(surface: Surface, box: Any, line: Any, default_size: float) -> TextStyle:
    """Returns a line's text style. An attribute of zero falls back on the box's.

    If the box has no size either, `default_size` applies.
    """
    font = line.GetTextFont() or box.GetTextFont()
    size = surface.font_size(line.GetTextSize() or box.GetTextSize(), font) or default_size
    colour = line.GetTextColor() or box.GetTextColor()
    return TextStyle(font, size, colour, line.GetTextAlign() or box.GetTextAlign())


def _fitting_size(surface: Surface, box: TPaveText, rect: Rect, texts: list[str]) -> float:
    _, _, width, height = rect
    tallest = _TEXT_FRACTION * height * surface.height / max(len(texts), 1)
    return (
        TextStyle(box.GetTextFont(), tallest, 1, 0).within(0.9 * width * surface.width, *texts).size
    )


def _anchor_fraction(align: int, margin: float) -> float:
    """Returns the fraction of a box's width at which a text with this alignment is anchored."""
    return {2: 0.5, 3: 1 - margin}.get(align // 10, margin)


def _paint_label(surface: Surface, pave: TPaveLabel, rect: Rect) -> None:
    left, bottom, width, height = rect
    size = _TEXT_FRACTION * pave.GetTextSize() * height * surface.height
    text_style = TextStyle(pave.GetTextFont(), size, pave.GetTextColor(), pave.GetTextAlign())
    text_style = text_style.within(0.95 * width * surface.width, pave.GetLabel())
    x = left + width * _anchor_fraction(text_style.align, 0.02)
    surface.add(text_style.label(pave.GetLabel(), x, bottom + height / 2))


def _paint_lines(surface: Surface, pave: TPaveText, rect: Rect) -> None:
    left, bottom, width, height = rect
    lines = list(pave.GetListOfLines())
    size = _fitting_size(surface, pave, rect, [line.GetTitle() for line in lines])
    for idx, line in enumerate(lines):
        text_style = text_style_of(surface, pave, line, size)._replace(angle=line.GetTextAngle())
        x = (
            line.GetX()
            if 0 < line.GetX() < 1
            else _anchor_fraction(text_style.align, pave.GetMargin())
        )
        y = line.GetY() if 0 < line.GetY() < 1 else 1 - (idx + 0.5) / len(lines)
        surface.add(text_style.label(line.GetTitle(), left + x * width, bottom + y * height))


def _paint_statistics(surface: Surface, box: TPaveStats, rect: Rect) -> None:
    """Paints the histogram's name, and below it names on the left and values on the right."""
    left, bottom, width, height = rect
    lines = list(box.GetListOfLines())
    size = _fitting_size(surface, box, rect, [line.GetTitle() for line in lines])
    for idx, line in enumerate(lines):
        y = bottom + height * (1 - (idx + 0.5) / len(lines))
        name, _, value = (part.strip() for part in line.GetTitle().partition("="))
        parts = {12: name, 32: value.replace("-", "#minus")} if value else {22: name}
        for align, text in parts.items():
            text_style = text_style_of(surface, box, line, size)._replace(align=align)
            x = left + width * _anchor_fraction(align, box.GetMargin())
            surface.add(text_style.label(text, x, y))
        if idx == 0 and not value and box.GetBorderSize():
            rule = y - height / len(lines) / 2
            surface.add(Line2D([left, left + width], [rule, rule], **pens.line(box)))


def paint_palette(surface: Surface, palette: TPaletteAxis) -> None:
    """Paints a 2D histogram's colour bar and its axis."""
    levels = Levels(surface, palette._histogram)
    axes = surface.add_axes(surface.rect_of(palette), frameon=False, label="palette")
    axes.set_yscale("log" if surface.pad.GetLogz() else "linear")
    axes.pcolormesh([0, 1], levels.edges, centres(levels.edges)[:, None], **levels.keywords)
    axes.set(xlim=(0, 1), ylim=levels.edges[[0, -1]])
    axes.xaxis.set_visible(False)
    AxisPainter(surface, axes, "y", palette.GetAxis(), is_opposite=True).paint()
