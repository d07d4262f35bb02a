"""`TCanvas`: the outermost pad, which has a size in pixels."""

from __future__ import annotations

import sys
from typing import Any, ClassVar

from skirret._classes.attributes import accessors
from skirret._classes.base import Members
from skirret._common.errors import ArgumentTypeError, Error, require_integer
from skirret._graphics.pad import TPad
from skirret._graphics.style import gStyle

# The pixels that the border of ROOT's window takes from its width and its height.
_WINDOW_FRAME = (4, 28)
_MAX_PIXELS = 16_384
# The window sizes for ROOT's `form` argument, a single number in place of the geometry.
_FORMS = {2: (500, 500), 3: (400, 400), 4: (500, 500), 5: (500, 500)}

# The open canvases. As in ROOT, one lasts until it is closed or another takes its name.
canvases: list[TCanvas] = []


class TCanvas(TPad):
    """The outermost pad, which has a size in pixels. A new canvas becomes the current pad.

    It is made by `TCanvas(name, title, width, height)`. A window position may come before the size,
    and is ignored: no window is opened.

    >>> canvas = ROOT.TCanvas("c", "", 800, 600)
    >>> ROOT.TF1("wave", "sin(x)", 0, 10).Draw()
    >>> canvas.SaveAs("wave.png")
    >>> canvas.Close()
    """

    _defaults: ClassVar[Members] = {"fBatch": True, "fFixedAspectRatio": False}
    _style_settings = TPad._style_settings | {
        "fFillColor": "CanvasColor",
        "fBorderMode": "CanvasBorderMode",
        "fBorderSize": "CanvasBorderSize",
    }

    def __init__(self, name: str | bool | None = None, title: str = "", *geometry: int) -> None:
        if not isinstance(name, str):
            is_taken = any(canvas._name == "c1" for canvas in canvases)
            name = title = f"c1_n{len(canvases) + 1}" if is_taken else "c1"
        super().__init__(name, title)
        self._mother = None
        if len(geometry) not in (0, 1, 2, 4):
            raise ArgumentTypeError("a TCanvas takes a name, a title, a width and a height")
        default_size = gStyle["CanvasDefW"], gStyle["CanvasDefH"]
        self.SetWindowSize(
            *geometry[-2:] if geometry[1:] else _FORMS.get(sum(geometry), default_size)
        )
        canvases[:] = [*(other for other in canvases if other._name != name), self]
        self.cd()

    @staticmethod
    def MakeDefCanvas() -> TCanvas:
        """Returns a new canvas of the style's default size, named `c1` if that is free."""
        return TCanvas()

    def SetCanvasSize(self, ww: int, wh: int) -> None:
        """Sets the picture's width and height in pixels."""
        width, height = (abs(require_integer(size, "a size")) for size in (ww, wh))
        if not 0 < min(width, height) <= max(width, height) <= _MAX_PIXELS:
            raise Error(f"a canvas has from 1 to {_MAX_PIXELS} pixels each way, not {ww} by {wh}")
        self._pixels = (width, height)

    def SetWindowSize(self, ww: int, wh: int) -> None:
        """Sets the window's size. As in ROOT, the picture is 4 by 28 pixels smaller."""
        self.SetCanvasSize(abs(ww) - _WINDOW_FRAME[0], abs(wh) - _WINDOW_FRAME[1])

    def GetWindowWidth(self) -> int:
        """Returns the width in pixels that ROOT's window would have, with its border."""
        return self._pixels[0] + _WINDOW_FRAME[0]

    def GetWindowHeight(self) -> int:
        """Returns the height in pixels that ROOT's window would have, with its border."""
        return self._pixels[1] + _WINDOW_FRAME[1]

    def GetCanvas(self) -> TCanvas:
        """Returns the canvas itself."""
        return self

    IsBatch, SetBatch = accessors("fBatch", bool, True, about="the batch flag, which has no effect")
    HasFixedAspectRatio, SetFixedAspectRatio = accessors(
        "fFixedAspectRatio", bool, True, about="a resizing flag, which has no effect"
    )
    Flush = TPad.Update

    def Draw(self, option: str = "") -> None:
        """Shows the canvas in a notebook. Elsewhere there is no display, so it is only laid out."""
        self.Update()
        ipython = sys.modules.get("IPython")
        if ipython and hasattr(ipython.get_ipython(), "kernel"):
            ipython.display.display(self)

    Show = Draw

    def Clear(self, option: str = "") -> None:
        """Removes all that is drawn, and makes the canvas current. `"D"` keeps the subpads."""
        super().Clear(option)
        if self in canvases:
            self.cd()

    def Close(self, option: str = "") -> None:
        """Clears the canvas, and removes it from `gROOT`'s list of canvases."""
        canvases[:] = [other for other in canvases if other is not self]
        super().Close()

    def _place_on_canvas(self) -> tuple[float, float, float, float]:
        return 0.0, 0.0, 1.0, 1.0

    def _stored(self) -> Members:
        from skirret._graphics.storing import with_canvas

        return with_canvas(self, super()._stored())


def find(name: str) -> Any:
    """Returns the canvas or drawn object with this name, or None. The latest canvas wins."""
    matches = (
        canvas if canvas._name == name else canvas.FindObject(name) for canvas in canvases[::-1]
    )
    return next((item for item in matches if item is not None), None)
