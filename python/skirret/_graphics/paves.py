"""`TPave` and its subclasses: boxes with a border and a shadow, which may hold text."""

from __future__ import annotations

from typing import Any, ClassVar

from skirret._classes.attributes import TAttText, accessors, converter_for, text
from skirret._classes.base import Members
from skirret._classes.lists import TList
from skirret._common.errors import require_text
from skirret._graphics.shapes import TBox
from skirret._graphics.style import gStyle, statistics_mode
from skirret._graphics.texts import TLatex

# The initial attributes of a line of text. Zero means that it inherits its box's.
INHERITED = {"fTextAlign": 0, "fTextColor": 0, "fTextFont": 0, "fTextSize": 0.0}


def _ndc_accessors(member: str, edge: str) -> tuple[Any, Any]:
    """Makes the accessors of an edge in NDC. Setting one makes all four edges count as NDC."""
    get, set = accessors(member, float, about=f"the {edge} edge, as a fraction of the pad")

    def set_ndc(self: TPave, share: float) -> None:
        set(self, share)
        self.SetNDC()

    set_ndc.__doc__ = f"Sets the {edge} edge as a fraction of the pad, and switches to NDC."
    return get, set_ndc


class TPave(TBox):
    """A box with a border and a shadow.

    With `"NDC"` in the option its corners are fractions of the pad, and with `"NB"` it has no
    border. `"t"` and `"l"` move the shadow to the top and the left.

    >>> pave = ROOT.TPave(0.1, 0.7, 0.4, 0.9, 1, "NDC")
    >>> pave.GetX2NDC(), pave.GetBorderSize()
    (0.4, 1)
    """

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

    GetX1NDC, SetX1NDC = _ndc_accessors("fX1", "left")
    GetY1NDC, SetY1NDC = _ndc_accessors("fY1", "bottom")
    GetX2NDC, SetX2NDC = _ndc_accessors("fX2", "right")
    GetY2NDC, SetY2NDC = _ndc_accessors("fY2", "top")
    GetBorderSize, SetBorderSize = accessors(
        "fBorderSize", int, 4, about="the border: 0 for none, 1 for a line, more for a shadow"
    )
    GetShadowColor, SetShadowColor = accessors(
        "fShadowColor", converter_for("Color", 1), about="the colour of the shadow"
    )
    GetCornerRadius, SetCornerRadius = accessors(
        "fCornerRadius", float, 0.2, about="the corners' radius, which is stored but not painted"
    )
    GetOption, SetOption = accessors("fOption", text, "br", about="the option, such as `brNDC`")

    def SetName(self, name: str = "") -> None:
        """Sets the name by which a pad's `FindObject` finds the box."""
        self._name = require_text(name, "a name")

    def SetNDC(self, isNDC: bool = True) -> None:
        """Sets whether the corners count as fractions of the pad. They are not converted."""
        if isNDC != self._is_ndc:
            self.SetOption(
                f"{self.GetOption()}NDC" if isNDC else self.GetOption().upper().replace("NDC", "")
            )

    @property
    def _is_ndc(self) -> bool:
        return "ndc" in self.GetOption().lower()

    def _stored(self) -> Members:
        ndc_corners = {
            f"f{corner}NDC": self._member(f"f{corner}") for corner in ("X1", "Y1", "X2", "Y2")
        }
        return super()._stored() | (ndc_corners | {"fInit": 1} if self._is_ndc else {})


class TPaveLabel(TPave, TAttText):
    """A box with one line of text, whose size is a fraction of the box's height.

    >>> ROOT.TPaveLabel(0.1, 0.9, 0.4, 0.98, "Preliminary", "NDC").GetLabel()
    'Preliminary'
    """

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

    GetLabel, SetLabel = accessors("fLabel", text, about="the text in the box")


