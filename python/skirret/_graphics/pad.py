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
# The style setting that initialises each member.
_FROM_STYLE = {
    **{f"f{side}Margin": f"Pad{side}Margin" for side in _SIDES},
    **{f"fFrame{name}": f"Frame{name}" for name in _OF_FRAME},
    **{f"f{name}{x}": f"Pad{name}{x.upper()}" for name in ("Grid", "Tick") for x in "xy"},
    **{f"fLog{x}": f"OptLog{x}" for x in "xyz"},
    **{"fFillColor": "PadColor", "fBorderMode": "PadBorderMode", "fBorderSize": "PadBorderSize"},
}
_MAX_PADS = 10_000


def _setting(name: str, *default: Any, about: str) -> Any:
    """Makes the getter and the setter of a member that has the type of its style setting."""
    convert = converter_for(name, MODERN[_FROM_STYLE[f"f{name}"]])
    return accessors(f"f{name}", convert, *default, about=about)


class _Primitives(TList, name=""):
    """The list of what is drawn in a pad."""

    _pad: TPad | None = None

    def FindObject(self, wanted: Any) -> Any:
        """Returns a drawn object, or None. As in ROOT, `"TFrame"` and `"title"` are found too."""
        if self._pad is not None and isinstance(wanted, str) and wanted in ("TFrame", "title"):
            return (
                self._pad.GetFrame() if wanted == "TFrame" else self._pad._decorations.get(wanted)
            )
        return super().FindObject(wanted)


