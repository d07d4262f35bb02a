"""Boxes with a border and a shadow, and those that hold lines of text."""

from __future__ import annotations

from typing import Any, ClassVar

from skirret._classes.attributes import TAttText, accessors, converter_for, text
from skirret._classes.base import Members
from skirret._classes.lists import TList
from skirret._common.errors import require_text
from skirret._graphics.shapes import TBox
from skirret._graphics.style import gStyle, statistics_mode
from skirret._graphics.texts import TLatex

# A line's attributes that are zero are those of its box.
INHERITED = {"fTextAlign": 0, "fTextColor": 0, "fTextFont": 0, "fTextSize": 0.0}


def _share(member: str) -> tuple[Any, Any]:
    """The accessors of a corner in shares of the pad. Setting one has all count as such."""
    get, set = accessors(member, float)

    def set_share(self: TPave, share: float) -> None:
        set(self, share)
        self.SetNDC()

    return get, set_share


class TPave(TBox):
    """With `"NDC"` in the option its corners are shares of the pad, and with `"NB"` it is bare."""

    _defaults: ClassVar[Members] = {"fShadowColor": 1, "fCornerRadius": 0.0}

    def __init__(
        self,
        x1: float = 0,
        y1: float = 0,
        x2: float = 0,
        y2: float = 0,
        bordersize: int = 4,
        option: str = "br",
    ) -> None:
        super().__init__(x1, y1, x2, y2)
        self._name = "TPave"
        self.SetBorderSize(bordersize)
        self.SetOption(option)

    GetX1NDC, SetX1NDC = _share("fX1")
    GetY1NDC, SetY1NDC = _share("fY1")
    GetX2NDC, SetX2NDC = _share("fX2")
    GetY2NDC, SetY2NDC = _share("fY2")
    GetBorderSize, SetBorderSize = accessors("fBorderSize", int, 4)
    GetShadowColor, SetShadowColor = accessors("fShadowColor", converter_for("Color", 1))
    GetCornerRadius, SetCornerRadius = accessors("fCornerRadius", float, 0.2)
    GetOption, SetOption = accessors("fOption", text, "br")

    def SetName(self, name: str = "") -> None:
        self._name = require_text(name, "a name")

    def SetNDC(self, isNDC: bool = True) -> None:
        if isNDC != self._is_ndc:
            self.SetOption(
                f"{self.GetOption()}NDC" if isNDC else self.GetOption().upper().replace("NDC", "")
            )

    @property
    def _is_ndc(self) -> bool:
        return "ndc" in self.GetOption().lower()

    def _stored(self) -> Members:
        shares = {
            f"f{corner}NDC": self._member(f"f{corner}") for corner in ("X1", "Y1", "X2", "Y2")
        }
        return super()._stored() | (shares | {"fInit": 1} if self._is_ndc else {})


class TPaveLabel(TPave, TAttText):
    """One line, whose size is a share of the box's height."""

    _defaults: ClassVar[Members] = {"fTextAlign": 22, "fTextSize": 0.99}

    def __init__(
        self,
        x1: float = 0,
        y1: float = 0,
        x2: float = 0,
        y2: float = 0,
        label: str = "",
        option: str = "br",
    ) -> None:
        super().__init__(x1, y1, x2, y2, 3, option)
        self.SetLabel(label)

    GetLabel, SetLabel = accessors("fLabel", text)


class TPaveText(TPave, TAttText):
    """Lines that are spread over the box. Without a size of text, they take the one that fits."""

    _defaults: ClassVar[Members] = {"fTextAlign": 22, "fTextSize": 0.0, "fMargin": 0.05}
    _style_settings = TPave._style_settings | {"fTextColor": "TextColor", "fTextFont": "TextFont"}

    def __init__(
        self, x1: float = 0, y1: float = 0, x2: float = 0, y2: float = 0, option: str = "br"
    ) -> None:
        super().__init__(x1, y1, x2, y2, 4, option)
        self._lines = TList()

    GetMargin, SetMargin = accessors("fMargin", float, 0.05)

    def AddText(self, *place_and_text: Any) -> TLatex:
        """Takes a text, or before it its place in shares of the box."""
        *place, text = place_and_text
        x, y = place or (0, 0)
        line = TLatex(x, y, text)
        line._members |= INHERITED
        self._lines.Add(line)
        return line

    InsertText = AddText

    def GetListOfLines(self) -> TList:
        return self._lines

    def GetSize(self) -> int:
        return len(self._lines)

    def GetLine(self, number: int) -> Any:
        return self._lines.At(number)

    def GetLineWith(self, text: str) -> Any:
        return next((line for line in self._lines if text in line.GetTitle()), None)

    def SetAllWith(self, text: str, option: str, value: float) -> None:
        """Sets the "align", "color", "font", "size" or "angle" of the lines that have a text."""
        for line in self._lines:
            if text in line.GetTitle():
                is_real = option.lower() in ("size", "angle")
                getattr(line, f"SetText{option.capitalize()}")(value if is_real else int(value))

    def Clear(self, option: str = "") -> None:
        self._lines.Clear()

    DeleteText = Clear

    def _stored(self) -> Members:
        longest = max((len(line.GetTitle()) for line in self._lines), default=0)
        return super()._stored() | {"fLines": self._lines._stored(), "fLongest": longest}


class TPaveStats(TPaveText):
    """The box of statistics. Its lines are written anew whenever its pad is laid out."""

    _defaults: ClassVar[Members] = {
        "fTextAlign": 12,
        "fTextFont": 42,
        "fFillColor": 0,
        "fBorderSize": 1,
    }
    _style_settings = {  # noqa: RUF012
        "fFillColor": "StatColor",
        "fFillStyle": "StatStyle",
        "fTextColor": "StatTextColor",
        "fTextFont": "StatFont",
        "fTextSize": "StatFontSize",
    }
    _is_made_by_layout = True

    def __init__(self, *corners_and_option: Any) -> None:
        super().__init__(*corners_and_option)
        self.SetName("stats")
        self.SetBorderSize(gStyle["StatBorderSize"])
        for name in ("OptStat", "OptFit", "StatFormat", "FitFormat"):
            self._members[f"f{name}"] = gStyle[name]

    GetOptStat, SetOptStat = accessors("fOptStat", statistics_mode, 1)
    GetOptFit, SetOptFit = accessors("fOptFit", int, 1)
    GetStatFormat, SetStatFormat = accessors("fStatFormat", converter_for("Format", ""), "6.4g")
    GetFitFormat, SetFitFormat = accessors("fFitFormat", converter_for("Format", ""), "5.4g")


class TPaletteAxis(TPave):
    """The bar of colours beside a histogram of two axes. Its axis is the histogram's z."""

    _is_made_by_layout = True

    def __init__(self, x1: float, y1: float, x2: float, y2: float, h: Any) -> None:
        super().__init__(x1, y1, x2, y2, 0, "NDC")
        self.SetName("palette")
        self._histogram = h

    def __getstate__(self) -> dict[str, Any]:
        """A copy gets its histogram when it is laid out."""
        return vars(self) | {"_histogram": None}

    def GetAxis(self) -> Any:
        return self._histogram.GetZaxis()

    def __getattr__(self, name: str) -> Any:
        if name.startswith(("SetLabel", "SetTitle", "SetNdivisions", "SetTick")):
            return getattr(self.GetAxis(), name)
        raise self._lack_of(name)
