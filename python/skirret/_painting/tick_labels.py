"""The labels of an axis: turned so that they fit, and with the script's `ChangeLabel`s."""

from __future__ import annotations

import math
from typing import Any

from skirret._classes.base import Members
from skirret._painting.label import Label, Lettering
from skirret._painting.surface import Surface
from skirret._painting.ticks import Ticks

# The angle and the alignment that each of an axis's bits asks for.
_TURNS = {
    "kLabelsHori": (0, 21),
    "kLabelsVert": (90, 32),
    "kLabelsUp": (20, 33),
    "kLabelsDown": (-20, 13),
}


def fitted(lettering: Lettering, ticks: Ticks, look: Any, room: float) -> Lettering:
    """Turns the labels of x's bins as the axis asks, or else if they exceed their `room`."""
    lettering = lettering._replace(size=min(lettering.size, room))
    turn = next((bit for bit in _TURNS if look.TestBit(getattr(look, bit))), None)
    if turn is None and any(lettering.width_of(text) > room for _, text in ticks.labels):
        turn = "kLabelsDown" if room > 2.5 * lettering.size else "kLabelsVert"
    angle, align = _TURNS[turn or "kLabelsHori"]
    return lettering._replace(angle=angle, align=align)


def labels(
    surface: Surface, ticks: Ticks, look: Any, lettering: Lettering
) -> list[tuple[float, Label]]:
    """Each with its value on the axis."""
    placed = []
    for idx, (place, text) in enumerate(ticks.labels):
        own = lettering
        for change in look._label_changes():
            is_by_value = not change["fLabNum"] and math.isclose(change["fLabValue"], place)
            if is_by_value or change["fLabNum"] in (idx + 1, idx - len(ticks.labels)):
                own, text = _changed(surface, own, change), change["fLabText"] or text
        placed.append((place, own.label(text)))
    return placed


def _changed(surface: Surface, lettering: Lettering, change: Members) -> Lettering:
    """A negative attribute stays as it is."""
    font = change["fTextFont"] if change["fTextFont"] > 0 else lettering.font
    size = surface.font_size(change["fTextSize"], font)
    changed = (font, size, change["fTextColor"], change["fTextAlign"], change["fTextAngle"])
    pairs = zip(changed, lettering, strict=True)
    return Lettering._make(new if new >= 0 else old for new, old in pairs)
