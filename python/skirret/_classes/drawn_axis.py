"""How an axis is drawn, beyond `TAttAxis`. A histogram's axes and `TGaxis` share it."""

from __future__ import annotations

from typing import Any, ClassVar

from skirret._classes.attributes import TAttAxis, accessors, switch, text
from skirret._classes.base import Members, TNamed
from skirret._classes.colours import colour_index

_HAS_DECIMALS = 1 << 7


class DrawnAxis(TNamed, TAttAxis, name=""):
    kTickPlus, kTickMinus, kCenterTitle = 1 << 9, 1 << 10, 1 << 12
    kCenterLabels, kRotateTitle, kNoExponent = 1 << 14, 1 << 15, 1 << 17
    kLabelsHori, kLabelsVert, kLabelsDown, kLabelsUp = 1 << 18, 1 << 19, 1 << 20, 1 << 21
    kMoreLogLabels = 1 << 23

    _defaults: ClassVar[Members] = {"fBits2": 0, "fTimeDisplay": 0, "fTimeFormat": ""}

    GetCenterTitle, CenterTitle = switch(kCenterTitle)
    GetCenterLabels, CenterLabels = switch(kCenterLabels)
    GetRotateTitle, RotateTitle = switch(kRotateTitle)
    GetNoExponent, SetNoExponent = switch(kNoExponent)
    GetMoreLogLabels, SetMoreLogLabels = switch(kMoreLogLabels)
    GetTimeFormat, SetTimeFormat = accessors("fTimeFormat", text, "")

    def GetTimeDisplay(self) -> bool:
        return bool(self._member("fTimeDisplay"))

    def SetTimeDisplay(self, value: int) -> None:
        self._members["fTimeDisplay"] = int(bool(value))

    def GetDecimals(self) -> bool:
        return bool(self._member("fBits2") & _HAS_DECIMALS)

    def SetDecimals(self, dot: bool = True) -> None:
        others = self._member("fBits2") & ~_HAS_DECIMALS
        self._members["fBits2"] = others | _HAS_DECIMALS if dot else others

    def GetTicks(self) -> str:
        return "+" * self.TestBit(self.kTickPlus) + "-" * self.TestBit(self.kTickMinus)

    def SetTicks(self, option: str = "+") -> None:
        self.SetBit(self.kTickPlus, "+" in option)
        self.SetBit(self.kTickMinus, "-" in option)

    def ChangeLabel(
        self,
        labNum: int = 0,
        labAngle: float = -1,
        labSize: float = -1,
        labAlign: int = -1,
        labColor: Any = -1,
        labFont: int = -1,
        labText: str = "",
    ) -> None:
        """Changes one label, counted from 1 or back from -1. -1 keeps an attribute, and a size of 0
        hides the label. The number 0 takes back all changes.
        """
        if labNum == 0:
            self._members["fModLabs"] = None
        else:
            self._change(labNum, 0, labAngle, labSize, labAlign, labColor, labFont, labText)

    def ChangeLabelByValue(self, labValue: float, *attributes: Any) -> None:
        self._change(0, labValue, *attributes)

    def _change(
        self,
        number: int,
        value: float,
        angle: float = -1,
        size: float = -1,
        align: int = -1,
        colour: Any = -1,
        font: int = -1,
        label: str = "",
    ) -> None:
        change = {"class": "TAxisModLab", "fLabNum": int(number), "fLabValue": float(value)}
        change |= {"fTextAngle": float(angle), "fTextSize": float(size), "fTextAlign": int(align)}
        change |= {
            "fTextColor": colour_index(colour),
            "fTextFont": int(font),
            "fLabText": text(label),
        }
        items = [(each, "") for each in (*self._label_changes(), change)]
        self._members["fModLabs"] = {"class": "TList", "items": items}

    def _label_changes(self) -> list[Members]:
        items = (self._member("fModLabs") or {}).get("items", ())
        return [change for change, _ in items if change and "fLabNum" in change]
