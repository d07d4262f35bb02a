"""What new objects take from `gStyle`. `_graphics/style.py` has the class.

A style is given by its *changes*: the settings in which it differs from ROOT's default. So a script
that touches none pays nothing for it.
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


def _own(*settings: str, prefix: str = "") -> dict[str, str]:
    return {f"f{setting}": prefix + setting for setting in settings}


LINE = _own("LineColor", "LineStyle", "LineWidth")
FILL = _own("FillColor", "FillStyle")
MARKER = _own("MarkerColor", "MarkerStyle", "MarkerSize")
TEXT = _own("TextAlign", "TextAngle", "TextColor", "TextFont", "TextSize")
# The setting that each member of a histogram takes, and of each of its axes.
HISTOGRAM = MARKER | _own(*LINE.values(), *FILL.values(), prefix="Hist")
FUNCTION = {f"fLine{name}": f"Func{name}" for name in ("Color", "Style", "Width")}
AXES = {
    f"f{letter}axis": {f"f{setting}": setting + letter for setting in _OF_AXIS.split()}
    for letter in "XYZ"
}


def members_from(settings: Mapping[str, str], style: Changes) -> dict[str, Any]:
    """The members whose `settings` the style has."""
    return {member: style[name] for member, name in settings.items() if name in style}


def all_settings(style: Changes | None = None) -> Changes:
    """Those of a style, by default the current one, with all that it leaves as they are."""
    from skirret._graphics.style import MODERN

    return MODERN | dict(changes if style is None else style)
