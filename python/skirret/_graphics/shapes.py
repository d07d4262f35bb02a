"""Lines, boxes and the other shapes. They are placed in the axes' coordinates, or after `SetNDC` in
shares of the pad.
"""

from __future__ import annotations

import copy
from collections.abc import Sequence
from typing import Any, ClassVar, TypeVar

from skirret._classes import current_style
from skirret._classes.attributes import (
    TAttFill,
    TAttLine,
    TAttMarker,
    TAttText,
    accessors,
    text,
)
from skirret._classes.base import Members, TObject
from skirret._classes.drawn_axis import DrawnAxis
from skirret._common.errors import Error
from skirret._histogram.buffers import doubles

Self = TypeVar("Self", bound="Shape")

_IS_NDC = 1 << 14


class Shape(TObject, name=""):
    """What can be drawn, but has no axes of its own."""

    def GetName(self) -> str:
        return self._name or self.ClassName()

    def SetNDC(self, isNDC: bool = True) -> None:
        self.SetBit(_IS_NDC, isNDC)

    @property
    def _is_ndc(self) -> bool:
        return self.TestBit(_IS_NDC)

    def _place(self, **coordinates: float) -> None:
        self._members |= {member: float(value) for member, value in coordinates.items()}

    def _drawn_copy(self: Self, is_ndc: bool | None = None, **coordinates: float) -> Self:
        twin = copy.deepcopy(self)
        twin._place(**coordinates)
        twin.SetNDC(self._is_ndc if is_ndc is None else is_ndc)
        twin.Draw()
        return twin


class Span(Shape, name=""):
    """A shape between two points."""

    def __init__(self, x1: float = 0, y1: float = 0, x2: float = 0, y2: float = 0) -> None:
        self._place(fX1=x1, fY1=y1, fX2=x2, fY2=y2)

    GetX1, SetX1 = accessors("fX1", float)
    GetY1, SetY1 = accessors("fY1", float)
    GetX2, SetX2 = accessors("fX2", float)
    GetY2, SetY2 = accessors("fY2", float)

    @property
    def _ends(self) -> tuple[float, float, float, float]:
        return self.GetX1(), self.GetY1(), self.GetX2(), self.GetY2()


class TLine(Span, TAttLine):
    _style_settings = current_style.LINE

    def DrawLine(self, x1: float, y1: float, x2: float, y2: float) -> TLine:
        """Draws a copy of it between two other points."""
        return self._drawn_copy(False, fX1=x1, fY1=y1, fX2=x2, fY2=y2)

    def DrawLineNDC(self, x1: float, y1: float, x2: float, y2: float) -> TLine:
        return self._drawn_copy(True, fX1=x1, fY1=y1, fX2=x2, fY2=y2)


class TArrow(TLine, TAttFill):
    """The option shows its heads: `">"`, `"|>"`, `"<|>"`, `"->-"`, `"|-|"` and so on."""

    _defaults: ClassVar[Members] = {"fAngle": 60.0, "fFillColor": 1}

    def __init__(
        self,
        x1: float = 0,
        y1: float = 0,
        x2: float = 0,
        y2: float = 0,
        arrowsize: float = 0.05,
        option: str = ">",
    ) -> None:
        super().__init__(x1, y1, x2, y2)
        self.SetArrowSize(arrowsize)
        self.SetOption(option)

    GetAngle, SetAngle = accessors("fAngle", float, 60)
    GetArrowSize, SetArrowSize = accessors("fArrowSize", float, 0.05)
    GetOption, SetOption = accessors("fOption", text, ">")

    def Draw(self, option: str = "") -> None:
        if set(option) & set("<>|"):
            self.SetOption(option)
        super().Draw()

    def DrawArrow(
        self, x1: float, y1: float, x2: float, y2: float, arrowsize: float = 0, option: str = ""
    ) -> TArrow:
        twin = self._drawn_copy(fX1=x1, fY1=y1, fX2=x2, fY2=y2)
        twin.SetArrowSize(arrowsize or self.GetArrowSize())
        twin.SetOption(option or self.GetOption())
        return twin


class TBox(Span, TAttLine, TAttFill):
    """It has an outline if it is hollow, or is drawn with `"l"`."""

    _defaults: ClassVar[Members] = {"fFillColor": 19}
    _style_settings = current_style.LINE | current_style.FILL

    def DrawBox(self, x1: float, y1: float, x2: float, y2: float) -> TBox:
        return self._drawn_copy(fX1=x1, fY1=y1, fX2=x2, fY2=y2)


class TFrame(TBox):
    """The box around a pad's axes. Drawing it repeats its outline over what has been drawn."""

    GetBorderMode, SetBorderMode = accessors("fBorderMode", int)
    GetBorderSize, SetBorderSize = accessors("fBorderSize", int)

    @classmethod
    def _of(cls, pad: TObject) -> TFrame:
        frame = cls()
        members = (*TAttLine._defaults, *TAttFill._defaults, "fBorderMode", "fBorderSize")
        frame._members |= {
            name: pad._member(f"fFrame{name[1:]}") for name in members if name != "fBits"
        }
        return frame


