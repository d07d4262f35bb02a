"""`TPad` and `gPad`. A pad holds references to what is drawn in it, and is painted when saved."""

from __future__ import annotations

import math
import threading
import weakref
from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING, Any, ClassVar

from skirret import _pyroot
from skirret._classes.attributes import TAttFill, TAttLine, accessors, converter_for
from skirret._classes.base import Members, TNamed
from skirret._classes.colours import colour_index
from skirret._classes.lists import TList
from skirret._common.errors import Error, require_integer
from skirret._graphics.shapes import TFrame
from skirret._graphics.style import MODERN

if TYPE_CHECKING:
    from matplotlib.figure import Figure

    from skirret._graphics.canvas import TCanvas
    from skirret._graphics.layout import Scene

_SIDES = ("Left", "Right", "Bottom", "Top")
_OF_FRAME = (
    "FillColor",
    "FillStyle",
    "LineColor",
    "LineStyle",
    "LineWidth",
    "BorderMode",
    "BorderSize",
)
# The setting of the style that each member starts as.
_FROM_STYLE = {
    **{f"f{side}Margin": f"Pad{side}Margin" for side in _SIDES},
    **{f"fFrame{name}": f"Frame{name}" for name in _OF_FRAME},
    **{f"f{name}{x}": f"Pad{name}{x.upper()}" for name in ("Grid", "Tick") for x in "xy"},
    **{f"fLog{x}": f"OptLog{x}" for x in "xyz"},
    **{"fFillColor": "PadColor", "fBorderMode": "PadBorderMode", "fBorderSize": "PadBorderSize"},
}
_MOST_PADS = 10_000


def _setting(name: str, *default: Any) -> Any:
    return accessors(f"f{name}", converter_for(name, MODERN[_FROM_STYLE[f"f{name}"]]), *default)


class _Primitives(TList, name=""):
    """As in ROOT, it also finds the box around the axes, and the title's."""

    _pad: TPad | None = None

    def FindObject(self, wanted: Any) -> Any:
        if self._pad is not None and isinstance(wanted, str) and wanted in ("TFrame", "title"):
            return self._pad.GetFrame() if wanted == "TFrame" else self._pad._furniture.get(wanted)
        return super().FindObject(wanted)


