"""The settings that new objects take from `gStyle`, whose class is in `_graphics/style.py`.

A style is represented by its changes: the settings in which it differs from ROOT's default. So a
script that changes none pays nothing.
"""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

Changes = Mapping[str, Any]

changes: Changes = {}
# `gROOT.ForceStyle`: whether objects that are read from a file take the style too.
is_forced = False

_OF_AXIS = "Ndivisions AxisColor TickLength"
_OF_AXIS += " LabelColor LabelFont LabelOffset LabelSize TitleColor TitleFont TitleOffset TitleSize"


def _by_member(*settings: str, prefix: str = "") -> dict[str, str]:
    """Maps each member, such as `fLineColor`, to the name of its setting."""
    return {f"f{setting}": prefix + setting for setting in settings}


LINE = _by_member("LineColor", "LineStyle", "LineWidth")
FILL = _by_member("FillColor", "FillStyle")
MARKER = _by_member("MarkerColor", "MarkerStyle", "MarkerSize")
TEXT = _by_member("TextAlign", "TextAngle", "TextColor", "TextFont", "TextSize")
# For each member of a histogram, a function or an axis, the setting that it starts from.
HISTOGRAM = MARKER | _by_member(*LINE.values(), *FILL.values(), prefix="Hist")
FUNCTION = {f"fLine{name}": f"Func{name}" for name in ("Color", "Style", "Width")}
AXES = {
    f"f{letter}axis": {f"f{setting}": setting + letter for setting in _OF_AXIS.split()}
    for letter in "XYZ"
}


def members_from(settings: Mapping[str, str], style: Changes) -> dict[str, Any]:
    """Returns the values that `style` gives to members. `settings` maps members to settings."""
    return {member: style[name] for member, name in settings.items() if name in style}


def all_settings(style: Changes | None = None) -> Changes:
    """Returns every setting of a style, changed or not. By default that is the current style."""
    from skirret._graphics.style import MODERN

    return MODERN | dict(changes if style is None else style)