class TEllipse(Shape, TAttLine, TAttFill):
    """Its angles are in degrees."""

    _style_settings = current_style.LINE

    def __init__(
        self,
        x1: float = 0,
        y1: float = 0,
        r1: float = 1,
        r2: float = 0,
        phimin: float = 0,
        phimax: float = 360,
        theta: float = 0,
    ) -> None:
        self._place(fX1=x1, fY1=y1, fR1=r1, fR2=r2 or r1)
        self._place(fPhimin=phimin, fPhimax=phimax, fTheta=theta)

    GetX1, SetX1 = accessors("fX1", float)
    GetY1, SetY1 = accessors("fY1", float)
    GetR1, SetR1 = accessors("fR1", float)
    GetR2, SetR2 = accessors("fR2", float)
    GetPhimin, SetPhimin = accessors("fPhimin", float, 0)
    GetPhimax, SetPhimax = accessors("fPhimax", float, 360)
    GetTheta, SetTheta = accessors("fTheta", float, 0)


class TMarker(Shape, TAttMarker):
    _style_settings = current_style.MARKER

    def __init__(self, x: float = 0, y: float = 0, marker: int = 1) -> None:
        self._place(fX=x, fY=y)
        self.SetMarkerStyle(marker)

    GetX, SetX = accessors("fX", float)
    GetY, SetY = accessors("fY", float)

    def DrawMarker(self, x: float, y: float) -> TMarker:
        return self._drawn_copy(fX=x, fY=y)


class TPolyLine(Shape, TAttLine, TAttFill):
    """It is filled if it is drawn with `"f"`."""

    _defaults: ClassVar[Members] = {"fFillColor": 19}
    _style_settings = TBox._style_settings

    def __init__(self, n: int = 0, x: Sequence[float] = (), y: Sequence[float] = ()) -> None:
        columns = (doubles(values, n).tolist() for values in (x, y) if len(x))
        self._points: dict[int, tuple[float, ...]] = dict(enumerate(zip(*columns, strict=True)))

    def GetN(self) -> int:
        return len(self._points)

    def SetPoint(self, point: int, x: float, y: float) -> None:
        self._points[point] = (float(x), float(y))

    def SetNextPoint(self, x: float, y: float) -> int:
        self.SetPoint(point := max(self._points, default=-1) + 1, x, y)
        return point

    def _columns(self) -> list[list[float]]:
        return [[self._points[idx][axis] for idx in sorted(self._points)] for axis in (0, 1)]

    def _stored(self) -> Members:
        xs, ys = (doubles(column).tobytes() for column in self._columns())
        return super()._stored() | {
            "fN": self.GetN(),
            "fLastPoint": self.GetN() - 1,
            "fX": xs,
            "fY": ys,
        }


class TGaxis(TLine, DrawnAxis, TAttText):
    """A horizontal or vertical axis of its own, which runs from `wmin` to `wmax`.

    Its option has `G` for a logarithmic one, `+` and `-` for the sides of the ticks, `L`, `R` or
    `=` for that of the labels, `U` for none, and `N` for divisions that are not rounded.
    """

    _defaults: ClassVar[Members] = {"fLabelFont": 62, "fTitleFont": 62}
    _defaults |= {"fLabelSize": 0.04, "fTitleSize": 0.04}

    def __init__(
        self,
        xmin: float = 0,
        ymin: float = 0,
        xmax: float = 0,
        ymax: float = 0,
        wmin: float = 0,
        wmax: float = 0,
        ndiv: int = 510,
        chopt: str = "",
    ) -> None:
        if isinstance(wmin, str):
            raise Error("a TGaxis runs between two numbers, and cannot follow a function")
        super().__init__(xmin, ymin, xmax, ymax)
        self._place(fWmin=wmin, fWmax=wmax)
        self.SetNdivisions(ndiv)
        self.SetOption(chopt)

    GetWmin, SetWmin = accessors("fWmin", float)
    GetWmax, SetWmax = accessors("fWmax", float)
    GetOption, SetOption = accessors("fChopt", text, "")
    GetTextColor, SetTextColor = DrawnAxis.GetTitleColor, DrawnAxis.SetTitleColor
    GetTextFont, SetTextFont = DrawnAxis.GetTitleFont, DrawnAxis.SetTitleFont

    # How far the power of ten of the x axes and of the y axes is moved, in shares of the pad.
    _exponent_offsets: ClassVar[dict[str, tuple[float, float]]] = {}

    @staticmethod
    def SetMaxDigits(maxd: int = 5) -> None:
        """For all axes: how many digits a label may have before a power of ten is taken out."""
        from skirret._graphics.style import gStyle

        gStyle.SetAxisMaxDigits(max(maxd, 1))

    @staticmethod
    def SetExponentOffset(xoff: float = 0, yoff: float = 0, axis: str = "xy") -> None:
        TGaxis._exponent_offsets |= dict.fromkeys(axis.lower(), (float(xoff), float(yoff)))

    def _stored(self) -> Members:
        renamed = {"fNdiv": "fNdivisions", "fTickSize": "fTickLength"}
        renamed |= {"fTextColor": "fTitleColor", "fTextFont": "fTitleFont"}
        members: dict[str, Any] = super()._stored()
        return members | {theirs: members[ours] for theirs, ours in renamed.items()}
