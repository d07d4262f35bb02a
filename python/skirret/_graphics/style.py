"""`TStyle` and `gStyle`: the settings that pictures and new objects start from."""

from __future__ import annotations

import re
from collections.abc import Callable
from typing import Any

from skirret._classes import current_style
from skirret._classes.attributes import converter_for
from skirret._classes.base import TNamed
from skirret._classes.options import parse_options
from skirret._common.errors import Error, require_integer, require_text
from skirret._common.public import checked
from skirret._graphics.colour import TColor
from skirret._histogram.buffers import give

Settings = dict[str, Any]


def _group(prefix: str, **settings: Any) -> Settings:
    return {prefix + name: value for name, value in settings.items()}


def _axes(letters: str = "XYZ", **settings: Any) -> Settings:
    return {name + letter: value for name, value in settings.items() for letter in letters}


# Every setting, with its value in ROOT's default style. A final X, Y or Z names an axis,
# and a final T the pad's title.
MODERN: Settings = {
    **_axes(Ndivisions=510, AxisColor=1, TickLength=0.03),
    **_axes(LabelColor=1, LabelFont=42, LabelOffset=0.005, LabelSize=0.035),
    **_axes(TitleColor=1, TitleFont=42, TitleOffset=1.0, TitleSize=0.035),
    **_axes("Y", TitleOffset=0.0),
    **_group("Line", Color=1, Style=1, Width=1, ScalePS=3.0),
    **_group("Fill", Color=19, Style=1001),
    **_group("Marker", Color=1, Style=1, Size=1.0),
    **_group("Text", Align=11, Angle=0.0, Color=1, Font=62, Size=0.05),
    **_group("Canvas", BorderMode=0, BorderSize=2, Color=0, DefW=700, DefH=500, DefX=10, DefY=10),
    **_group(
        "Pad", BorderMode=0, BorderSize=2, Color=0, GridX=False, GridY=False, TickX=0, TickY=0
    ),
    **_group("Pad", LeftMargin=0.1, RightMargin=0.1, BottomMargin=0.1, TopMargin=0.1),
    **_group("Frame", BorderMode=0, BorderSize=1, FillColor=0, FillStyle=1001),
    **_group("FrameLine", Color=1, Style=1, Width=1),
    **_group("Hist", FillColor=0, FillStyle=1001, LineColor=602, LineStyle=1, LineWidth=1),
    **_group("Hist", MinimumZero=False, TopMargin=0.05),
    **_group("Func", Color=2, Style=1, Width=2),
    **_group("Grid", Color=0, Style=3, Width=1),
    **_group("Hatches", LineWidth=1, Spacing=1.0),
    **_group("Legend", BorderSize=1, FillColor=0, FillStyle=1001, Font=42, TextSize=0.0),
    **_group("Opt", Stat=1111, Fit=0, Title=1, Logx=0, Logy=0, Logz=0, Date=0, File=0),
    **_group("Stat", BorderSize=1, Color=0, Font=42, FontSize=0.0, Style=1001, TextColor=1),
    **_group("Stat", X=0.98, Y=0.935, W=0.2, H=0.16, Format="6.4g"),
    **_group("Title", BorderSize=0, FillColor=0, FontT=42, FontSize=0.05, Style=0, TextColor=1),
    **_group("Title", Align=23, X=0.5, Y=0.995, W=0.0, H=0.0),
    **_group("", FitFormat="5.4g", PaintTextFormat="g", NumberContours=20, ImageScaling=1.0),
    **_group("", BarOffset=0.0, BarWidth=1.0, EndErrorSize=2.0, ErrorX=0.5),
    **_group("", AxisMaxDigits=5, StripDecimals=True, TimeOffset=788918400.0),
    **_group("", DateX=0.01, DateY=0.01, DrawBorder=0),
}
_DASHES = ["", "12 12", "4 8", "12 16 4 16", "20 12 4 12", "20 12 4 12 4 12 4 12", "20 20"]
_DASHES += ["20 12 4 12 4 12", "80 20", "80 40 4 40"]

