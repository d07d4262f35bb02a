"""Paints the boxes of text, of statistics and of the palette."""

from __future__ import annotations

from typing import Any

from matplotlib.lines import Line2D

from skirret._classes.colours import rgba
from skirret._graphics.paves import TPaletteAxis, TPave, TPaveLabel, TPaveStats, TPaveText
from skirret._painting import pens
from skirret._painting.axes import AxisPainter
from skirret._painting.label import Lettering
from skirret._painting.maps import Levels, centres
from skirret._painting.surface import Place, Surface

# The size of a text that is given none, as a share of its line's height.
_TEXT_SHARE = 0.8


def paint_pave(surface: Surface, pave: TPave) -> None:
    place = surface.place_of(pave)
    paint_box(surface, pave, place)
    if isinstance(pave, TPaveStats):
        _paint_statistics(surface, pave, place)
    elif isinstance(pave, TPaveText):
        _paint_lines(surface, pave, place)
    elif isinstance(pave, TPaveLabel):
        _paint_label(surface, pave, place)


def paint_box(surface: Surface, pave: TPave, place: Place) -> None:
    """Its fill and its border. A border of more than a pixel is a shadow."""
    left, bottom, width, height = place
    option = pave.GetOption().lower().replace("ndc", "").replace("arc", "")
    border = 0 if "nb" in option else pave.GetBorderSize()
    if border > 1:
        dx = border / surface.width * (-1 if "l" in option else 1)
        dy = border / surface.height * (1 if "t" in option else -1)
        style = {"facecolor": rgba(pave.GetShadowColor()), "linewidth": 0}
        surface.rectangle((left + width * (dx > 0), bottom + dy, dx, height), style)
        surface.rectangle((left + dx, bottom + height * (dy > 0), width, dy), style)
    surface.rectangle(place, pens.fill(pave))
    if border > 0:
        surface.rectangle(place, pens.outline(pave))


def lettering_of(surface: Surface, box: Any, line: Any, usual_size: float) -> Lettering:
    """A line's attributes that are zero are those of its box, and then its size is `usual_size`."""
    font = line.GetTextFont() or box.GetTextFont()
    size = surface.font_size(line.GetTextSize() or box.GetTextSize(), font) or usual_size
    colour = line.GetTextColor() or box.GetTextColor()
    return Lettering(font, size, colour, line.GetTextAlign() or box.GetTextAlign())


def _fitting_size(surface: Surface, box: TPaveText, place: Place, texts: list[str]) -> float:
    _, _, width, height = place
    tallest = _TEXT_SHARE * height * surface.height / max(len(texts), 1)
    return (
        Lettering(box.GetTextFont(), tallest, 1, 0).within(0.9 * width * surface.width, *texts).size
    )


def _share_across(align: int, margin: float) -> float:
    return {2: 0.5, 3: 1 - margin}.get(align // 10, margin)


def _paint_label(surface: Surface, pave: TPaveLabel, place: Place) -> None:
    left, bottom, width, height = place
    size = _TEXT_SHARE * pave.GetTextSize() * height * surface.height
    lettering = Lettering(pave.GetTextFont(), size, pave.GetTextColor(), pave.GetTextAlign())
    lettering = lettering.within(0.95 * width * surface.width, pave.GetLabel())
    x = left + width * _share_across(lettering.align, 0.02)
    surface.add(lettering.label(pave.GetLabel(), x, bottom + height / 2))


def _paint_lines(surface: Surface, pave: TPaveText, place: Place) -> None:
    left, bottom, width, height = place
    lines = list(pave.GetListOfLines())
    size = _fitting_size(surface, pave, place, [line.GetTitle() for line in lines])
    for idx, line in enumerate(lines):
        lettering = lettering_of(surface, pave, line, size)._replace(angle=line.GetTextAngle())
        x = line.GetX() if 0 < line.GetX() < 1 else _share_across(lettering.align, pave.GetMargin())
        y = line.GetY() if 0 < line.GetY() < 1 else 1 - (idx + 0.5) / len(lines)
        surface.add(lettering.label(line.GetTitle(), left + x * width, bottom + y * height))


def _paint_statistics(surface: Surface, box: TPaveStats, place: Place) -> None:
    """Each name is on the left and its value on the right, below the histogram's name."""
    left, bottom, width, height = place
    lines = list(box.GetListOfLines())
    size = _fitting_size(surface, box, place, [line.GetTitle() for line in lines])
    for idx, line in enumerate(lines):
        y = bottom + height * (1 - (idx + 0.5) / len(lines))
        name, _, value = (part.strip() for part in line.GetTitle().partition("="))
        parts = {12: name, 32: value.replace("-", "#minus")} if value else {22: name}
        for align, text in parts.items():
            lettering = lettering_of(surface, box, line, size)._replace(align=align)
            x = left + width * _share_across(align, box.GetMargin())
            surface.add(lettering.label(text, x, y))
        if idx == 0 and not value and box.GetBorderSize():
            rule = y - height / len(lines) / 2
            surface.add(Line2D([left, left + width], [rule, rule], **pens.line(box)))


def paint_palette(surface: Surface, palette: TPaletteAxis) -> None:
    levels = Levels(surface, palette._histogram)
    axes = surface.add_axes(surface.place_of(palette), frameon=False, label="palette")
    axes.set_yscale("log" if surface.pad.GetLogz() else "linear")
    axes.pcolormesh([0, 1], levels.edges, centres(levels.edges)[:, None], **levels.keywords)
    axes.set(xlim=(0, 1), ylim=levels.edges[[0, -1]])
    axes.xaxis.set_visible(False)
    AxisPainter(surface, axes, "y", palette.GetAxis(), is_opposite=True).paint()
