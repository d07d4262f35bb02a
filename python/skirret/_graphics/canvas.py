"""`TCanvas`: the outermost pad, which has a size in pixels."""

from __future__ import annotations

import sys
import weakref
from typing import Any

from skirret._classes.base import Members
from skirret._errors import ArgumentTypeError, Error, require_integer
from skirret._graphics.pad import TPad
from skirret._graphics.style import gStyle

# What the frame of ROOT's window takes of its width and of its height.
_WINDOW_FRAME = (4, 28)
_MOST_PIXELS = 16_384
_FORMS = {2: (500, 500), 3: (400, 400), 4: (500, 500), 5: (500, 500)}

# Those that are open, by their `id`, in the order of their making.
canvases: weakref.WeakValueDictionary[int, TCanvas] = weakref.WeakValueDictionary()
# Those that `Draw` has made, which no script holds.
_made_by_default: list[TCanvas] = []


class TCanvas(TPad):
    """`TCanvas(name, title, width, height)`, where a window's place may come before the size."""

    _style_settings = TPad._style_settings | {
        "fFillColor": "CanvasColor",
        "fBorderMode": "CanvasBorderMode",
        "fBorderSize": "CanvasBorderSize",
    }

    def __init__(self, name: str | bool | None = None, title: str = "", *geometry: int) -> None:
        if not isinstance(name, str):
            is_taken = any(canvas._name == "c1" for canvas in canvases.values())
            name = title = f"c1_n{len(canvases) + 1}" if is_taken else "c1"
        super().__init__(name, title)
        self._mother = None
        if len(geometry) not in (0, 1, 2, 4):
            raise ArgumentTypeError("a TCanvas takes a name, a title, a width and a height")
        usual = gStyle["CanvasDefW"], gStyle["CanvasDefH"]
        self.SetWindowSize(*geometry[-2:] if geometry[1:] else _FORMS.get(sum(geometry), usual))
        canvases[id(self)] = self
        self.cd()

    @staticmethod
    def MakeDefCanvas() -> TCanvas:
        _made_by_default.append(TCanvas())
        return _made_by_default[-1]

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

    def IsBatch(self) -> bool:
        return True

    def Draw(self, option: str = "") -> None:
        """Shows it in a notebook. Elsewhere there is no display, and it is only laid out."""
        self.Update()
        ipython = sys.modules.get("IPython")
        if ipython and hasattr(ipython.get_ipython(), "kernel"):
            ipython.display.display(self)

    Show = Draw

    def Clear(self, option: str = "") -> None:
        super().Clear(option)
        if hasattr(self, "_pixels") and id(self) in canvases:
            self.cd()

    def Close(self, option: str = "") -> None:
        canvases.pop(id(self), None)
        _made_by_default[:] = [canvas for canvas in _made_by_default if canvas is not self]
        super().Close()

    def _place_on_canvas(self) -> tuple[float, float, float, float]:
        return 0.0, 0.0, 1.0, 1.0

    def _stored(self) -> Members:
        from skirret._graphics.storing import with_canvas

        return with_canvas(self, super()._stored())


def find(name: str) -> Any:
    """The latest canvas of that name, or what has it on any canvas. None if there is nothing."""
    latest_first = list(canvases.values())[::-1]
    found = (canvas if canvas._name == name else canvas.FindObject(name) for canvas in latest_first)
    return next((item for item in found if item is not None), None)
