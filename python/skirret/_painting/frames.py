"""Paints a pad's two-dimensional frame: its box, its axes and its grid."""

from __future__ import annotations

from matplotlib.axes import Axes

from skirret._graphics import options
from skirret._graphics.frames import Frame
from skirret._painting import pens
from skirret._painting.axes import AxisPainter
from skirret._painting.surface import Surface


def add_axes(surface: Surface, frame: Frame | None) -> Axes:
    """Adds Matplotlib axes for a frame. Without one, they are invisible and cover the pad."""
    if frame is None:
        x_range, y_range = map(surface.scene.pad_range, "xy")
        axes = surface.add_axes((0, 0, 1, 1), xlim=x_range, ylim=y_range)
        axes.set_axis_off()
        return axes
    surface.rectangle(surface.frame_rect, pens.data_fill(surface.pad._frame_box()))
    axes = surface.add_axes(surface.frame_rect, facecolor="none", label=surface.pad.GetName())
    for letter, limits in zip(_letters(frame), (frame.x, frame.y), strict=True):
        is_log = surface.pad._member(f"fLog{letter}") and limits[0] > 0
        axes.set(**{f"{letter}scale": "log" if is_log else "linear"})
        axes.set(**{f"{letter}lim": limits[::-1] if f"r{letter}" in frame.words else limits})
    return axes


def paint(surface: Surface, axes: Axes, frame: Frame) -> None:
    """Paints the box and the ticks above the data, and the grid below unless it was redrawn."""
    pad = surface.pad
    words = frame.words
    zorder = surface.next_zorder()
    for spine in axes.spines.values():
        spine.set(zorder=zorder, **pens.line(pad._frame_box()))
    is_grid_on_top = any("axig" in layer.words for layer in surface.scene.layers[1:])
    # A histogram's `A` leaves the axes out, as a graph's `I` does.
    is_bare = "i" in words or (bool(words & {"a", "ah"}) and frame.histogram in pad._primitives)
    for letter, root_axis in zip(_letters(frame), frame.histogram._all_axes, strict=False):
        getattr(axes, f"{letter}axis").set(zorder=zorder, visible=not is_bare)
        painter = AxisPainter(surface, axes, letter, root_axis, is_opposite=f"{letter}+" in words)
        painter.repeats = pad._member(f"fTick{letter}")
        painter.has_labels = not is_bare and (letter == "y" or pad._shows_x_labels)
        painter.paint()
        if pad._member(f"fGrid{letter}"):
            painter.paint_grid(zorder if is_grid_on_top else 0)


def _letters(frame: Frame) -> str:
    """Returns the picture's axes for the frame's x and y, which horizontal bars swap."""
    return "yx" if options.starting(frame.words, "hbar") else "xy"
