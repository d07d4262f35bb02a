"""Styles an axis's labels: rotates them to fit, and applies the script's `ChangeLabel` calls."""

from __future__ import annotations

import math
from typing import Any

from skirret._classes.base import Members
from skirret._painting.label import Label, TextStyle
from skirret._painting.surface import Surface
from skirret._painting.ticks import Ticks

# The angle and the alignment that each of an axis's bits asks for.
_TURNS = {
    "kLabelsHori": (0, 21),
    "kLabelsVert": (90, 32),
    "kLabelsUp": (20, 33),
    "kLabelsDown": (-20, 13),
}


def fitted(text_style: TextStyle, ticks: Ticks, root_axis: Any, room: float) -> TextStyle:
    """Rotates the x axis's bin labels as the axis asks, or else if they are wider than `room`."""
    # ROOT sets them smaller than numbers, unless their size is in pixels.
    size = text_style.size * (1 if text_style.font % 10 == 3 else 2 / 3)
    text_style = text_style._replace(size=min(size, room))
    turn = next((bit for bit in _TURNS if root_axis.TestBit(getattr(root_axis, bit))), None)
    if turn is None and any(text_style.width_of(text) > room for _, text in ticks.labels):
        turn = "kLabelsDown" if room > 2.5 * text_style.size else "kLabelsVert"
    angle, align = _TURNS[turn or "kLabelsHori"]
    return text_style._replace(angle=angle, align=align)


def labels(
    surface: Surface, ticks: Ticks, root_axis: Any, text_style: TextStyle
) -> list[tuple[float, Label]]:
    """Returns each label's value on the axis, and its artist."""
    placed = []
    for idx, (value, text) in enumerate(ticks.labels):
        style = text_style
        for change in root_axis._label_changes():
            is_by_value = not change["fLabNum"] and math.isclose(change["fLabValue"], value)
            if is_by_value or change["fLabNum"] in (idx + 1, idx - len(ticks.labels)):
                style = _changed(surface, style, change)
                text = change["fLabText"] or text
        placed.append((value, style.label(text)))
    return placed


def _changed(surface: Surface, text_style: TextStyle, change: Members) -> TextStyle:
    """Applies one `ChangeLabel` to a text style. A negative attribute changes nothing."""
    font = change["fTextFont"] if change["fTextFont"] > 0 else text_style.font
    size = surface.font_size(change["fTextSize"], font)
    changed = (font, size, change["fTextColor"], change["fTextAlign"], change["fTextAngle"])
    pairs = zip(changed, text_style, strict=True)
    return TextStyle._make(new if new >= 0 else old for new, old in pairs)