class TPad(TNamed, TAttLine, TAttFill):
    """A rectangular area to draw in. Its corners are fractions of its mother pad.

    A pad refers to its objects, so the picture shows them as they are when it is saved.

    >>> canvas = ROOT.TCanvas("c")
    >>> inset = ROOT.TPad("inset", "", 0.5, 0.5, 0.9, 0.9)
    >>> inset.Draw()
    >>> inset.GetMother().GetName(), inset.GetWNDC()
    ('c', 0.4)
    >>> canvas.Close()
    """

    _defaults: ClassVar[Members] = {
        **{member: MODERN[setting] for member, setting in _FROM_STYLE.items()},
        **{"fX1": 0.0, "fY1": 0.0, "fX2": 1.0, "fY2": 1.0, "fTheta": 30.0, "fPhi": 30.0},
        "fNumber": 0,
    }
    _style_settings = _FROM_STYLE
    _mother: weakref.ref[TPad] | None = None
    # Whether text and tick sizes are fractions of the mother pad, as in a ratio plot.
    _is_sized_by_mother = False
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
        # The objects that the layout has added, by name: the title and the box around the axes.
        self._decorations: dict[str, Any] = {}
        self.SetPad(xlow, ylow, xup, yup)
        if colour_index(color) >= 0:
            self.SetFillColor(color)
        self.SetBorderSize(self.GetBorderSize() if bordersize < 0 else bordersize)
        self.SetBorderMode(self.GetBorderMode() if bordermode < -1 else bordermode)
        self._mother = getattr(_thread, "pad", None)

    GetLeftMargin, SetLeftMargin = _setting(
        "LeftMargin", about="the left margin, as a fraction of the width"
    )
    GetRightMargin, SetRightMargin = _setting(
        "RightMargin", about="the right margin, as a fraction of the width"
    )
    GetBottomMargin, SetBottomMargin = _setting(
        "BottomMargin", about="the bottom margin, as a fraction of the height"
    )
    GetTopMargin, SetTopMargin = _setting(
        "TopMargin", about="the top margin, as a fraction of the height"
    )
    GetLogx, SetLogx = _setting("Logx", 1, about="whether x is logarithmic")
    GetLogy, SetLogy = _setting("Logy", 1, about="whether y is logarithmic")
    GetLogz, SetLogz = _setting("Logz", 1, about="whether z is logarithmic")
    GetGridx, SetGridx = _setting("Gridx", 1, about="whether the x ticks have grid lines")
    GetGridy, SetGridy = _setting("Gridy", 1, about="whether the y ticks have grid lines")
    GetTickx, SetTickx = _setting(
        "Tickx", 1, about="what the top edge repeats of x: 1 the ticks, 2 the labels too"
    )
    GetTicky, SetTicky = _setting(
        "Ticky", 1, about="what the right edge repeats of y: 1 the ticks, 2 the labels too"
    )
    GetBorderMode, SetBorderMode = _setting(
        "BorderMode", about="the bevel's mode, which is stored but not painted"
    )
    GetBorderSize, SetBorderSize = _setting(
        "BorderSize", about="the bevel's width, which is stored but not painted"
    )
    GetFrameFillColor, SetFrameFillColor = _setting(
        "FrameFillColor", 1, about="the background colour inside the axes"
    )
    GetFrameFillStyle, SetFrameFillStyle = _setting(
        "FrameFillStyle", 0, about="the fill style inside the axes"
    )
    GetFrameLineColor, SetFrameLineColor = _setting(
        "FrameLineColor", 1, about="the colour of the box around the axes"
    )
    GetFrameLineStyle, SetFrameLineStyle = _setting(
        "FrameLineStyle", 0, about="the line style of the box around the axes"
    )
    GetFrameLineWidth, SetFrameLineWidth = _setting(
        "FrameLineWidth", 1, about="the line width of the box around the axes"
    )
    GetFrameBorderMode, SetFrameBorderMode = _setting(
        "FrameBorderMode", 1, about="the frame's bevel mode, which is stored but not painted"
    )
    GetFrameBorderSize, SetFrameBorderSize = _setting(
        "FrameBorderSize", 1, about="the frame's bevel width, which is stored but not painted"
    )
    GetTheta, SetTheta = accessors("fTheta", float, 30, about="a 3D view's elevation in degrees")
    GetPhi, SetPhi = accessors("fPhi", float, 30, about="a 3D view's azimuth in degrees")
    GetNumber, SetNumber = accessors(
        "fNumber", int, about="the number by which `cd` finds this pad"
    )

    def SetMargin(self, left: float, right: float, bottom: float, top: float) -> None:
        """Sets the four margins around the axes, as fractions of the pad."""
        for side, margin in zip(_SIDES, (left, right, bottom, top), strict=True):
            getattr(self, f"Set{side}Margin")(margin)

    def SetGrid(self, valuex: int = 1, valuey: int = 1) -> None:
        """Turns the grid lines at the x ticks and at the y ticks on or off."""
        self.SetGridx(valuex)
        self.SetGridy(valuey)

    def SetTicks(self, valuex: int = 1, valuey: int = 1) -> None:
        """Sets what each axis repeats on the opposite side: 1 the ticks, 2 the labels too."""
        self.SetTickx(valuex)
        self.SetTicky(valuey)

    def SetPad(self, *arguments: Any) -> None:
        """Moves the pad to `xlow, ylow, xup, yup`. It also takes the constructor's arguments."""
        if arguments and isinstance(arguments[0], str):
            self.SetNameTitle(*arguments[:2])
            for member, value in zip(
                ("FillColor", "BorderSize", "BorderMode"), arguments[6:], strict=False
            ):
                getattr(self, f"Set{member}")(value)
            arguments = arguments[2:6]
        xlow, ylow, xup, yup = map(float, arguments)
        xlow, xup = sorted((xlow, xup))
        ylow, yup = sorted((ylow, yup))
        if not (-1 <= xlow < xup <= 2 and -1 <= ylow < yup <= 2):
            raise Error(
                f"a pad's corners are fractions from 0 to 1 that differ, unlike {arguments}"
            )
        self._place = (xlow, ylow, xup - xlow, yup - ylow)

    def GetXlowNDC(self) -> float:
        """Returns the left edge, as a fraction of the mother pad's width."""
        return self._place[0]

    def GetYlowNDC(self) -> float:
        """Returns the bottom edge, as a fraction of the mother pad's height."""
        return self._place[1]

    def GetWNDC(self) -> float:
        """Returns the width, as a fraction of the mother pad's."""
        return self._place[2]

    def GetHNDC(self) -> float:
        """Returns the height, as a fraction of the mother pad's."""
        return self._place[3]

    def GetAbsXlowNDC(self) -> float:
        """Returns the left edge, as a fraction of the canvas's width."""
        return self._place_on_canvas()[0]

    def GetAbsYlowNDC(self) -> float:
        """Returns the bottom edge, as a fraction of the canvas's height."""
        return self._place_on_canvas()[1]

    def GetAbsWNDC(self) -> float:
        """Returns the width, as a fraction of the canvas's."""
        return self._place_on_canvas()[2]

    def GetAbsHNDC(self) -> float:
        """Returns the height, as a fraction of the canvas's."""
        return self._place_on_canvas()[3]

    def GetWw(self) -> int:
        """Returns the width of the whole canvas, in pixels."""
        return self.GetCanvas()._pixels[0]

    def GetWh(self) -> int:
        """Returns the height of the whole canvas, in pixels."""
        return self.GetCanvas()._pixels[1]

    def GetMother(self) -> TPad | None:
        """Returns the pad that contains this one, or None."""
        return self._mother() if self._mother else None

    def GetCanvas(self) -> TCanvas:
        """Returns the canvas that the pad is on. It is an error if there is none."""
        if (mother := self.GetMother()) is None:
            raise Error(f'the pad "{self._name}" is on no canvas; Draw it on one')
        return mother.GetCanvas()

    def cd(self, subpadnumber: int = 0) -> TPad:
        """Makes this pad, or its subpad with that number, the current one, and returns it."""
        pad = self.GetPad(subpadnumber)
        if pad is None:
            raise Error(f'"{self._name}" has no pad {subpadnumber}; Divide makes them')
        _thread.pad = weakref.ref(pad)
        return pad

    def GetPad(self, subpadnumber: int) -> TPad | None:
        """Returns the subpad with this number, or None. 0 stands for the pad itself."""
        if require_integer(subpadnumber, "the number of a pad") == 0:
            return self
        pads = (item for item in self._primitives if isinstance(item, TPad))
        return next((pad for pad in pads if pad.GetNumber() == subpadnumber), None)

    def Divide(
        self, nx: int = 1, ny: int = 1, xmargin: float = 0.01, ymargin: float = 0.01, color: Any = 0
    ) -> None:
        """Fills the pad with `nx` by `ny` subpads, numbered from 1 along the rows.

        The margins are the gaps around each subpad, as fractions of this pad.

        >>> canvas = ROOT.TCanvas("c")
        >>> canvas.Divide(2, 2)
        >>> canvas.cd(3).GetName()
        'c_3'
        >>> canvas.Close()
        """
        columns = max(require_integer(nx, "nx"), 1)
        rows = max(require_integer(ny, "ny"), 1)
        if columns * rows > _MAX_PADS:
            raise Error(f"a pad can be divided into at most {_MAX_PADS}")
        xmargin = max(xmargin, 0)
        ymargin = max(ymargin, 0)
        for idx in range(columns * rows):
            row, column = divmod(idx, columns)
            left = column / columns + xmargin
            right = (column + 1) / columns - xmargin
            bottom = 1 - (row + 1) / rows + ymargin
            top = 1 - row / rows - ymargin
            name = f"{self._name}_{idx + 1}"
            pad = TPad(name, name, left, bottom, right, top, color or self.GetFillColor())
            pad.SetNumber(idx + 1)
            self._append(pad)

    def DivideSquare(self, n: int, xmargin: float = 0.01, ymargin: float = 0.01) -> None:
        """Divides the pad into a nearly square grid of at least `n` subpads."""
        more = math.ceil(math.sqrt(max(n, 1)))
        fewer = more - 1 if more * (more - 1) >= n else more
        is_wide = self.GetWw() > self.GetWh()
        self.Divide(*((more, fewer) if is_wide else (fewer, more)), xmargin, ymargin)

    def Draw(self, option: str = "") -> None:
        """Adds this pad to the current one. Call `cd` afterwards to draw in it."""
        if (mother := current_or_new()) is not self and self not in mother._primitives:
            if any(pad is mother for pad in self._self_and_subpads()):
                raise Error(f'the pad "{self._name}" cannot be drawn in a pad that it contains')
            mother._append(self)

    def DrawFrame(self, xmin: float, ymin: float, xmax: float, ymax: float, title: str = "") -> Any:
        """Clears the pad, draws empty axes, and returns the histogram that holds them.

        >>> canvas = ROOT.TCanvas("c")
        >>> frame = canvas.DrawFrame(0, 0, 200, 1, ";p_{T} (GeV);efficiency")
        >>> canvas.GetUxmax(), frame.GetYaxis().GetTitle()
        (200.0, 'efficiency')
        >>> canvas.Close()
        """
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
        """Draws and returns a legend with an entry for each histogram, graph and function."""
        from skirret._graphics.legend import legend_of

        legend = legend_of(self, *corners_title_and_option)
        self._append(legend)
        return legend

    def Clear(self, option: str = "") -> None:
        """Removes all that is drawn. With `"D"`, it keeps the subpads and clears those."""
        pads = [item for item in self._primitives if isinstance(item, TPad)]
        self._primitives.Clear()
        self._decorations.clear()
        for pad in pads if "d" in option.lower() else ():
            pad.Clear()
            self._append(pad)

    def Close(self, option: str = "") -> None:
        """Clears the pad and removes it from its mother, which becomes current in its place."""
        if any(pad is current() for pad in self._self_and_subpads()):
            _thread.pad = self._mother
        if (mother := self.GetMother()) is not None:
            mother._primitives.Remove(self)
        self.Clear()

    def GetListOfPrimitives(self) -> TList:
        """Returns the live list of drawn objects, in the order of drawing."""
        return self._primitives

    def FindObject(self, name: str) -> Any:
        """Returns the object with this name in the pad or its subpads, or None.

        The box `"title"` exists only after `Update`.
        """
        items = (
            item
            for pad in self._self_and_subpads()
            for item in (*pad._primitives, *pad._decorations.values())
        )
        return next((item for item in items if item.GetName() == name), None)

    GetPrimitive = FindObject

    def GetFrame(self) -> Any:
        """Returns the box around the axes, whose line and fill can be set."""
        (left, right), (bottom, top) = map(self._scene().axis_range, "xy")
        box = self._decorations["TFrame"] = self._frame_box()
        box._place(fX1=left, fY1=bottom, fX2=right, fY2=top)
        return box

    def Modified(self, flag: bool = True) -> None:
        """Sets the flag that `IsModified` returns. A pad is laid out anew regardless of it."""
        self._members["fModified"] = bool(flag)

    def IsModified(self) -> bool:
        """Returns whether `Modified` has been called since the last `Update`."""
        return bool(self._member("fModified"))

    def Update(self) -> None:
        """Lays out the pad and its subpads, creating their statistics, titles and palettes."""
        for pad in self._self_and_subpads():
            pad._scene()
            pad.Modified(False)

    Paint = ModifiedUpdate = ForceUpdate = Update

    def WaitPrimitive(self, pname: str = "", emode: str = "") -> None:
        """Updates the pad and returns at once, as in ROOT's batch mode: there is no window."""
        self.Update()

    def Range(self, x1: float, y1: float, x2: float, y2: float) -> None:
        """Sets the coordinates of the corners of a pad without axes."""
        if not (x1 < x2 and y1 < y2):
            raise Error(f"a pad's range must increase, unlike {(x1, y1, x2, y2)}")
        self._members |= {"fX1": float(x1), "fY1": float(y1), "fX2": float(x2), "fY2": float(y2)}

    def GetUxmin(self) -> float:
        """Returns the x axis's lower limit. As in ROOT, a logarithmic axis returns its log10."""
        return self._scene().axis_range("x")[0]

    def GetUxmax(self) -> float:
        """Returns the x axis's upper limit, or its log10 if the axis is logarithmic."""
        return self._scene().axis_range("x")[1]

    def GetUymin(self) -> float:
        """Returns the y axis's lower limit, or its log10 if the axis is logarithmic."""
        return self._scene().axis_range("y")[0]

    def GetUymax(self) -> float:
        """Returns the y axis's upper limit, or its log10 if the axis is logarithmic."""
        return self._scene().axis_range("y")[1]

    def GetX1(self) -> float:
        """Returns the x of the pad's left edge, outside the margin, in the units of `GetUxmin`."""
        return self._scene().pad_range("x")[0]

    def GetX2(self) -> float:
        """Returns the x of the pad's right edge, in the units of `GetUxmin`."""
        return self._scene().pad_range("x")[1]

    def GetY1(self) -> float:
        """Returns the y of the pad's bottom edge, in the units of `GetUymin`."""
        return self._scene().pad_range("y")[0]

    def GetY2(self) -> float:
        """Returns the y of the pad's top edge, in the units of `GetUymin`."""
        return self._scene().pad_range("y")[1]

    def UtoPixel(self, u: float) -> int:
        """Converts a fraction of the pad's width to pixels from its left edge."""
        return int(u * self.GetWw() * self.GetAbsWNDC())

    def VtoPixel(self, v: float) -> int:
        """Converts a fraction of the pad's height to pixels down from its top edge."""
        return int((1 - v) * self.GetWh() * self.GetAbsHNDC())

    def XtoPixel(self, x: float) -> int:
        """Converts an x, in the units of `GetUxmin`, to pixels from the pad's left edge."""
        left, right = self._scene().pad_range("x")
        return self.UtoPixel((x - left) / (right - left))

    def YtoPixel(self, y: float) -> int:
        """Converts a y, in the units of `GetUymin`, to pixels down from the pad's top edge."""
        bottom, top = self._scene().pad_range("y")
        return self.VtoPixel((y - bottom) / (top - bottom))

    def SaveAs(self, filename: Any = "", option: str = "") -> None:
        """Saves a picture, a ROOT file or a macro, as the file's extension says.

        A PDF gets many pages if the first name ends with `(` and the last with `)`. With `[` and
        `]`, those two calls add no page.

        >>> canvas = ROOT.TCanvas("c")
        >>> ROOT.TF1("wave", "sin(x)", 0, 10).Draw()
        >>> canvas.SaveAs("pages.pdf(")
        >>> canvas.SetGrid()
        >>> canvas.SaveAs("pages.pdf)")
        >>> canvas.Close()
        """
        from skirret._graphics.saving import save

        save(self, filename, option)

    Print = SaveAs  # type: ignore[assignment]

    def figure(self) -> Figure:
        """Paints the pad on a new Matplotlib figure, with an `Axes` for each pad that has axes."""
        from skirret._painting.pads import figure_of

        return figure_of(self)

    def UseCurrentStyle(self) -> None:
        """Resets the attributes of the pad, and of all that is drawn in it, to `gStyle`'s."""
        for item in self._primitives:
            item.UseCurrentStyle()
        super().UseCurrentStyle()

    def ls(self, option: str = "") -> None:
        """Prints the class and the name of the pad, and of each object in it."""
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
        return self._decorations.get("TFrame") or TFrame._of(self)

    def _self_and_subpads(self) -> Iterator[TPad]:
        """Yields the pad itself, and its subpads at any depth."""
        yield self
        for item in self._primitives:
            if isinstance(item, TPad):
                yield from item._self_and_subpads()

    def _place_on_canvas(self) -> tuple[float, float, float, float]:
        mother = self.GetMother()
        left, bottom, width, height = mother._place_on_canvas() if mother else (0, 0, 1, 1)
        x, y, relative_width, relative_height = self._place
        return (
            left + x * width,
            bottom + y * height,
            relative_width * width,
            relative_height * height,
        )

    def _scene(self) -> Scene:
        from skirret._graphics.layout import lay_out

        _pyroot.refresh_replicas()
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
    """Returns this thread's current pad. None if there is none, or its canvas has been freed."""
    reference = getattr(_thread, "pad", None)
    pad: TPad | None = reference() if reference else None
    top = pad
    while top is not None and top._mother is not None:
        top = top._mother()
    return None if top is None else pad


@contextmanager
def restored_afterwards() -> Iterator[None]:
    """Restores the current pad at the end of the block."""
    earlier = getattr(_thread, "pad", None)
    try:
        yield
    finally:
        _thread.pad = earlier


def current_or_new() -> TPad:
    """Returns the current pad, creating a default canvas if there is none."""
    from skirret._graphics.canvas import TCanvas

    return current() or TCanvas.MakeDefCanvas()
