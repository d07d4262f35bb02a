"""Implements `Draw`: checks the option, and adds the object to the current pad."""

from __future__ import annotations

from typing import Any

from skirret._classes.foreign import Foreign
from skirret._common.errors import Error
from skirret._graphics import options
from skirret._graphics.options import Words
from skirret._graphics.pad import current_or_new
from skirret._graphics.shapes import Shape

# The drawable classes that hold data. Each comes before its own base classes.
_KINDS = ("TF2", "TF1", "TH3", "TH2", "TH1", "TGraph", "THStack", "TMultiGraph", "TEfficiency")


def kind_of(item: Any) -> str | None:
    """Returns the base class that decides how an object is drawn, or None if it holds no data."""
    return None if type(item) is Foreign else next(filter(item.InheritsFrom, _KINDS), None)


def words_for(item: Any, option: str) -> Words:
    """Parses a draw option. If it has no word but `SAME`, the object's stored option is added."""
    kind = kind_of(item)
    if kind == "TEfficiency":
        kind = "TGraph" if item.GetDimension() == 1 else "TH2"
    if kind is None:
        return frozenset()
    words = options.parse(option, kind)
    if all(word.startswith("same") for word in words):
        words |= options.parse(item._member("fOption") or "", kind)
    return words


def draw(item: Any, option: str) -> None:
    """Adds an object to the current pad, clearing that first if the object brings its own axes."""
    kind = kind_of(item)
    words = words_for(item, option)
    if kind is None and not isinstance(item, Shape):
        raise Error(f"Skirret cannot draw a {item.ClassName()}")
    if kind == "TEfficiency" and item.GetDimension() > 2:
        raise Error("an efficiency of three axes cannot be drawn")
    pad = current_or_new()
    if kind in ("TGraph", "TMultiGraph"):
        clears = "a" in words
    else:
        clears = kind is not None and not options.overlays(words) and "noclear" not in words
    if clears:
        pad.Clear()
    pad._append(item, option)