class TPad(TNamed, TAttLine, TAttFill):
    """Its corners are shares of its mother's width and height."""

    _defaults: ClassVar[Members] = {
        **{member: MODERN[setting] for member, setting in _FROM_STYLE.items()},
        **{"fX1": 0.0, "fY1": 0.0, "fX2": 1.0, "fY2": 1.0, "fTheta": 30.0, "fPhi": 30.0},
        "fNumber": 0,
    }
    _style_settings = _FROM_STYLE
    _mother: weakref.ref[TPad] | None = None
    # The pad whose size those of texts and ticks are shares of, if that is its mother.
    _is_measured_by_mother = False
    _shows_x_labels = True

    def __init__(
        self,
        name: str = "",
        title: str = "",
        xlow: float = 0.0,
        ylow: float = 0.0,
        xup: float = 1.0,
        yup: float = 1.0,
        color: Any = -1,
        bordersize: int = -1,
        bordermode: int = -2,
    ) -> None:
        super().__init__(name, title)
        self._primitives = _Primitives()
        self._primitives._pad = self
        # What the layout has added: the title, and the box around the axes.
        self._furniture: dict[str, Any] = {}
        self.SetPad(xlow, ylow, xup, yup)
        if colour_index(color) >= 0:
            self.SetFillColor(color)
        self.SetBorderSize(self.GetBorderSize() if bordersize < 0 else bordersize)
        self.SetBorderMode(self.GetBorderMode() if bordermode < -1 else bordermode)
        self._mother = getattr(_thread, "pad", None)

    GetLeftMargin, SetLeftMargin = _setting("LeftMargin")
    GetRightMargin, SetRightMargin = _setting("RightMargin")
    GetBottomMargin, SetBottomMargin = _setting("BottomMargin")
    GetTopMargin, SetTopMargin = _setting("TopMargin")
    GetLogx, SetLogx = _setting("Logx", 1)
    GetLogy, SetLogy = _setting("Logy", 1)
    GetLogz, SetLogz = _setting("Logz", 1)
    GetGridx, SetGridx = _setting("Gridx", 1)
    GetGridy, SetGridy = _setting("Gridy", 1)
    GetTickx, SetTickx = _setting("Tickx", 1)
    GetTicky, SetTicky = _setting("Ticky", 1)
    GetBorderMode, SetBorderMode = _setting("BorderMode")
    GetBorderSize, SetBorderSize = _setting("BorderSize")
    GetFrameFillColor, SetFrameFillColor = _setting("FrameFillColor", 1)
    GetFrameFillStyle, SetFrameFillStyle = _setting("FrameFillStyle", 0)
    GetFrameLineColor, SetFrameLineColor = _setting("FrameLineColor", 1)
    GetFrameLineStyle, SetFrameLineStyle = _setting("FrameLineStyle", 0)
    GetFrameLineWidth, SetFrameLineWidth = _setting("FrameLineWidth", 1)
    GetFrameBorderMode, SetFrameBorderMode = _setting("FrameBorderMode", 1)
    GetFrameBorderSize, SetFrameBorderSize = _setting("FrameBorderSize", 1)
    GetTheta, SetTheta = accessors("fTheta", float, 30)
    GetPhi, SetPhi = accessors("fPhi", float, 30)
    GetNumber, SetNumber = accessors("fNumber", int)

    def SetMargin(self, left: float, right: float, bottom: float, top: float) -> None:
        for side, margin in zip(_SIDES, (left, right, bottom, top), strict=True):
            getattr(self, f"Set{side}Margin")(margin)

    def SetGrid(self, valuex: int = 1, valuey: int = 1) -> None:
        self.SetGridx(valuex)
        self.SetGridy(valuey)

    def SetTicks(self, valuex: int = 1, valuey: int = 1) -> None:
        """1 repeats the ticks on the opposite side, and 2 the labels too."""
        self.SetTickx(valuex)
        self.SetTicky(valuey)

    def SetPad(self, *arguments: Any) -> None:
        """Takes the corners, or all that the constructor does."""
        if arguments and isinstance(arguments[0], str):
            self.SetNameTitle(*arguments[:2])
            for member, value in zip(
                ("FillColor", "BorderSize", "BorderMode"), arguments[6:], strict=False
            ):
                getattr(self, f"Set{member}")(value)
            arguments = arguments[2:6]
        xlow, ylow, xup, yup = map(float, arguments)
        (xlow, xup), (ylow, yup) = sorted((xlow, xup)), sorted((ylow, yup))
        if not (-1 <= xlow < xup <= 2 and -1 <= ylow < yup <= 2):
            raise Error(f"a pad's corners are shares from 0 to 1 that differ, unlike {arguments}")
        self._place = (xlow, ylow, xup - xlow, yup - ylow)

    def GetXlowNDC(self) -> float:
        return self._place[0]

    def GetYlowNDC(self) -> float:
        return self._place[1]

    def GetWNDC(self) -> float:
        return self._place[2]

    def GetHNDC(self) -> float:
        return self._place[3]

    def GetAbsXlowNDC(self) -> float:
        return self._place_on_canvas()[0]

    def GetAbsYlowNDC(self) -> float:
        return self._place_on_canvas()[1]

    def GetAbsWNDC(self) -> float:
        return self._place_on_canvas()[2]

    def GetAbsHNDC(self) -> float:
        return self._place_on_canvas()[3]

    def GetWw(self) -> int:
        """The width of its canvas, in pixels."""
        return self.GetCanvas()._pixels[0]

    def GetWh(self) -> int:
        return self.GetCanvas()._pixels[1]

    def GetMother(self) -> TPad | None:
        return self._mother() if self._mother else None

    def GetCanvas(self) -> TCanvas:
        if (mother := self.GetMother()) is None:
            raise Error(f'the pad "{self._name}" is on no canvas; Draw it on one')
        return mother.GetCanvas()

    def cd(self, subpadnumber: int = 0) -> TPad:
        """Makes it, or the pad of that number in it, the one that objects are drawn in."""
        pad = self.GetPad(subpadnumber)
        if pad is None:
            raise Error(f'"{self._name}" has no pad {subpadnumber}; Divide makes them')
        _thread.pad = weakref.ref(pad)
        return pad

    def GetPad(self, subpadnumber: int) -> TPad | None:
        if require_integer(subpadnumber, "the number of a pad") == 0:
            return self
        pads = (item for item in self._primitives if isinstance(item, TPad))
        return next((pad for pad in pads if pad.GetNumber() == subpadnumber), None)

    def Divide(
        self, nx: int = 1, ny: int = 1, xmargin: float = 0.01, ymargin: float = 0.01, color: Any = 0
    ) -> None:
        """Fills it with pads, numbered from 1 along the rows."""
        columns, rows = max(require_integer(nx, "nx"), 1), max(require_integer(ny, "ny"), 1)
        if columns * rows > _MOST_PADS:
            raise Error(f"a pad can be divided into at most {_MOST_PADS}")
        xmargin, ymargin = max(xmargin, 0), max(ymargin, 0)
        for idx in range(columns * rows):
            row, column = divmod(idx, columns)
            left, right = column / columns + xmargin, (column + 1) / columns - xmargin
            bottom, top = 1 - (row + 1) / rows + ymargin, 1 - row / rows - ymargin
            name = f"{self._name}_{idx + 1}"
            pad = TPad(name, name, left, bottom, right, top, color or self.GetFillColor())
            pad.SetNumber(idx + 1)
            self._append(pad)

    def DivideSquare(self, n: int, xmargin: float = 0.01, ymargin: float = 0.01) -> None:
        more = math.ceil(math.sqrt(max(n, 1)))
        fewer = more - 1 if more * (more - 1) >= n else more
        is_wide = self.GetWw() > self.GetWh()
        self.Divide(*((more, fewer) if is_wide else (fewer, more)), xmargin, ymargin)

    def Draw(self, option: str = "") -> None:
        """Puts it in the current pad."""
        if (mother := current_or_new()) is not self and self not in mother._primitives:
            if any(pad is mother for pad in self._family()):
                raise Error(f'the pad "{self._name}" cannot be drawn in a pad that it contains')
            mother._append(self)

    def DrawFrame(self, xmin: float, ymin: float, xmax: float, ymax: float, title: str = "") -> Any:
        """Draws empty axes, and gives the histogram that has them."""
        from skirret._graphics.frames import empty_histogram

        histogram = empty_histogram("hframe", title, (xmin, xmax), 1000)
        histogram.SetMinimum(ymin)
        histogram.SetMaximum(ymax)
        histogram.GetYaxis().SetLimits(ymin, ymax)
        self.Clear()
        self._append(histogram)
        return histogram

    def RedrawAxis(self, option: str = "") -> None:
        """Puts the ticks, and with `"g"` the grid, over all that has been drawn."""
        if frame := self._scene().frame:
            self._append(frame.histogram, "same axig" if "g" in option.lower() else "same axis")

    def BuildLegend(self, *corners_title_and_option: Any) -> Any:
        """Draws a legend with an entry for each histogram, graph and function."""
        from skirret._graphics.legend import legend_of

        legend = legend_of(self, *corners_title_and_option)
        self._append(legend)
        return legend

    def Clear(self, option: str = "") -> None:
        """With `"D"`, it keeps its pads and clears those."""
        pads = [item for item in self._primitives if isinstance(item, TPad)]
        self._primitives.Clear()
        self._furniture.clear()
        for pad in pads if "d" in option.lower() else ():
            pad.Clear()
            self._append(pad)

    def Close(self, option: str = "") -> None:
        if any(pad is current() for pad in self._family()):
            _thread.pad = self._mother
        if (mother := self.GetMother()) is not None:
            mother._primitives.Remove(self)
        self.Clear()

    def GetListOfPrimitives(self) -> TList:
        return self._primitives

    def FindObject(self, name: str) -> Any:
        """What has this name in it or in its pads. The title's box is there after `Update`."""
        items = (
            item for pad in self._family() for item in (*pad._primitives, *pad._furniture.values())
        )
        return next((item for item in items if item.GetName() == name), None)

    GetPrimitive = FindObject

    def GetFrame(self) -> Any:
        """The box around the axes, whose line and fill can be set."""
        (left, right), (bottom, top) = map(self._scene().axis_range, "xy")
        box = self._furniture["TFrame"] = self._frame_box()
        box._place(fX1=left, fY1=bottom, fX2=right, fY2=top)
        return box

    def Modified(self, flag: bool = True) -> None:
        """A pad is laid out anew whenever it is needed, so only `IsModified` tells."""
        self._members["fModified"] = bool(flag)

    def IsModified(self) -> bool:
        return bool(self._member("fModified"))

    def Update(self) -> None:
        """Lays out its pads, which makes their boxes of statistics, titles and palettes."""
        for pad in self._family():
            pad._scene()
            pad.Modified(False)

    Paint = ModifiedUpdate = ForceUpdate = Update

    def WaitPrimitive(self, pname: str = "", emode: str = "") -> None:
        """There is no window to click in, so it returns at once, as in ROOT's batch mode."""
        self.Update()

    def Range(self, x1: float, y1: float, x2: float, y2: float) -> None:
        """Sets the coordinates of the corners of a pad without axes."""
        if not (x1 < x2 and y1 < y2):
            raise Error(f"a pad's range must increase, unlike {(x1, y1, x2, y2)}")
        self._members |= {"fX1": float(x1), "fY1": float(y1), "fX2": float(x2), "fY2": float(y2)}

    def GetUxmin(self) -> float:
        """Where the x axis starts. As in ROOT, that of a logarithmic axis is the logarithm."""
        return self._scene().axis_range("x")[0]

    def GetUxmax(self) -> float:
        return self._scene().axis_range("x")[1]

    def GetUymin(self) -> float:
        return self._scene().axis_range("y")[0]

    def GetUymax(self) -> float:
        return self._scene().axis_range("y")[1]

    def GetX1(self) -> float:
        """The coordinate of its left edge."""
        return self._scene().pad_range("x")[0]

    def GetX2(self) -> float:
        return self._scene().pad_range("x")[1]

    def GetY1(self) -> float:
        return self._scene().pad_range("y")[0]

    def GetY2(self) -> float:
        return self._scene().pad_range("y")[1]

    def UtoPixel(self, u: float) -> int:
        return int(u * self.GetWw() * self.GetAbsWNDC())

    def VtoPixel(self, v: float) -> int:
        return int((1 - v) * self.GetWh() * self.GetAbsHNDC())

    def XtoPixel(self, x: float) -> int:
        left, right = self._scene().pad_range("x")
        return self.UtoPixel((x - left) / (right - left))

    def YtoPixel(self, y: float) -> int:
        bottom, top = self._scene().pad_range("y")
        return self.VtoPixel((y - bottom) / (top - bottom))

    def SaveAs(self, filename: Any = "", option: str = "") -> None:
        """Saves a picture, or a ROOT file, by the end of its name.

        A PDF gets many pages if the first name ends with `(` and the last with `)`. With `[` and
        `]`, those two calls add no page.
        """
        from skirret._graphics.saving import save

        save(self, filename, option)

    Print = SaveAs  # type: ignore[assignment]

    def figure(self) -> Figure:
        """Paint it on a new Matplotlib figure, which has an `Axes` for each pad with axes."""
        from skirret._painting.pads import figure_of

        return figure_of(self)

    def UseCurrentStyle(self) -> None:
        for item in self._primitives:
            item.UseCurrentStyle()
        super().UseCurrentStyle()

    def ls(self, option: str = "") -> None:
        for item in (self, *self._primitives):
            print(f"{' ' * (item is not self)}OBJ: {item.ClassName()}\t{item.GetName()}")

    def _repr_mimebundle_(self, **_: Any) -> tuple[dict[str, Any], dict[str, Any]]:
        from skirret._painting.files import for_notebook

        return for_notebook(self.figure())

    def __getstate__(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self).items() if name != "_mother"}

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state)
        for item in self._primitives:
            if isinstance(item, TPad):
                item._mother = weakref.ref(self)

    def _append(self, item: Any, option: str = "") -> None:
        self._primitives.Add(item, option)
        if isinstance(item, TPad):
            item._mother = weakref.ref(self)

    def _frame_box(self) -> TFrame:
        return self._furniture.get("TFrame") or TFrame._of(self)

    def _family(self) -> Iterator[TPad]:
        """Itself, and the pads in it at any depth."""
        yield self
        for item in self._primitives:
            if isinstance(item, TPad):
                yield from item._family()

    def _place_on_canvas(self) -> tuple[float, float, float, float]:
        mother = self.GetMother()
        left, bottom, width, height = mother._place_on_canvas() if mother else (0, 0, 1, 1)
        x, y, own_width, own_height = self._place
        return left + x * width, bottom + y * height, own_width * width, own_height * height

    def _scene(self) -> Scene:
        from skirret._graphics.layout import lay_out

        _pyroot.refresh_mirrors()
        return lay_out(self)

    def _stored(self) -> Members:
        from skirret._graphics.storing import members_of_pad

        return super()._stored() | members_of_pad(self)


