"""Lines, boxes and other shapes, placed in axis coordinates or, after `SetNDC`, in NDC."""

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
    """The base of drawable objects that hold no data and bring no axes."""

    def GetName(self) -> str:
        """Returns the shape's name, or else that of its class."""
        return self._name or self.ClassName()

    def SetNDC(self, isNDC: bool = True) -> None:
        """Sets whether the coordinates are fractions of the pad, and not values on the axes."""
        self.SetBit(_IS_NDC, isNDC)

    @property
    def _is_ndc(self) -> bool:
        return self.TestBit(_IS_NDC)

    def _place(self, **coordinates: float) -> None:
        self._members |= {member: float(value) for member, value in coordinates.items()}

    def _drawn_copy(self: Self, is_ndc: bool | None = None, **coordinates: float) -> Self:
        clone = copy.deepcopy(self)
        clone._place(**coordinates)
        clone.SetNDC(self._is_ndc if is_ndc is None else is_ndc)
        clone.Draw()
        return clone


class Span(Shape, name=""):
    """A shape between two points."""

    def __init__(self, x1: float = 0, y1: float = 0, x2: float = 0, y2: float = 0) -> None:
        self._place(fX1=x1, fY1=y1, fX2=x2, fY2=y2)

    GetX1, SetX1 = accessors("fX1", float, about="the x of the first point")
    GetY1, SetY1 = accessors("fY1", float, about="the y of the first point")
    GetX2, SetX2 = accessors("fX2", float, about="the x of the second point")
    GetY2, SetY2 = accessors("fY2", float, about="the y of the second point")

    @property
    def _ends(self) -> tuple[float, float, float, float]:
        return self.GetX1(), self.GetY1(), self.GetX2(), self.GetY2()


class TLine(Span, TAttLine):
    """A straight line from `(x1, y1)` to `(x2, y2)`.

    >>> canvas = ROOT.TCanvas("c")
    >>> frame = canvas.DrawFrame(60, 0, 120, 1)
    >>> line = ROOT.TLine(91.2, 0, 91.2, 1)
    >>> line.SetLineStyle(ROOT.kDashed)
    >>> line.Draw()
    >>> canvas.Close()
    """

    _style_settings = current_style.LINE

    def DrawLine(self, x1: float, y1: float, x2: float, y2: float) -> TLine:
        """Draws and returns a copy of the line between two points in axis coordinates."""
        return self._drawn_copy(False, fX1=x1, fY1=y1, fX2=x2, fY2=y2)

    def DrawLineNDC(self, x1: float, y1: float, x2: float, y2: float) -> TLine:
        """Draws and returns a copy of the line between two points in fractions of the pad."""
        return self._drawn_copy(True, fX1=x1, fY1=y1, fX2=x2, fY2=y2)


class TArrow(TLine, TAttFill):
    """A line with heads, which the option depicts: `">"`, `"|>"`, `"<|>"`, `"->-"`, `"|-|"`.

    >>> ROOT.TArrow(0.2, 0.5, 0.8, 0.5, 0.03, "<|>").GetOption()
    '<|>'
    """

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

    GetAngle, SetAngle = accessors("fAngle", float, 60, about="the heads' opening angle in degrees")
    GetArrowSize, SetArrowSize = accessors(
        "fArrowSize", float, 0.05, about="the heads' size, as a fraction of the pad"
    )
    GetOption, SetOption = accessors("fOption", text, ">", about="the shape of the heads")

    def Draw(self, option: str = "") -> None:
        """Adds the arrow to the current pad. An option that depicts heads replaces its own."""
        if set(option) & set("<>|"):
            self.SetOption(option)
        super().Draw()

    def DrawArrow(
        self, x1: float, y1: float, x2: float, y2: float, arrowsize: float = 0, option: str = ""
    ) -> TArrow:
        """Draws and returns a copy between two points, by default with the same heads."""
        clone = self._drawn_copy(fX1=x1, fY1=y1, fX2=x2, fY2=y2)
        clone.SetArrowSize(arrowsize or self.GetArrowSize())
        clone.SetOption(option or self.GetOption())
        return clone


class TBox(Span, TAttLine, TAttFill):
    """A rectangle between two corners. It has an outline if it is hollow or drawn with `"l"`.

    >>> signal_region = ROOT.TBox(80, 0, 100, 500)
    >>> signal_region.SetFillColorAlpha(ROOT.kYellow, 0.3)
    """

    _defaults: ClassVar[Members] = {"fFillColor": 19}
    _style_settings = current_style.LINE | current_style.FILL

    def DrawBox(self, x1: float, y1: float, x2: float, y2: float) -> TBox:
        """Draws and returns a copy of the box between two other corners."""
        return self._drawn_copy(fX1=x1, fY1=y1, fX2=x2, fY2=y2)


class TFrame(TBox):
    """The box around a pad's axes. Drawing it repeats its outline over what has been drawn.

    >>> canvas = ROOT.TCanvas("c")
    >>> _ = canvas.DrawFrame(0, 0, 10, 5)
    >>> canvas.GetFrame().GetX2()
    10.0
    >>> canvas.Close()
    """

    GetBorderMode, SetBorderMode = accessors(
        "fBorderMode", int, about="the bevel's mode, which is stored but not painted"
    )
    GetBorderSize, SetBorderSize = accessors(
        "fBorderSize", int, about="the bevel's width, which is stored but not painted"
    )

    @classmethod
    def _of(cls, pad: TObject) -> TFrame:
        frame = cls()
        members = (*TAttLine._defaults, *TAttFill._defaults, "fBorderMode", "fBorderSize")
        frame._members |= {
            name: pad._member(f"fFrame{name[1:]}") for name in members if name != "fBits"
        }
        return frame