# How a style that a script creates differs from `MODERN`.
_NEW = {
    **_group("", CanvasColor=19, PadColor=19, FuncColor=1, FuncWidth=3, HistLineColor=1),
    **_group("", CanvasBorderMode=1, PadBorderMode=1, FrameBorderMode=1, OptStat=1),
    **_group("Legend", BorderSize=4, Font=62),
    **_group("Stat", BorderSize=2, Color=19, Font=62, Y=0.995),
    **_group("Title", Align=13, BorderSize=2, FillColor=19, FontT=62, FontSize=0.0),
    **_group("Title", Style=1001, X=0.01),
}
_CLASSIC = _NEW | _axes(LabelFont=62, LabelSize=0.04, TitleFont=62, TitleSize=0.04, TitleOffset=1.0)
_WHITE = _group("", CanvasColor=0, PadColor=0, StatColor=0)
_WHITE |= _group("", CanvasBorderMode=0, PadBorderMode=0, FrameBorderMode=0)
_BOLD = {
    **_CLASSIC,
    **_axes(LabelSize=0.05, TitleSize=0.06),
    **_axes("XY", LabelColor=600),
    **_axes("Y", LabelOffset=0.01, TitleOffset=1.3),
    **dict.fromkeys(
        ("CanvasColor", "PadColor", "FrameFillColor", "StatColor", "TitleFillColor"), 10
    ),
    **_group("", FrameLineWidth=3, HistLineWidth=3, LineWidth=3, FuncColor=416, HistLineColor=632),
    **_group("Pad", BottomMargin=0.15, LeftMargin=0.15, TickX=1, TickY=1),
    **_group("", CanvasBorderMode=0, TitleTextColor=600),
}
_ATLAS = {
    **_NEW,
    **_WHITE,
    **_axes(LabelSize=0.05, TitleSize=0.05),
    **_axes("XY", TitleOffset=1.4),
    **_group("Pad", BottomMargin=0.16, LeftMargin=0.16, RightMargin=0.05, TopMargin=0.05),
    **_group("", PadTickX=1, PadTickY=1, OptStat=0, OptTitle=0, TextFont=42),
    **_group("", EndErrorSize=0.0, HistLineWidth=2, MarkerSize=1.2, MarkerStyle=20),
}
_NAMED = {
    "Modern": {},
    "Classic": _CLASSIC,
    "Default": _CLASSIC,
    "Plain": {
        **_CLASSIC,
        **_WHITE,
        **_group("", LegendBorderSize=1, StatBorderSize=1, TitleBorderSize=1, TitleFillColor=0),
    },
    "Bold": _BOLD,
    "Video": {
        **_BOLD,
        **_axes(LabelColor=600, LabelOffset=0.005, LabelSize=0.06, TitleOffset=1.0, TitleSize=0.08),
        **_group("", FuncWidth=8, HistLineWidth=8, PadBottomMargin=0.2, PadLeftMargin=0.2),
    },
    "Pub": _BOLD | _axes(LabelColor=1) | _group("", OptStat=0, OptTitle=0, StatColor=19),
    "ATLAS": _ATLAS,
    "BELLE2": {
        **_ATLAS,
        **_axes(LabelOffset=0.015, TitleOffset=1.1, TitleSize=0.065),
        **_group("", ErrorX=0.001, FrameLineWidth=2, MarkerSize=0.9, TickLengthY=0.02),
        **_group("Pad", TickX=0, TickY=0),
    },
}
# The letters of `SetOptStat`, from its lowest digit on. A capital one makes the digit 2.
_STATISTICS = "nemruoisk"


class TStyle(TNamed):
    """A named set of defaults for pictures and new objects. `gStyle` is the current one.

    Each setting has ROOT's getter and setter, such as `GetOptStat` and `SetPadTickX`.

    >>> style = ROOT.TStyle("paper", "For the paper")
    >>> style.SetLabelSize(0.0625, "XY")
    >>> style.GetLabelSize("Y")
    0.0625
    """

    def __init__(self, name: str | TStyle = "", title: str = "") -> None:
        super().__init__(name, title)
        self._members = dict(name._members if isinstance(name, TStyle) else _NAMED.get(name, _NEW))
        if not isinstance(name, TStyle):
            _styles[name] = self

    def cd(self) -> None:
        """Makes this style the current one, `gStyle`."""
        global current
        current = self
        current_style.changes = self._members

    def Reset(self, option: str = "") -> None:
        """Resets all settings to those of ROOT's style `option`, or of this style's own name.

        If ROOT has no such style, they become those of a new `TStyle`.
        """
        self._members.clear()
        self._members.update(_NAMED.get(option or self._name, _NEW))

    def Copy(self, other: TStyle) -> None:
        """Overwrites all settings of `other` with this style's."""
        other._members.clear()
        other._members.update(self._members)

    def SetOptStat(self, mode: int | str = 1) -> None:
        """Chooses the lines of new statistics boxes, by letters or by digits. 0 hides the box.

        The letters `nemruoisk` stand for the name, entries, mean, standard deviation, underflow,
        overflow, integral, skewness and kurtosis. The digits have that order from the right. A
        capital or a 2 adds a moment's error, or multiplies the integral by the bin widths.
        """
        self._members["OptStat"] = statistics_mode(mode)

    def SetOptFit(self, mode: int = 1) -> None:
        """Chooses the fit results in new statistics boxes. 0 hides them, and 1 means 111.

        From the right, the digits turn on the values, their errors, the chi-square and its
        probability. A 2 for the values includes fixed parameters.
        """
        self._members["OptFit"] = require_integer(mode, "the mode")

    def GetLineStyleString(self, i: int = 1) -> str:
        """Returns the lengths of line style `i`'s dashes and gaps, in quarters of a pixel."""
        return str(self._members.get(f"Dashes{i}", _DASHES[i - 1] if 1 <= i <= 10 else ""))

    def SetLineStyleString(self, i: int, text: str) -> None:
        """Defines line style `i` by the lengths of its dashes and gaps, such as `"12 4"`."""
        self._members[f"Dashes{i}"] = " ".join(re.findall(r"[0-9]+", require_text(text, "a style")))

    def SetPaperSize(self, xsize: float = 20, ysize: float = 26) -> None:
        """Records a size in centimetres, `kA4` or `kUSLetter`. Pages keep their canvas's size."""
        standard = (20.0, 24.0 if xsize == self.kUSLetter else 26.0)
        self._members["PaperSize"] = (float(xsize), float(ysize)) if xsize > 1 else standard

    def GetPaperSize(self, xsize: Any, ysize: Any) -> None:
        """Writes the paper size in centimetres into two arrays or `ctypes` numbers."""
        for target, size in zip((xsize, ysize), self["PaperSize"] or (20.0, 26.0), strict=True):
            give(target, [size])

    kA4, kUSLetter = range(2)
    SetPalette = staticmethod(TColor.SetPalette)
    GetColorPalette = staticmethod(TColor.GetColorPalette)
    GetNumberOfColors = staticmethod(TColor.GetNumberOfColors)

    def __getitem__(self, setting: str) -> Any:
        return self._members.get(setting, MODERN.get(setting))


