"""The style attributes of lines, areas, markers, texts and axes, stored under ROOT's names."""

from __future__ import annotations

import operator
import re
from array import array
from collections.abc import Callable
from typing import Any, ClassVar

from skirret._classes.base import Members, TObject
from skirret._classes.colours import colour_index, with_opacity
from skirret._common.errors import Error, require_text


def _short(value: Any) -> int:
    number = int(value) if isinstance(value, float) else operator.index(value)
    if not -(2**15) <= number < 2**15:
        raise Error(f"a style or a colour is a number of 16 bits, unlike {number}")
    return number


def _colour(value: Any) -> int:
    return _short(colour_index(value))


def _single(value: Any) -> float:
    """Rounds to single precision, in which ROOT stores sizes and offsets."""
    return float(array("f", [value])[0])


def text(value: Any) -> str:
    """Returns `value` if it is a string, and raises otherwise. A converter for `accessors`."""
    return require_text(value, "a setting")


def _format(value: Any) -> str:
    if not re.fullmatch(r"[-+ #0]*[0-9]{0,2}(\.[0-9]{0,2})?[eEfFgG][^%]*", text(value)):
        raise Error(f'a format of numbers is like "6.4g" or ".2f", unlike "{value}"')
    return str(value)


def converter_for(setting: str, default: Any) -> Callable[[Any], Any]:
    """Returns the converter that validates a setting, chosen by its name and its default value."""
    if "Color" in setting:
        return _colour
    if "Format" in setting:
        return _format
    return {bool: bool, int: int, float: float}[type(default)]


def _set_with_opacity(member: str) -> Callable[[TObject, Any, float], None]:
    """Makes a `Set...ColorAlpha` method for the colour that is stored as `member`."""

    def set(self: TObject, color: Any, alpha: float) -> None:
        """Sets the colour together with its opacity, from 0 (clear) to 1 (opaque)."""
        self._members[member] = _short(with_opacity(color, alpha))

    return set


def accessors(
    member: str, convert: Callable[[Any], Any], *default: Any, about: str = ""
) -> tuple[Callable[..., Any], Callable[..., None]]:
    """Makes the getter and the setter of a member. `convert` validates what the setter is given.

    With a `default`, the setter needs no argument. `about` completes the docstrings "Returns ..."
    and "Sets ...".
    """

    def get(self: TObject) -> Any:
        return self._member(member)

    def set(self: TObject, value: Any) -> None:
        self._members[member] = convert(value)

    about = about or f"the setting that ROOT stores as `{member}`"
    get.__doc__ = f"Returns {about}."
    set.__doc__ = f"Sets {about}."
    set.__defaults__ = default or None
    return get, set


def switch(bit: int, whether: str) -> tuple[Callable[..., bool], Callable[..., None]]:
    """Makes the getter and the setter of a status bit. `whether` completes their docstrings."""

    def get(self: TObject) -> bool:
        return self.TestBit(bit)

    def set(self: TObject, on: bool = True) -> None:
        self.SetBit(bit, on)

    get.__doc__ = f"Returns whether {whether}."
    set.__doc__ = f"Sets whether {whether}."
    return get, set


class TAttLine(TObject):
    """The style of an object's lines. A colour is a number, or text like `"kRed+2"`, `"#ff8800"`.

    >>> graph = ROOT.TGraph()
    >>> graph.SetLineColor("kRed+2")
    >>> graph.GetLineColor() == ROOT.kRed + 2
    True
    """

    _defaults: ClassVar[Members] = {"fLineColor": 1, "fLineStyle": 1, "fLineWidth": 1}

    GetLineColor, SetLineColor = accessors("fLineColor", _colour, about="the colour of lines")
    GetLineStyle, SetLineStyle = accessors(
        "fLineStyle", _short, about="the dash pattern of lines: 1 is solid, 2 dashed and 3 dotted"
    )
    GetLineWidth, SetLineWidth = accessors(
        "fLineWidth", _short, about="the width of lines in pixels"
    )
    SetLineColorAlpha = _set_with_opacity("fLineColor")


class TAttFill(TObject):
    """The style of an object's filled areas.

    >>> h = ROOT.TH1D("mass", "", 10, 0, 100)
    >>> h.SetFillColor(ROOT.kAzure)
    >>> h.GetFillColor(), h.GetFillStyle()
    (860, 1001)
    """

    _defaults: ClassVar[Members] = {"fFillColor": 0, "fFillStyle": 1001}

    GetFillColor, SetFillColor = accessors("fFillColor", _colour, about="the colour of areas")
    GetFillStyle, SetFillStyle = accessors(
        "fFillStyle", _short, about="the pattern of areas: 0 is hollow and 1001 solid"
    )
    SetFillColorAlpha = _set_with_opacity("fFillColor")


class TAttMarker(TObject):
    """The style of the markers at an object's points.

    >>> graph = ROOT.TGraph()
    >>> graph.SetMarkerStyle(20)
    >>> graph.GetMarkerStyle(), graph.GetMarkerSize()
    (20, 1.0)
    """

    _defaults: ClassVar[Members] = {"fMarkerColor": 1, "fMarkerStyle": 1, "fMarkerSize": 1.0}

    GetMarkerColor, SetMarkerColor = accessors(
        "fMarkerColor", _colour, 1, about="the colour of markers"
    )
    GetMarkerStyle, SetMarkerStyle = accessors(
        "fMarkerStyle", _short, 1, about="the shape of markers: 1 is a dot and 20 a full circle"
    )
    GetMarkerSize, SetMarkerSize = accessors(
        "fMarkerSize", _single, 1.0, about="the size of markers, relative to the usual one"
    )
    SetMarkerColorAlpha = _set_with_opacity("fMarkerColor")


