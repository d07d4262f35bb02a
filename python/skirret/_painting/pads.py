"""Paints a pad, with its frame, its layers and the pads in it."""

from __future__ import annotations

import math
import warnings
from typing import Any

import matplotlib
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from skirret._graphics import options
from skirret._graphics.drawing import kind_of
from skirret._graphics.frames import Frame
from skirret._graphics.layout import Layer
from skirret._graphics.legend import TLegend
from skirret._graphics.pad import TPad
from skirret._graphics.paves import TPaletteAxis, TPave
from skirret._graphics.style import gStyle
from skirret._painting import pens
from skirret._painting.axes import AxisPainter, paint_grid, paint_solid_axis
from skirret._painting.curves import CurvePainter
from skirret._painting.legends import paint_legend
from skirret._painting.maps import MapPainter
from skirret._painting.paves import paint_palette, paint_pave
from skirret._painting.shapes import frame_place, paint_shape
from skirret._painting.surface import Place, Surface


def figure_of(pad: TPad) -> Figure:
    size = pad.GetWw() * pad.GetAbsWNDC() / 72, pad.GetWh() * pad.GetAbsHNDC() / 72
    # A picture looks the same whatever style of Matplotlib's the script has chosen.
    usual = {
        name: value
        for name, value in matplotlib.rcParamsDefault.items()
        if name.startswith(
            ("axes.", "lines.", "patch.", "xtick.", "ytick.", "figure.a", "figure.c", "text.")
        )
    }
    with (
        matplotlib.rc_context(usual | {"hatch.linewidth": gStyle["HatchesLineWidth"]}),
        warnings.catch_warnings(),
    ):
        warnings.filterwarnings(
            "ignore", "Data has no positive|No contour levels|Attempt to set non-positive"
        )
        figure = Figure(figsize=size, dpi=72 * gStyle["ImageScaling"], facecolor="none")
        _paint_pad(figure, pad, (0.0, 0.0, 1.0, 1.0), None)
    return figure


def _paint_pad(figure: Figure, pad: TPad, place: Place, mother: Surface | None) -> None:
    surface = Surface(figure, scene := pad._scene(), place, mother)
    surface.rectangle((0, 0, 1, 1), pens.fill(pad))
    with_data = [idx for idx, (item, _) in enumerate(scene.layers) if kind_of(item)]
    if scene.frame is not None and scene.frame.is_solid:
        surface.axes = _solid_axes(surface, scene.frame)
    elif scene.frame is not None or with_data:
        surface.axes = _flat_axes(surface, scene.frame)
    last_data = max(with_data, default=-1)
    for idx, layer in enumerate(scene.layers):
        surface.is_below_data = idx < last_data and not hasattr(surface.axes, "zaxis")
        _paint_layer(surface, layer)
        if idx == last_data and scene.frame is not None and not scene.frame.is_solid:
            _paint_frame(surface, scene.frame)
    if last_data < 0 and scene.frame is not None:
        _paint_frame(surface, scene.frame)


def _paint_layer(surface: Surface, layer: Layer) -> None:
    item, words = layer
    kind, axes = kind_of(item), surface.axes
    if kind and axes is not None:
        if options.starting(words, "axi"):
            return
        if kind in ("TH2", "TH3"):
            painter = MapPainter(surface, axes, item, words)
            painter.solid() if hasattr(axes, "zaxis") else painter.flat()
        else:
            curves = CurvePainter(surface, axes, item, words)
            {"TH1": curves.histogram, "TGraph": curves.graph, "TF1": curves.function}[kind]()
    elif isinstance(item, TPad):
        _paint_pad(surface.figure, item, surface.within(item._place), surface)
    elif isinstance(item, TLegend):
        paint_legend(surface, item)
    elif isinstance(item, TPaletteAxis):
        owners = (other for other, _ in surface.scene.layers if kind_of(other) == "TH2")
        paint_palette(surface, item, next(owner for owner in owners if owner.FindObject("palette")))
    elif isinstance(item, TPave):
        paint_pave(surface, item)
    else:
        paint_shape(surface, item, words)


def _flat_axes(surface: Surface, frame: Frame | None) -> Axes:
    pad = surface.pad
    if frame is None:
        axes = surface.add_axes(
            (0, 0, 1, 1), xlim=surface.scene.pad_range("x"), ylim=surface.scene.pad_range("y")
        )
        axes.set_axis_off()
        return axes
    surface.rectangle(frame_place(surface), pens.data_fill(pad._frame_box()))
    axes = surface.add_axes(frame_place(surface), facecolor="none", label=pad.GetName())
    ranges = (frame.y, frame.x) if options.starting(frame.words, "hbar") else (frame.x, frame.y)
    for letter, limits in zip("xy", ranges, strict=True):
        scale = "log" if pad._member(f"fLog{letter}") and limits[0] > 0 else "linear"
        axes.set(**{f"{letter}scale": scale})
        axes.set(**{f"{letter}lim": limits[::-1] if f"r{letter}" in frame.words else limits})
    return axes


def _paint_frame(surface: Surface, frame: Frame) -> None:
    """Its ticks lie over the data, and its grid below them unless that was drawn again."""
    pad, axes, zorder = surface.pad, surface.axes, surface.next_zorder()
    assert axes is not None
    line = pens.line(pad._frame_box())
    for spine in axes.spines.values():
        spine.set(zorder=zorder, **line)
    looks = [frame.histogram.GetXaxis(), frame.histogram.GetYaxis()]
    is_grid_on_top = any(
        "axig" in words and options.overlays(words) for _, words in surface.scene.layers
    )
    is_bare = "i" in frame.words or (
        bool(frame.words & {"a", "ah"}) and frame.histogram in pad._primitives
    )
    for letter, look in zip(
        "xy", looks[::-1] if options.starting(frame.words, "hbar") else looks, strict=True
    ):
        has_labels = letter == "y" or pad._shows_x_labels
        is_opposite, repeats = f"{letter}+" in frame.words, pad._member(f"fTick{letter}")
        axis = getattr(axes, f"{letter}axis")
        axis.set(zorder=zorder, visible=not is_bare)
        found = AxisPainter(
            surface, axes, letter, look, is_opposite, repeats, has_labels and not is_bare
        ).paint()
        if pad._member(f"fGrid{letter}"):
            paint_grid(axes, letter, found, look, zorder if is_grid_on_top else 0)


def _solid_axes(surface: Surface, frame: Frame) -> Any:
    pad, histogram = surface.pad, frame.histogram
    low, high = frame.z or (0.0, 1.0)
    axes: Any = surface.add_axes(
        (0, 0, 1, 0.95),
        projection="3d",
        proj_type="ortho",
        facecolor="none",
        label=pad.GetName(),
    )
    if pad.GetLogz() and histogram.GetDimension() == 2:
        low, high = math.log10(low), math.log10(high)
        axes.zaxis.set_major_formatter(lambda power, _: f"{10**power:.3g}")
    axes.set(xlim=frame.x, ylim=frame.y, zlim=(low, high))
    axes.view_init(pad.GetTheta(), -90 - pad.GetPhi())
    axes.set_box_aspect((4, 4, 2.4), zoom=min(0.85 * surface.width / surface.height, 1.2))
    for axis, look in zip((axes.xaxis, axes.yaxis, axes.zaxis), histogram._all_axes, strict=True):
        paint_solid_axis(surface, axis, look)
    return axes
