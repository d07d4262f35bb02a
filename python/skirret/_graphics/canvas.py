"""`TCanvas`: the outermost pad, which has a size in pixels."""

from __future__ import annotations

import sys
from typing import Any, ClassVar

from skirret._classes.attributes import accessors
from skirret._classes.base import Members
from skirret._common.errors import ArgumentTypeError, Error, require_integer
from skirret._graphics.pad import TPad
from skirret._graphics.style import gStyle

# What the frame of ROOT's window takes of its width and of its height.
_WINDOW_FRAME = (4, 28)
_MOST_PIXELS = 16_384
_FORMS = {2: (500, 500), 3: (400, 400), 4: (500, 500), 5: (500, 500)}

# As in ROOT, a canvas lasts until it is closed, or until another takes its name.
canvases: list[TCanvas] = []


class TCanvas(TPad):
    """`TCanvas(name, title, width, height)`, where a window's place may come before the size."""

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
        usual = gStyle["CanvasDefW"], gStyle["CanvasDefH"]
        self.SetWindowSize(*geometry[-2:] if geometry[1:] else _FORMS.get(sum(geometry), usual))
        canvases[:] = [*(other for other in canvases if other._name != name), self]
        self.cd()

    @staticmethod
    def MakeDefCanvas() -> TCanvas:
        return TCanvas()

    def SetCanvasSize(self, ww: int, wh: int) -> None:
        """The size of the picture."""
        width, height = (abs(require_integer(size, "a size")) for size in (ww, wh))
        if not 0 < min(width, height) <= max(width, height) <= _MOST_PIXELS:
            raise Error(f"a canvas has from 1 to {_MOST_PIXELS} pixels each way, not {ww} by {wh}")
        self._pixels = (width, height)

    def SetWindowSize(self, ww: int, wh: int) -> None:
        """As in ROOT, the picture is a little smaller."""
        self.SetCanvasSize(abs(ww) - _WINDOW_FRAME[0], abs(wh) - _WINDOW_FRAME[1])

    def GetWindowWidth(self) -> int:
        return self._pixels[0] + _WINDOW_FRAME[0]

    def GetWindowHeight(self) -> int:
        return self._pixels[1] + _WINDOW_FRAME[1]

    def GetCanvas(self) -> TCanvas:
        return self

    IsBatch, SetBatch = accessors("fBatch", bool, True)
    HasFixedAspectRatio, SetFixedAspectRatio = accessors("fFixedAspectRatio", bool, True)
    Flush = TPad.Update

    def Draw(self, option: str = "") -> None:
        """Shows it in a notebook. Elsewhere there is no display, and it is only laid out."""
        self.Update()
        ipython = sys.modules.get("IPython")
        if ipython and hasattr(ipython.get_ipython(), "kernel"):
            ipython.display.display(self)

    Show = Draw

    def Clear(self, option: str = "") -> None:
        super().Clear(option)
        if self in canvases:
            self.cd()

    def Close(self, option: str = "") -> None:
        canvases[:] = [other for other in canvases if other is not self]
        super().Close()

    def _place_on_canvas(self) -> tuple[float, float, float, float]:
        return 0.0, 0.0, 1.0, 1.0

    def _stored(self) -> Members:
        from skirret._graphics.storing import with_canvas

        return with_canvas(self, super()._stored())


def find(name: str) -> Any:
    """The latest canvas of that name, or what has it on any canvas. None if there is nothing."""
    found = (
        canvas if canvas._name == name else canvas.FindObject(name) for canvas in canvases[::-1]
    )
    return next((item for item in found if item is not None), None)