class TEllipse(Shape, TAttLine, TAttFill):
    """An ellipse around `(x1, y1)`, or its sector from `phimin` to `phimax`, turned by `theta`.

    Angles are in degrees. Without `r2` it is a circle.

    >>> ROOT.TEllipse(0.5, 0.5, 0.4).GetR2()
    0.4
    """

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

    GetX1, SetX1 = accessors("fX1", float, about="the x of the centre")
    GetY1, SetY1 = accessors("fY1", float, about="the y of the centre")
    GetR1, SetR1 = accessors("fR1", float, about="the radius along x, before rotation")
    GetR2, SetR2 = accessors("fR2", float, about="the radius along y, before rotation")
    GetPhimin, SetPhimin = accessors("fPhimin", float, 0, about="the sector's start in degrees")
    GetPhimax, SetPhimax = accessors("fPhimax", float, 360, about="the sector's end in degrees")
    GetTheta, SetTheta = accessors("fTheta", float, 0, about="the rotation in degrees")


class TMarker(Shape, TAttMarker):
    """A single marker at `(x, y)`, in the marker style `marker`.

    >>> ROOT.TMarker(125, 1, ROOT.kFullStar).GetMarkerStyle()
    29
    """

    _style_settings = current_style.MARKER

    def __init__(self, x: float = 0, y: float = 0, marker: int = 1) -> None:
        self._place(fX=x, fY=y)
        self.SetMarkerStyle(marker)

    GetX, SetX = accessors("fX", float, about="the marker's x")
    GetY, SetY = accessors("fY", float, about="the marker's y")

    def DrawMarker(self, x: float, y: float) -> TMarker:
        """Draws and returns a copy of the marker at another point."""
        return self._drawn_copy(fX=x, fY=y)


class TPolyLine(Shape, TAttLine, TAttFill):
    """A line through `n` points. It is filled if it is drawn with `"f"`.

    >>> outline = ROOT.TPolyLine(3, [0, 1, 2], [0, 1, 0])
    >>> outline.SetNextPoint(0, 0)
    3
    """

    _defaults: ClassVar[Members] = {"fFillColor": 19}
    _style_settings = TBox._style_settings

    def __init__(self, n: int = 0, x: Sequence[float] = (), y: Sequence[float] = ()) -> None:
        columns = (doubles(values, n).tolist() for values in (x, y) if len(x))
        self._points: dict[int, tuple[float, ...]] = dict(enumerate(zip(*columns, strict=True)))

    def GetN(self) -> int:
        """Returns the number of points that have been set."""
        return len(self._points)

    def SetPoint(self, point: int, x: float, y: float) -> None:
        """Sets or adds the point with this index."""
        self._points[point] = (float(x), float(y))

    def SetNextPoint(self, x: float, y: float) -> int:
        """Appends a point after the last, and returns its index."""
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
    """A free-standing horizontal or vertical axis, labelled from `wmin` to `wmax`.

    The option has `G` for a logarithmic axis, `+` and `-` for the sides of the ticks, `L`, `R` or
    `=` for that of the labels, `U` for no labels, and `N` for divisions that are not rounded.

    >>> canvas = ROOT.TCanvas("c")
    >>> frame = canvas.DrawFrame(0, 0, 10, 500)
    >>> percent = ROOT.TGaxis(10, 0, 10, 500, 0, 100, 510, "+L")
    >>> percent.Draw()
    >>> canvas.Close()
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

    GetWmin, SetWmin = accessors("fWmin", float, about="the value at the axis's start")
    GetWmax, SetWmax = accessors("fWmax", float, about="the value at the axis's end")
    GetOption, SetOption = accessors("fChopt", text, "", about="the letters of the option")
    GetTextColor = DrawnAxis.GetTitleColor
    SetTextColor = DrawnAxis.SetTitleColor
    GetTextFont = DrawnAxis.GetTitleFont
    SetTextFont = DrawnAxis.SetTitleFont

    # The offset in NDC of the power-of-ten label, for `"x"` and `"y"`.
    _exponent_offsets: ClassVar[dict[str, tuple[float, float]]] = {}

    @staticmethod
    def SetMaxDigits(maxd: int = 5) -> None:
        """Sets how many digits any axis's labels may have before a power of ten is taken out."""
        from skirret._graphics.style import gStyle

        gStyle.SetAxisMaxDigits(max(maxd, 1))

    @staticmethod
    def SetExponentOffset(xoff: float = 0, yoff: float = 0, axis: str = "xy") -> None:
        """Moves the power of ten on all x or y axes, by fractions of the pad."""
        TGaxis._exponent_offsets |= dict.fromkeys(axis.lower(), (float(xoff), float(yoff)))

    def _stored(self) -> Members:
        renamed = {"fNdiv": "fNdivisions", "fTickSize": "fTickLength"}
        renamed |= {"fTextColor": "fTitleColor", "fTextFont": "fTitleFont"}
        members: dict[str, Any] = super()._stored()
        return members | {stored_name: members[member] for stored_name, member in renamed.items()}
