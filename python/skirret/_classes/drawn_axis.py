"""How an axis is drawn, beyond `TAttAxis`. A histogram's axes and `TGaxis` share it."""

from __future__ import annotations

from typing import Any, ClassVar

from skirret._classes.attributes import TAttAxis, accessors, switch, text
from skirret._classes.base import Members, TNamed
from skirret._classes.colours import colour_index

_HAS_DECIMALS = 1 << 7


class DrawnAxis(TNamed, TAttAxis, name=""):
    """The drawing options that `TAxis` and `TGaxis` share."""

    kTickPlus = 1 << 9
    kTickMinus = 1 << 10
    kCenterTitle = 1 << 12
    kCenterLabels = 1 << 14
    kRotateTitle = 1 << 15
    kNoExponent = 1 << 17
    kLabelsHori = 1 << 18
    kLabelsVert = 1 << 19
    kLabelsDown = 1 << 20
    kLabelsUp = 1 << 21
    kMoreLogLabels = 1 << 23

    _defaults: ClassVar[Members] = {"fBits2": 0, "fTimeDisplay": 0, "fTimeFormat": ""}

    GetCenterTitle, CenterTitle = switch(kCenterTitle, "the title is centred on the axis")
    GetCenterLabels, CenterLabels = switch(kCenterLabels, "the labels lie between the ticks")
    GetRotateTitle, RotateTitle = switch(kRotateTitle, "the title is turned by 180 degrees")
    GetNoExponent, SetNoExponent = switch(kNoExponent, "the labels do without a power of ten")
    GetMoreLogLabels, SetMoreLogLabels = switch(
        kMoreLogLabels, "a logarithmic axis has labels between its decades"
    )
    GetTimeFormat, SetTimeFormat = accessors(
        "fTimeFormat", text, "", about="the `strftime` format of labels that show times"
    )

    def GetTimeDisplay(self) -> bool:
        """Returns whether the labels show times."""
        return bool(self._member("fTimeDisplay"))

    def SetTimeDisplay(self, value: int) -> None:
        """Sets whether the labels show times, in the format of `SetTimeFormat`."""
        self._members["fTimeDisplay"] = int(bool(value))

    def GetDecimals(self) -> bool:
        """Returns whether the labels keep their trailing zeros."""
        return bool(self._member("fBits2") & _HAS_DECIMALS)

    def SetDecimals(self, dot: bool = True) -> None:
        """Sets whether the labels keep their trailing zeros, so that all have as many decimals."""
        others = self._member("fBits2") & ~_HAS_DECIMALS
        self._members["fBits2"] = others | _HAS_DECIMALS if dot else others

    def GetTicks(self) -> str:
        """Returns the sides that `SetTicks` has chosen: `"+"`, `"-"`, `"+-"` or `""`."""
        return "+" * self.TestBit(self.kTickPlus) + "-" * self.TestBit(self.kTickMinus)

    def SetTicks(self, option: str = "+") -> None:
        """Puts the ticks on the positive side (`"+"`), the negative side (`"-"`), or both."""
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
        """Changes the style or the text of one label, counted from 1 or back from -1.

        An attribute of -1 stays as it is, and a size of 0 hides the label. `labNum=0` undoes all
        changes.
        """
        if labNum == 0:
            self._members["fModLabs"] = None
        else:
            self._change(labNum, 0, labAngle, labSize, labAlign, labColor, labFont, labText)

    def ChangeLabelByValue(self, labValue: float, *attributes: Any) -> None:
        """Changes the label at a value. The attributes are those of `ChangeLabel`."""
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
        items = [(item, "") for item in (*self._label_changes(), change)]
        self._members["fModLabs"] = {"class": "TList", "items": items}

    def _label_changes(self) -> list[Members]:
        items = (self._member("fModLabs") or {}).get("items", ())
        return [change for change, _ in items if change and "fLabNum" in change]