class CurrentPad:
    """ROOT's `gPad`: it stands for whichever pad is the current one, and is false if none is."""

    def __getattr__(self, name: str) -> Any:
        if name.startswith("__"):
            raise AttributeError(name)
        if (pad := current()) is None:
            raise Error(f"gPad has no {name}, since there is no canvas yet")
        return getattr(pad, name)

    def __bool__(self) -> bool:
        return current() is not None

    def __eq__(self, other: object) -> bool:
        return other is current() or isinstance(other, CurrentPad)

    def __hash__(self) -> int:
        return id(current())

    def __repr__(self) -> str:
        return repr(current())


# Each thread has a current pad of its own.
_thread = threading.local()
gPad = CurrentPad()


def current() -> TPad | None:
    """It is None once the script has let go of the canvas."""
    entered = getattr(_thread, "pad", None)
    pad: TPad | None = entered() if entered else None
    top = pad
    while top is not None and top._mother is not None:
        top = top._mother()
    return None if top is None else pad


@contextmanager
def restored_afterwards() -> Iterator[None]:
    """At the end, the pad that is current now is so again."""
    earlier = getattr(_thread, "pad", None)
    try:
        yield
    finally:
        _thread.pad = earlier


def current_or_new() -> TPad:
    from skirret._graphics.canvas import TCanvas

    return current() or TCanvas.MakeDefCanvas()
