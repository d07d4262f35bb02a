"""Paints a pad, with its frame, its layers and the pads in it."""

from __future__ import annotations

import warnings
from typing import Any

import matplotlib
from matplotlib.figure import Figure

from skirret._graphics import options
from skirret._graphics.drawing import kind_of
from skirret._graphics.layout import Layer
from skirret._graphics.legend import TLegend
from skirret._graphics.pad import TPad
from skirret._graphics.paves import TPaletteAxis, TPave
from skirret._graphics.style import gStyle
from skirret._painting import frames, pens, perspective
from skirret._painting.curves import CurvePainter
from skirret._painting.legends import paint_legend
from skirret._painting.maps import MapPainter
from skirret._painting.paves import paint_palette, paint_pave
from skirret._painting.shapes import paint_shape
from skirret._painting.surface import Rect, Surface

# The prefixes of the Matplotlib settings that are reset, so that a script cannot affect them.
_RESET = ("axes.", "lines.", "patch.", "xtick.", "ytick.", "text.", "figure.auto", "figure.constr")
# Matplotlib's warnings about data that ROOT paints nothing for, and says nothing of.
_IGNORED_WARNINGS = "Data has no positive|No contour levels|Attempt to set non-positive"


def figure_of(pad: TPad) -> Figure:
    """Paints a pad and its subpads on a new figure of the pad's size."""
    defaults = matplotlib.rcParamsDefault.items()
    settings: Any = {name: value for name, value in defaults if name.startswith(_RESET)}
    settings["hatch.linewidth"] = gStyle["HatchesLineWidth"]
    size = pad.GetWw() * pad.GetAbsWNDC() / 72, pad.GetWh() * pad.GetAbsHNDC() / 72
    with matplotlib.rc_context(settings), warnings.catch_warnings():
        warnings.filterwarnings("ignore", _IGNORED_WARNINGS)
        figure = Figure(figsize=size, dpi=72 * gStyle["ImageScaling"], facecolor="none")
        _paint_pad(figure, pad, (0.0, 0.0, 1.0, 1.0), None)
    return figure


def _paint_pad(figure: Figure, pad: TPad, rect: Rect, mother: Surface | None) -> None:
    scene = pad._scene()
    surface = Surface(figure, scene, rect, mother)
    surface.rectangle((0, 0, 1, 1), pens.fill(pad))
    frame = scene.frame
    num_below = scene.num_layers_up_to_last_data
    if frame is not None and frame.is_3d:
        surface.axes = perspective.add_axes(surface, frame)
    elif frame is not None or num_below:
        surface.axes = frames.add_axes(surface, frame)
    surface.is_below_data = not surface.is_3d
    for layer in scene.layers[:num_below]:
        _paint_layer(surface, layer)
    if frame is not None and surface.axes is not None and not frame.is_3d:
        frames.paint(surface, surface.axes, frame)
    surface.is_below_data = False
    for layer in scene.layers[num_below:]:
        _paint_layer(surface, layer)


def _paint_layer(surface: Surface, layer: Layer) -> None:
    item, words = layer
    if kind_of(item):
        _paint_data(surface, layer)
    elif isinstance(item, TPad):
        _paint_pad(surface.figure, item, surface.within(item._place), surface)
    elif isinstance(item, TLegend):
        paint_legend(surface, item)
    elif isinstance(item, TPaletteAxis):
        paint_palette(surface, item)
    elif isinstance(item, TPave):
        paint_pave(surface, item)
    else:
        paint_shape(surface, item, words)


def _paint_data(surface: Surface, layer: Layer) -> None:
    item, words = layer
    assert surface.axes is not None
    match "axes" if options.starting(words, "axi") else kind_of(item):
        case "TH2" | "TH3" if surface.is_3d:
            perspective.paint(surface, surface.axes, item, words)
        case "TH2":
            MapPainter(surface, surface.axes, item, words).paint()
        case "TH1":
            CurvePainter(surface, surface.axes, item, words).histogram()
        case "TGraph":
            CurvePainter(surface, surface.axes, item, words).graph()
        case "TF1":
            CurvePainter(surface, surface.axes, item, words).function()
