"""The members that a canvas has in a file, so that ROOT can show it."""

from __future__ import annotations

from typing import TYPE_CHECKING

from skirret._classes import colours
from skirret._classes.base import Members
from skirret._classes.lists import TObjArray
from skirret._graphics import palettes
from skirret._graphics.colour import TColor

if TYPE_CHECKING:
    from skirret._graphics.canvas import TCanvas
    from skirret._graphics.pad import TPad


def members_of_pad(pad: TPad) -> Members:
    """Returns a pad's stored geometry, axis ranges and primitives."""
    scene = pad._scene()
    places = {
        ("fXlowNDC", "fYlowNDC", "fWNDC", "fHNDC"): pad._place,
        ("fAbsXlowNDC", "fAbsYlowNDC", "fAbsWNDC", "fAbsHNDC"): pad._place_on_canvas(),
        ("fX1", "fX2", "fY1", "fY2"): (*scene.pad_range("x"), *scene.pad_range("y")),
        ("fUxmin", "fUxmax", "fUymin", "fUymax"): (*scene.axis_range("x"), *scene.axis_range("y")),
    }
    members: Members = {
        name: float(value)
        for names, values in places.items()
        for name, value in zip(names, values, strict=True)
    }
    return members | {"fPrimitives": pad._primitives._stored(), "fEditable": 1, "fModified": 1}


def with_canvas(canvas: TCanvas, members: Members) -> Members:
    """Adds the canvas's size, and the lists from which ROOT restores colours and the palette."""
    custom = [number for number in colours.defined() if number > colours.COLOURS["kGray"] + 3]
    lists = {"ListOfColors": custom, "CurrentColorPalette": palettes.current()} if custom else {}
    custom += palettes.current() if custom else []
    for name, numbers in lists.items():
        listed = TObjArray._of(map(TColor._of, numbers))
        listed.SetName(name)
        members["fPrimitives"]["items"].append((listed._stored(), ""))
    sizes = {"fCw": canvas.GetWw(), "fCh": canvas.GetWh()}
    sizes |= {"fWindowWidth": canvas.GetWindowWidth(), "fWindowHeight": canvas.GetWindowHeight()}
    return members | sizes | {"fXsizeReal": 20.0, "fYsizeReal": 20.0, "fRetained": 1}