class TAttText(TObject):
    """The style of an object's text.

    >>> label = ROOT.TLatex(0.5, 0.5, "Preliminary")
    >>> label.SetTextAlign(22)  # Centred both ways
    >>> label.GetTextAlign()
    22
    """

    _defaults: ClassVar[Members] = {
        **{"fTextAlign": 11, "fTextAngle": 0.0, "fTextColor": 1, "fTextFont": 62},
        "fTextSize": _single(0.05),
    }

    GetTextAlign, SetTextAlign = accessors(
        "fTextAlign",
        _short,
        11,
        about="the anchor of text: 10 times the horizontal plus the vertical, each 1 to 3",
    )
    GetTextAngle, SetTextAngle = accessors(
        "fTextAngle", _single, 0, about="the angle of text in degrees"
    )
    GetTextColor, SetTextColor = accessors("fTextColor", _colour, 1, about="the colour of text")
    GetTextFont, SetTextFont = accessors(
        "fTextFont", _short, 62, about="the font of text: 10 times the typeface plus the precision"
    )
    GetTextSize, SetTextSize = accessors(
        "fTextSize",
        _single,
        1,
        about="the size of text: a fraction of the pad, or pixels at precision 3",
    )
    SetTextColorAlpha = _set_with_opacity("fTextColor")


class TAttAxis(TObject):
    """The style of an axis: its ticks, labels and title.

    >>> axis = ROOT.TAxis(10, 0, 100)
    >>> axis.SetNdivisions(5, 2, 0)
    >>> axis.GetNdivisions()
    205
    """

    _defaults: ClassVar[Members] = {
        "fNdivisions": 510,
        **dict.fromkeys(("fAxisColor", "fLabelColor", "fTitleColor"), 1),
        **dict.fromkeys(("fLabelFont", "fTitleFont"), 42),
        **dict.fromkeys(("fLabelSize", "fTitleSize"), _single(0.035)),
        "fLabelOffset": _single(0.005),
        "fTickLength": _single(0.03),
        "fTitleOffset": 1.0,
    }

    GetAxisColor, SetAxisColor = accessors(
        "fAxisColor", _colour, 1, about="the colour of the axis line and its ticks"
    )
    GetLabelColor, SetLabelColor = accessors(
        "fLabelColor", _colour, 1, about="the colour of the labels"
    )
    GetLabelFont, SetLabelFont = accessors("fLabelFont", _short, 62, about="the font of the labels")
    GetLabelOffset, SetLabelOffset = accessors(
        "fLabelOffset",
        _single,
        0.005,
        about="the gap between axis and labels, as a fraction of the pad",
    )
    GetLabelSize, SetLabelSize = accessors(
        "fLabelSize", _single, 0.04, about="the text size of the labels"
    )
    GetTickLength, SetTickLength = accessors(
        "fTickLength", _single, 0.03, about="the length of the ticks, as a fraction of the pad"
    )
    GetTitleColor, SetTitleColor = accessors(
        "fTitleColor", _colour, 1, about="the colour of the axis title"
    )
    GetTitleFont, SetTitleFont = accessors(
        "fTitleFont", _short, 62, about="the font of the axis title"
    )
    GetTitleOffset, SetTitleOffset = accessors(
        "fTitleOffset",
        _single,
        1.0,
        about="the distance of the axis title, relative to the usual one",
    )
    GetTitleSize, SetTitleSize = accessors(
        "fTitleSize", _single, 0.04, about="the text size of the axis title"
    )
    SetTickSize = SetTickLength

    def GetNdivisions(self) -> int:
        """Returns the divisions as `n1 + 100 * n2 + 10000 * n3`, negative if not optimised."""
        return int(self._member("fNdivisions"))

    def SetNdivisions(self, n: int = 510, *rest: Any) -> None:
        """Sets the number of divisions between the ticks, on up to three levels.

        It takes `(n, optimise=True)` or `(n1, n2, n3, optimise=True)`.
        """
        if len(rest) > 1:
            n = n + 100 * rest[0] + 10_000 * rest[1]
            rest = rest[2:]
        (optimises,) = rest or (True,)
        count = abs(operator.index(n)) % 1_000_000 + 1_000_000 * self.GetMaxDigits()
        self._members["fNdivisions"] = count if optimises and n >= 0 else -count

    def GetMaxDigits(self) -> int:
        """Returns the limit that `SetMaxDigits` has set, or 0 if there is none."""
        return abs(self.GetNdivisions()) // 1_000_000

    def SetMaxDigits(self, maxDigits: int = 5) -> None:
        """Sets how many digits a label may have before a power of ten is factored out."""
        # ROOT keeps the limit in the millions of the number of divisions.
        divisions = self.GetNdivisions()
        count = abs(divisions) % 1_000_000 + 1_000_000 * min(max(maxDigits, 1), 100)
        self._members["fNdivisions"] = count if divisions >= 0 else -count