class TPaveText(TPave, TAttText):
    """A box with evenly spaced lines of text. Without a text size, they are sized to fit.

    >>> box = ROOT.TPaveText(0.15, 0.7, 0.45, 0.88, "NDC")
    >>> box.AddText("#sqrt{s} = 13 TeV").SetTextColor(ROOT.kRed)
    >>> box.GetSize()
    1
    """

    _defaults: ClassVar[Members] = {"fTextAlign": 22, "fTextSize": 0.0, "fMargin": 0.05}
    _style_settings = TPave._style_settings | {"fTextColor": "TextColor", "fTextFont": "TextFont"}

    def __init__(
        self, x1: float = 0, y1: float = 0, x2: float = 0, y2: float = 0, option: str = "br"
    ) -> None:
        super().__init__(x1, y1, x2, y2, 4, option)
        self._lines = TList()

    GetMargin, SetMargin = accessors(
        "fMargin", float, 0.05, about="the text's indent, as a fraction of the box's width"
    )

    def AddText(self, *place_and_text: Any) -> TLatex:
        """Appends a line and returns it. `x, y` in fractions of the box may precede the text."""
        *place, text = place_and_text
        x, y = place or (0, 0)
        line = TLatex(x, y, text)
        line._members |= INHERITED
        self._lines.Add(line)
        return line

    InsertText = AddText

    def GetListOfLines(self) -> TList:
        """Returns the live list of lines, each a `TLatex`."""
        return self._lines

    def GetSize(self) -> int:
        """Returns the number of lines."""
        return len(self._lines)

    def GetLine(self, number: int) -> Any:
        """Returns the line at this index, counting from 0."""
        return self._lines.At(number)

    def GetLineWith(self, text: str) -> Any:
        """Returns the first line that contains `text`, or None."""
        return next((line for line in self._lines if text in line.GetTitle()), None)

    def SetAllWith(self, text: str, option: str, value: float) -> None:
        """Sets the "align", "color", "font", "size" or "angle" of each line containing `text`."""
        for line in self._lines:
            if text in line.GetTitle():
                is_real = option.lower() in ("size", "angle")
                getattr(line, f"SetText{option.capitalize()}")(value if is_real else int(value))

    def Clear(self, option: str = "") -> None:
        """Removes all lines."""
        self._lines.Clear()

    DeleteText = Clear

    def _stored(self) -> Members:
        longest = max((len(line.GetTitle()) for line in self._lines), default=0)
        return super()._stored() | {"fLines": self._lines._stored(), "fLongest": longest}


class TPaveStats(TPaveText):
    """The statistics box of a histogram or a fit. It is rewritten whenever its pad is laid out.

    >>> canvas = ROOT.TCanvas("c")
    >>> histogram = ROOT.TH1D("pt", "", 10, 0, 100)
    >>> histogram.Draw()
    >>> canvas.Update()
    >>> histogram.FindObject("stats").GetLineWith("Entries").GetTitle()
    'Entries = 0'
    >>> canvas.Close()
    """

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

    GetOptStat, SetOptStat = accessors(
        "fOptStat", statistics_mode, 1, about="the statistics to show, as for `TStyle.SetOptStat`"
    )
    GetOptFit, SetOptFit = accessors(
        "fOptFit", int, 1, about="the fit results to show, as for `TStyle.SetOptFit`"
    )
    GetStatFormat, SetStatFormat = accessors(
        "fStatFormat",
        converter_for("Format", ""),
        "6.4g",
        about="the `printf` format of the statistics",
    )
    GetFitFormat, SetFitFormat = accessors(
        "fFitFormat",
        converter_for("Format", ""),
        "5.4g",
        about="the `printf` format of the fit results",
    )


class TPaletteAxis(TPave):
    """The colour bar beside a 2D histogram. Its axis is the histogram's z axis.

    >>> canvas = ROOT.TCanvas("c")
    >>> histogram = ROOT.TH2D("map", "", 10, 0, 1, 10, 0, 1)
    >>> histogram.Draw("COLZ")
    >>> canvas.Update()
    >>> histogram.FindObject("palette").SetX2NDC(0.93)
    >>> canvas.Close()
    """

    _is_made_by_layout = True

    def __init__(self, x1: float, y1: float, x2: float, y2: float, h: Any) -> None:
        super().__init__(x1, y1, x2, y2, 0, "NDC")
        self.SetName("palette")
        self._histogram = h

    def __getstate__(self) -> dict[str, Any]:
        """Omits the histogram, which a copy gets back when it is laid out."""
        return vars(self) | {"_histogram": None}

    def GetAxis(self) -> Any:
        """Returns the histogram's z axis, where ROOT returns a `TGaxis`."""
        return self._histogram.GetZaxis()

    def __getattr__(self, name: str) -> Any:
        if name.startswith(("SetLabel", "SetTitle", "SetNdivisions", "SetTick")):
            return getattr(self.GetAxis(), name)
        raise self._lack_of(name)
