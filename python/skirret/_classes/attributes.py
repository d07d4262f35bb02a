"""The styles of lines, areas, markers and axes. They are kept in files, under ROOT's names."""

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
    """Rounded as ROOT keeps it."""
    return float(array("f", [value])[0])


def text(value: Any) -> str:
    return require_text(value, "a setting")


def _format(value: Any) -> str:
    if not re.fullmatch(r"[-+ #0]*[0-9]{0,2}(\.[0-9]{0,2})?[eEfFgG][^%]*", text(value)):
        raise Error(f'a format of numbers is like "6.4g" or ".2f", unlike "{value}"')
    return str(value)


def converter_for(setting: str, usual: Any) -> Callable[[Any], Any]:
    """What checks the values of a setting, by its name and by the value that it starts with."""
    if "Color" in setting:
        return _colour
    if "Format" in setting:
        return _format
    return {bool: bool, int: int, float: float}[type(usual)]


def _set_with_opacity(member: str) -> Callable[[TObject, Any, float], None]:
    def set(self: TObject, color: Any, alpha: float) -> None:
        self._members[member] = _short(with_opacity(color, alpha))

    return set


def accessors(
    member: str, convert: Callable[[Any], Any], *default: Any
) -> tuple[Callable[..., Any], Callable[..., None]]:
    """The getter and the setter of a member. With a `default`, the setter needs no argument."""

    def get(self: TObject) -> Any:
        return self._member(member)

    def set(self: TObject, value: Any) -> None:
        self._members[member] = convert(value)

    set.__defaults__ = default or None
    return get, set


def switch(bit: int) -> tuple[Callable[..., bool], Callable[..., None]]:
    """The getter and the setter of one of an object's bits."""

    def get(self: TObject) -> bool:
        return self.TestBit(bit)

    def set(self: TObject, on: bool = True) -> None:
        self.SetBit(bit, on)

    return get, set


class TAttLine(TObject):
    _defaults: ClassVar[Members] = {"fLineColor": 1, "fLineStyle": 1, "fLineWidth": 1}

    GetLineColor, SetLineColor = accessors("fLineColor", _colour)
    GetLineStyle, SetLineStyle = accessors("fLineStyle", _short)
    GetLineWidth, SetLineWidth = accessors("fLineWidth", _short)
    SetLineColorAlpha = _set_with_opacity("fLineColor")


class TAttFill(TObject):
    _defaults: ClassVar[Members] = {"fFillColor": 0, "fFillStyle": 1001}

    GetFillColor, SetFillColor = accessors("fFillColor", _colour)
    GetFillStyle, SetFillStyle = accessors("fFillStyle", _short)
    SetFillColorAlpha = _set_with_opacity("fFillColor")


class TAttMarker(TObject):
    _defaults: ClassVar[Members] = {"fMarkerColor": 1, "fMarkerStyle": 1, "fMarkerSize": 1.0}

    GetMarkerColor, SetMarkerColor = accessors("fMarkerColor", _colour, 1)
    GetMarkerStyle, SetMarkerStyle = accessors("fMarkerStyle", _short, 1)
    GetMarkerSize, SetMarkerSize = accessors("fMarkerSize", _single, 1.0)
    SetMarkerColorAlpha = _set_with_opacity("fMarkerColor")


class TAttText(TObject):
    _defaults: ClassVar[Members] = {
        **{"fTextAlign": 11, "fTextAngle": 0.0, "fTextColor": 1, "fTextFont": 62},
        "fTextSize": _single(0.05),
    }

    GetTextAlign, SetTextAlign = accessors("fTextAlign", _short, 11)
    GetTextAngle, SetTextAngle = accessors("fTextAngle", _single, 0)
    GetTextColor, SetTextColor = accessors("fTextColor", _colour, 1)
    GetTextFont, SetTextFont = accessors("fTextFont", _short, 62)
    GetTextSize, SetTextSize = accessors("fTextSize", _single, 1)
    SetTextColorAlpha = _set_with_opacity("fTextColor")


class TAttAxis(TObject):
    _defaults: ClassVar[Members] = {
        "fNdivisions": 510,
        **dict.fromkeys(("fAxisColor", "fLabelColor", "fTitleColor"), 1),
        **dict.fromkeys(("fLabelFont", "fTitleFont"), 42),
        **dict.fromkeys(("fLabelSize", "fTitleSize"), _single(0.035)),
        "fLabelOffset": _single(0.005),
        "fTickLength": _single(0.03),
        "fTitleOffset": 1.0,
    }

    GetAxisColor, SetAxisColor = accessors("fAxisColor", _colour, 1)
    GetLabelColor, SetLabelColor = accessors("fLabelColor", _colour, 1)
    GetLabelFont, SetLabelFont = accessors("fLabelFont", _short, 62)
    GetLabelOffset, SetLabelOffset = accessors("fLabelOffset", _single, 0.005)
    GetLabelSize, SetLabelSize = accessors("fLabelSize", _single, 0.04)
    GetTickLength, SetTickLength = accessors("fTickLength", _single, 0.03)
    GetTitleColor, SetTitleColor = accessors("fTitleColor", _colour, 1)
    GetTitleFont, SetTitleFont = accessors("fTitleFont", _short, 62)
    GetTitleOffset, SetTitleOffset = accessors("fTitleOffset", _single, 1.0)
    GetTitleSize, SetTitleSize = accessors("fTitleSize", _single, 0.04)
    SetTickSize = SetTickLength

    def GetNdivisions(self) -> int:
        return int(self._member("fNdivisions"))

    def SetNdivisions(self, n: int = 510, *rest: Any) -> None:
        """`SetNdivisions(n, optimise=True)`, or with a number for each of the three levels."""
        if len(rest) > 1:
            n, rest = n + 100 * rest[0] + 10_000 * rest[1], rest[2:]
        (optimises,) = rest or (True,)
        count = abs(operator.index(n)) % 1_000_000 + 1_000_000 * self.GetMaxDigits()
        self._members["fNdivisions"] = count if optimises and n >= 0 else -count

    def GetMaxDigits(self) -> int:
        return abs(self.GetNdivisions()) // 1_000_000

    def SetMaxDigits(self, maxDigits: int = 5) -> None:
        """ROOT keeps it in the millions of the number of divisions."""
        divisions = self.GetNdivisions()
        count = abs(divisions) % 1_000_000 + 1_000_000 * min(max(maxDigits, 1), 100)
        self._members["fNdivisions"] = count if divisions >= 0 else -count
