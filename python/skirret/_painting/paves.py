"""Paints the boxes of text, of statistics and of the palette."""

from __future__ import annotations

from typing import Any

from matplotlib.lines import Line2D

from skirret._classes.colours import rgba
from skirret._graphics.paves import TPaletteAxis, TPave, TPaveLabel, TPaveStats, TPaveText
from skirret._painting import pens
from skirret._painting.axes import AxisPainter
from skirret._painting.label import Label
from skirret._painting.maps import Levels
from skirret._painting.shapes import place_of
from skirret._painting.surface import Place, Surface

# Texts are measured at this size, in points, before they get the one that fits.
TRIAL_SIZE = 10.0


def paint_pave(surface: Surface, pave: TPave) -> None:
    place = place_of(surface, pave)
    paint_box(surface, pave, place)
    if isinstance(pave, TPaveStats):
        _statistics(surface, pave, place)
    elif isinstance(pave, TPaveText):
        _lines(surface, pave, place)
    elif isinstance(pave, TPaveLabel):
        left, bottom, width, height = place
        label = line_of(surface, pave, pave, pave.GetLabel(), TRIAL_SIZE)
        fitting = TRIAL_SIZE * 0.95 * width * surface.width / (label.box().width or 1)
        label.set_fontsize(
            max(min(0.85 * pave.GetTextSize() * height * surface.height, fitting), 1)
        )
        label.set_position((left + width * _share_across(label, 0.02), bottom + height / 2))
        surface.add(label)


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


def line_of(surface: Surface, box: Any, line: Any, text: str, usual_size: float) -> Label:
    """A line of a box. Its attributes that are zero are the box's, and then its size `usual_size`."""
    font, size = line.GetTextFont() or box.GetTextFont(), line.GetTextSize() or box.GetTextSize()
    colour, align = (
        line.GetTextColor() or box.GetTextColor(),
        line.GetTextAlign() or box.GetTextAlign(),
    )
    points = (
        surface.font_size(size, font) if size and not isinstance(box, TPaveLabel) else usual_size
    )
    return surface.label(0, 0, text, font, points, colour, align, line.GetTextAngle())


def _share_across(label: Label, margin: float) -> float:
    return {"left": margin, "right": 1 - margin}.get(label.get_horizontalalignment(), 0.5)


def _lines(surface: Surface, pave: TPaveText, place: Place) -> None:
    left, bottom, width, height = place
    lines = list(pave.GetListOfLines())
    pitch = height / (len(lines) or 1)
    widest = max(
        (line_of(surface, pave, line, line.GetTitle(), TRIAL_SIZE).box().width for line in lines),
        default=0,
    )
    size = min(
        0.85 * 0.93 * pitch * surface.height,
        TRIAL_SIZE * 0.92 * width * surface.width / (widest or 1),
    )
    for idx, line in enumerate(lines):
        label = line_of(surface, pave, line, line.GetTitle(), size)
        x = line.GetX() if 0 < line.GetX() < 1 else _share_across(label, pave.GetMargin())
        y = line.GetY() * height if 0 < line.GetY() < 1 else height - (idx + 0.5) * pitch
        label.set_position((left + x * width, bottom + y))
        surface.add(label)


def _statistics(surface: Surface, box: TPaveStats, place: Place) -> None:
    """Each name is on the left and its value on the right, below the histogram's name."""
    left, bottom, width, height = place
    rows = [
        (line, [part.strip() for part in line.GetTitle().split("=", 1)])
        for line in box.GetListOfLines()
    ]
    pitch = height / (len(rows) or 1)
    widths = (
        line_of(surface, box, line, "   ".join(parts), TRIAL_SIZE).box().width
        for line, parts in rows
    )
    size = min(
        0.8 * pitch * surface.height,
        TRIAL_SIZE * 0.9 * width * surface.width / max(widths, default=1),
    )
    for idx, (line, parts) in enumerate(rows):
        y = bottom + height - (idx + 0.5) * pitch
        for text, side in zip(parts, ("left", "right") if parts[1:] else ("center",), strict=True):
            label = line_of(
                surface, box, line, text.replace("-", "#minus") if side == "right" else text, size
            )
            label.set(ha=side, va="center")
            label.set_position((left + width * _share_across(label, box.GetMargin()), y))
            surface.add(label)
        if idx == 0 and not parts[1:] and box.GetBorderSize():
            surface.add(Line2D([left, left + width], [y - pitch / 2] * 2, **pens.line(box)))


def paint_palette(surface: Surface, palette: TPaletteAxis, histogram: Any) -> None:
    levels = Levels(surface, histogram)
    axes = surface.add_axes(place_of(surface, palette), frameon=False, label="palette")
    axes.set_yscale("log" if surface.pad.GetLogz() else "linear")
    centres = (levels.edges[:-1] + levels.edges[1:]) / 2
    axes.pcolormesh([0, 1], levels.edges, centres[:, None], zorder=0, **levels.keywords)
    axes.set(xlim=(0, 1), ylim=levels.edges[[0, -1]])
    axes.xaxis.set_visible(False)
    AxisPainter(surface, axes, "y", histogram.GetZaxis(), is_opposite=True).paint()