def statistics_mode(mode: int | str) -> int:
    """Converts the argument of `SetOptStat`, digits or letters, to digits."""
    if not isinstance(mode, str):
        return require_integer(mode, "the mode")
    parse_options(mode, "SetOptStat", *_STATISTICS)
    digits = (2 if x.upper() in mode else x in mode for x in _STATISTICS)
    number = sum(digit * 10**place for place, digit in enumerate(digits))
    # A bare 1 would stand for the default lines.
    return 1_000_000_001 if number == 1 else number


def _accessors(setting: str) -> tuple[Callable[..., Any], Callable[..., None]]:
    """Makes the getter and the setter of a setting."""
    modern = MODERN[setting]
    convert = converter_for(setting, modern)
    default = 1 if setting.startswith(("Opt", "PadGrid")) else modern

    def get(self: TStyle) -> Any:
        return self[setting]

    def set(self: TStyle, value: Any = default) -> None:
        self._members[setting] = convert(value)

    get.__doc__ = f"Returns the setting `{setting}`, which is {modern!r} in the style Modern."
    set.__doc__ = f"Changes the setting `{setting}`. Without an argument it becomes {default!r}."
    return get, set


def _of_axes(name: str) -> tuple[Callable[..., Any], Callable[..., None]]:
    """Makes the getter and the setter of a setting that each axis has."""
    convert = converter_for(name, MODERN[f"{name}X"])
    of_title = {
        "TitleFont": "TitleFontT",
        "TitleSize": "TitleFontSize",
        "TitleColor": "TitleFillColor",
    }

    def settings(letters: str) -> list[str]:
        of_axes = [name + letter for letter in "XYZ" if letter in letters.upper()]
        return of_axes or [of_title[name]] if of_axes or name in of_title else []

    def get(self: TStyle, axis: str = "X") -> Any:
        return next((self[setting] for setting in settings(axis)), 0)

    def set(self: TStyle, value: Any = MODERN[f"{name}X"], axis: str = "X") -> None:
        self._members.update(dict.fromkeys(settings(axis), convert(value)))

    other = " Any other letter stands for the pad's title." if name in of_title else ""
    get.__doc__ = f'Returns the setting `{name}` of the axis `"X"`, `"Y"` or `"Z"`.{other}'
    set.__doc__ = f'Changes the setting `{name}` of some axes, such as `"XY"`.{other}'
    return get, set


def _define_accessors() -> None:
    """Gives `TStyle` a getter and a setter for each setting, unless it defines its own."""
    per_axis = {setting[:-1] for setting in MODERN if setting.endswith("Z")}
    pairs = {name: _of_axes(name) for name in per_axis}
    pairs |= {name: _accessors(name) for name in MODERN if name[:-1] not in per_axis}
    for letter in "XY":
        for name in ("Offset", "Size"):
            pairs[f"Title{letter}{name}"] = _accessors(f"Title{name}{letter}")
    for name, pair in pairs.items():
        for method, function in zip((f"Get{name}", f"Set{name}"), pair, strict=True):
            if method not in vars(TStyle):
                setattr(TStyle, method, checked(function, method))


class CurrentStyle:
    """ROOT's `gStyle`: it stands for whichever style is the current one."""

    def __getattr__(self, name: str) -> Any:
        return getattr(current, name)

    def __getitem__(self, setting: str) -> Any:
        return current[setting]

    def __repr__(self) -> str:
        return repr(current)


def named(name: str) -> TStyle | None:
    """Returns the style with this name, or None. One of ROOT's is created on first use."""
    return _styles.get(name) or (TStyle(name, f"{name} Style") if name in _NAMED else None)


def choose(name: str) -> None:
    """Makes the style with this name current. An unknown name is an error."""
    if (style := named(name)) is None:
        raise Error(f'there is no style "{name}", only {", ".join({**_NAMED, **_styles})}')
    style.cd()


_define_accessors()
_styles: dict[str, TStyle] = {}
current = TStyle("Modern", "Modern Style")
current.cd()
gStyle = CurrentStyle()
