"""How a histogram is drawn, beyond its lines, areas and markers. All of it is kept in files."""

from __future__ import annotations

from array import array
from collections.abc import Callable, Sequence
from typing import Any

from skirret._classes import current_style
from skirret._classes.attributes import accessors, text
from skirret._common.errors import Error
from skirret._histogram.axis import TAxis
from skirret._histogram.base import Binned
from skirret._histogram.buffers import doubles, give

# What ROOT has for an extreme that is not set.
UNSET = -1111.0


def _of_axes(name: str) -> tuple[Callable[..., Any], Callable[..., None]]:
    """The getter and the setter of an attribute of the axes, which take their letters last."""
    set_one = getattr(TAxis, f"Set{name}")

    def get(self: Binned, axis: str = "X") -> Any:
        return getattr(self._axes_named(axis[:1] or "x")[0], f"Get{name}")()

    def set(self: Binned, value: Any = None, axis: str = "X") -> None:
        for each in self._axes_named(axis):
            set_one(each, *[value] * (value is not None))

    return get, set


class Styled(Binned, name=""):
    kNoStats, kUserContour, kLogX, kIsZoomed, kNoTitle = 1 << 9, 1 << 10, 1 << 15, 1 << 16, 1 << 17

    GetOption, SetOption = accessors("fOption", text, " ")
    GetAxisColor, SetAxisColor = _of_axes("AxisColor")
    GetLabelColor, SetLabelColor = _of_axes("LabelColor")
    GetLabelFont, SetLabelFont = _of_axes("LabelFont")
    GetLabelOffset, SetLabelOffset = _of_axes("LabelOffset")
    GetLabelSize, SetLabelSize = _of_axes("LabelSize")
    GetNdivisions, SetNdivisions = _of_axes("Ndivisions")
    GetTickLength, SetTickLength = _of_axes("TickLength")
    GetTitleFont, SetTitleFont = _of_axes("TitleFont")
    GetTitleOffset, SetTitleOffset = _of_axes("TitleOffset")
    GetTitleSize, SetTitleSize = _of_axes("TitleSize")

    def SetXTitle(self, title: str) -> None:
        self.GetXaxis().SetTitle(title)

    def SetYTitle(self, title: str) -> None:
        self.GetYaxis().SetTitle(title)

    def SetZTitle(self, title: str) -> None:
        self.GetZaxis().SetTitle(title)

    def SetStats(self, stats: bool = True) -> None:
        """Says whether it is drawn with a box of statistics."""
        self.SetBit(self.kNoStats, not stats)
        if not stats and self._has_functions():
            self.GetListOfFunctions().Remove(self.FindObject("stats"))

    def SetMaximum(self, maximum: float = UNSET) -> None:
        self._bins.extremes = (self._bins.extremes[0], None if maximum == UNSET else maximum)

    def SetMinimum(self, minimum: float = UNSET) -> None:
        self._bins.extremes = (None if minimum == UNSET else minimum, self._bins.extremes[1])

    def GetMaximumStored(self) -> float:
        return UNSET if (stored := self._bins.extremes[1]) is None else stored

    def GetMinimumStored(self) -> float:
        return UNSET if (stored := self._bins.extremes[0]) is None else stored

    def SetAxisRange(self, xmin: float, xmax: float, axis: str = "X") -> None:
        for each in self._axes_named(axis[:1]):
            if each._of_contents is None:
                each.SetRange(each.FindFixBin(xmin), each.FindFixBin(xmax))
            else:
                each.SetRangeUser(xmin, xmax)

    def GetNormFactor(self) -> float:
        return self._bins.norm_factor

    def SetNormFactor(self, factor: float = 1.0) -> None:
        """The sum of weights that it is drawn with, and added to another with."""
        self._bins.norm_factor = factor

    def GetBarOffset(self) -> float:
        return float(self._member("fBarOffset") / 1000)

    def SetBarOffset(self, offset: float = 0.25) -> None:
        self._members["fBarOffset"] = _thousandths(offset)

    def GetBarWidth(self) -> float:
        return float(self._member("fBarWidth") / 1000)

    def SetBarWidth(self, width: float = 0.5) -> None:
        self._members["fBarWidth"] = _thousandths(width)

    def SetContour(self, nlevels: int, levels: Sequence[float] | None = None) -> None:
        """Without `levels`, they are spread evenly from the minimum to the maximum."""
        if not nlevels < 2**20:
            raise Error(f"a histogram cannot have {nlevels} contours")
        self.SetBit(self.kUserContour, levels is not None and nlevels > 0)
        if levels is None:
            low, high = self.GetMinimum(), self.GetMaximum()
            low, high = (0.99 * low, 1.01 * high) if low == high else (low, high)
            levels = [low + idx * (high - low) / nlevels for idx in range(nlevels)]
        self._members["fContour"] = doubles(levels, max(nlevels, 0)).tobytes()

    def GetContour(self, levels: Any = None) -> int:
        own = self._contours()
        if levels is not None:
            give(levels, own)
        return len(own)

    def GetContourLevel(self, level: int) -> float:
        return own[level] if 0 <= level < len(own := self._contours()) else 0.0

    def SetContourLevel(self, level: int, value: float) -> None:
        if 0 <= level < len(own := self._contours()):
            own[level] = value
            self._members["fContour"] = own.tobytes()
            self.SetBit(self.kUserContour)

    def DrawCopy(self, option: str = "", name_postfix: str = "_copy") -> Any:
        twin = self._detached()
        twin.SetName(self._name + (name_postfix or ""))
        twin.Draw(option)
        return twin

    def DrawNormalized(self, option: str = "", norm: float = 1) -> Any:
        """Draws a copy whose sum of weights is `norm`."""
        if not (total := self.GetSumOfWeights()):
            raise Error(f"{self} is empty, and cannot be normalised")
        twin = self._detached()
        # As in ROOT, scaling it brings no error bars that it had not had.
        is_plain = not self.GetSumw2N() and option.strip().lower() in ("", "same")
        twin._bins.keeps_squares |= not self._is_profile
        twin._bins.scale(norm / total, False)
        twin._bins.extremes = tuple(x and x * norm / total for x in self._bins.extremes)  # type: ignore[assignment]
        twin.Draw(f"{option} hist" if is_plain and self._dimensions == 1 else option)
        return twin

    def _take_style(self, style: current_style.Changes) -> None:
        super()._take_style(style)
        for axis, settings in current_style.AXES.items():
            self._members[axis].update(current_style.members_from(settings, style))
        for name in ("BarOffset", "BarWidth"):
            if name in style:
                self._members[f"f{name}"] = _thousandths(style[name])
        if "OptStat" in style:
            self.SetBit(self.kNoStats, not (style["OptStat"] or style.get("OptFit")))

    def _contours(self) -> array[float]:
        return array("d", self._members.get("fContour") or b"")


def _thousandths(share: float) -> int:
    """As ROOT computes them, in single precision."""
    return int(array("f", [1000 * array("f", [share])[0]])[0])
