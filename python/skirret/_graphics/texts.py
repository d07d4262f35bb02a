"""`TText` and `TLatex`."""

from __future__ import annotations

from typing import ClassVar, TypeVar

from skirret._classes import current_style
from skirret._classes.attributes import TAttLine, TAttText, accessors
from skirret._classes.base import Members, TNamed
from skirret._graphics.shapes import Shape

Self = TypeVar("Self", bound="TText")


class TText(Shape, TNamed, TAttText):
    """A text that is drawn as it is. It is the object's title."""

    _style_settings = current_style.TEXT

    def __init__(self, x: float = 0, y: float = 0, text: str = "") -> None:
        self.SetText(x, y, text)

    GetX, SetX = accessors("fX", float)
    GetY, SetY = accessors("fY", float)
    GetName = TNamed.GetName

    def SetText(self, x: float, y: float, text: str) -> None:
        self._place(fX=x, fY=y)
        self.SetTitle(text)

    def DrawText(self: Self, x: float, y: float, text: str) -> Self:
        """Draws a copy of it, with another text at another place."""
        twin = self._drawn_copy(fX=x, fY=y)
        twin.SetTitle(text)
        return twin

    def DrawTextNDC(self: Self, x: float, y: float, text: str) -> Self:
        twin = self.DrawText(x, y, text)
        twin.SetNDC()
        return twin


class TLatex(TText, TAttLine):
    """A text in ROOT's notation, such as `"m_{#mu#mu}"`."""

    _defaults: ClassVar[Members] = {"fLineWidth": 2, "fLimitFactorSize": 3}

    DrawLatex, DrawLatexNDC = TText.DrawText, TText.DrawTextNDC
