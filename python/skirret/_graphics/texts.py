"""`TText` and `TLatex`."""

from __future__ import annotations

from typing import ClassVar, TypeVar

from skirret._classes import current_style
from skirret._classes.attributes import TAttLine, TAttText, accessors
from skirret._classes.base import Members, TNamed
from skirret._graphics.shapes import Shape

Self = TypeVar("Self", bound="TText")


class TText(Shape, TNamed, TAttText):
    """A text at `(x, y)` that is drawn literally. The text is the object's title.

    >>> ROOT.TText(0.1, 0.92, "run #1").GetTitle()
    'run #1'
    """

    _style_settings = current_style.TEXT

    def __init__(self, x: float = 0, y: float = 0, text: str = "") -> None:
        self.SetText(x, y, text)

    GetX, SetX = accessors("fX", float, about="the x of the text's anchor")
    GetY, SetY = accessors("fY", float, about="the y of the text's anchor")
    GetName = TNamed.GetName

    def SetText(self, x: float, y: float, text: str) -> None:
        """Sets the position and the text."""
        self._place(fX=x, fY=y)
        self.SetTitle(text)

    def DrawText(self: Self, x: float, y: float, text: str) -> Self:
        """Draws and returns a copy with the same attributes, but another position and text."""
        clone = self._drawn_copy(fX=x, fY=y)
        clone.SetTitle(text)
        return clone

    def DrawTextNDC(self: Self, x: float, y: float, text: str) -> Self:
        """Draws and returns a copy as `DrawText` does, at fractions of the pad."""
        clone = self.DrawText(x, y, text)
        clone.SetNDC()
        return clone


class TLatex(TText, TAttLine):
    """A text in ROOT's notation for formulas, such as `"m_{#mu#mu}"`.

    >>> canvas = ROOT.TCanvas("c")
    >>> label = ROOT.TLatex().DrawLatexNDC(0.15, 0.85, "#sqrt{s} = 13 TeV")
    >>> label.GetX()
    0.15
    >>> canvas.Close()
    """

    _defaults: ClassVar[Members] = {"fLineWidth": 2, "fLimitFactorSize": 3}

    def GetXsize(self) -> float:
        """Returns the typeset width, in the coordinates of the current pad."""
        return self._extent()[0]

    def GetYsize(self) -> float:
        """Returns the typeset height, in the coordinates of the current pad."""
        return self._extent()[1]

    def _extent(self) -> tuple[float, float]:
        from skirret._graphics.pad import current_or_new
        from skirret._painting.shapes import extent_of

        return extent_of(self, current_or_new())

    DrawLatex = TText.DrawText
    DrawLatexNDC = TText.DrawTextNDC
