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

# ROOT's value for a minimum or a maximum that is not set.
UNSET = -1111.0


def _of_axes(name: str) -> tuple[Callable[..., Any], Callable[..., None]]:
    """Makes a getter and a setter that forward an attribute to the axes that letters name."""
    set_one = getattr(TAxis, f"Set{name}")

    def get(self: Binned, axis: str = "X") -> Any:
        return getattr(self._axes_named(axis[:1] or "x")[0], f"Get{name}")()

    def set(self: Binned, value: Any = None, axis: str = "X") -> None:
        for named_axis in self._axes_named(axis):
            set_one(named_axis, *[value] * (value is not None))

    get.__doc__ = f'Returns `TAxis.Get{name}` of the axis `"X"`, `"Y"` or `"Z"`.'
    set.__doc__ = f'Calls `TAxis.Set{name}` on each axis that `axis` names, as in `"XY"`.'
    return get, set


class Styled(Binned, name=""):
    """The methods of `TH1` that set how it is drawn."""

    kNoStats = 1 << 9
    kUserContour = 1 << 10
    kLogX = 1 << 15
    kIsZoomed = 1 << 16
    kNoTitle = 1 << 17

    GetOption, SetOption = accessors("fOption", text, " ", about="the default option for drawing")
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
        """Sets the title of the x axis."""
        self.GetXaxis().SetTitle(title)

    def SetYTitle(self, title: str) -> None:
        """Sets the title of the y axis."""
        self.GetYaxis().SetTitle(title)

    def SetZTitle(self, title: str) -> None:
        """Sets the title of the z axis."""
        self.GetZaxis().SetTitle(title)

    def SetStats(self, stats: bool = True) -> None:
        """Sets whether the histogram is drawn with a box of statistics."""
        self.SetBit(self.kNoStats, not stats)
        if not stats and self._has_functions():
            self.GetListOfFunctions().Remove(self.FindObject("stats"))

    def SetMaximum(self, maximum: float = UNSET) -> None:
        """Sets the top of the drawn contents, which `GetMaximum` returns. -1111 unsets it."""
        self._bins.extremes = (self._bins.extremes[0], None if maximum == UNSET else maximum)

    def SetMinimum(self, minimum: float = UNSET) -> None:
        """Sets the bottom of the drawn contents, which `GetMinimum` returns. -1111 unsets it."""
        self._bins.extremes = (None if minimum == UNSET else minimum, self._bins.extremes[1])

    def GetMaximumStored(self) -> float:
        """Returns the value of `SetMaximum`, or -1111 if none is set."""
        return UNSET if (stored := self._bins.extremes[1]) is None else stored

    def GetMinimumStored(self) -> float:
        """Returns the value of `SetMinimum`, or -1111 if none is set."""
        return UNSET if (stored := self._bins.extremes[0]) is None else stored

    def SetAxisRange(self, xmin: float, xmax: float, axis: str = "X") -> None:
        """Sets an axis's range to the bins of two values, or the contents' minimum and maximum."""
        for named_axis in self._axes_named(axis[:1]):
            if named_axis._of_contents is None:
                named_axis.SetRange(named_axis.FindFixBin(xmin), named_axis.FindFixBin(xmax))
            else:
                named_axis.SetRangeUser(xmin, xmax)

    def GetNormFactor(self) -> float:
        """Returns the value of `SetNormFactor`, or 0 if none is set."""
        return self._bins.norm_factor

    def SetNormFactor(self, factor: float = 1.0) -> None:
        """Sets the sum of weights that the histogram is scaled to when it is drawn or added."""
        self._bins.norm_factor = factor

    def GetBarOffset(self) -> float:
        """Returns where a bar starts in its bin, as a fraction of the bin's width."""
        return float(self._member("fBarOffset") / 1000)

    def SetBarOffset(self, offset: float = 0.25) -> None:
        """Sets where a bar starts in its bin, as a fraction of the bin's width."""
        self._members["fBarOffset"] = _thousandths(offset)

    def GetBarWidth(self) -> float:
        """Returns the width of a bar, as a fraction of its bin's."""
        return float(self._member("fBarWidth") / 1000)

    def SetBarWidth(self, width: float = 0.5) -> None:
        """Sets the width of a bar, as a fraction of its bin's."""
        self._members["fBarWidth"] = _thousandths(width)

    def SetContour(self, nlevels: int, levels: Sequence[float] | None = None) -> None:
        """Sets the contour levels. By default they are even, from the minimum to the maximum."""
        if not nlevels < 2**20:
            raise Error(f"a histogram cannot have {nlevels} contours")
        self.SetBit(self.kUserContour, levels is not None and nlevels > 0)
        if levels is None:
            low = self.GetMinimum()
            high = self.GetMaximum()
            low, high = (0.99 * low, 1.01 * high) if low == high else (low, high)
            levels = [low + idx * (high - low) / nlevels for idx in range(nlevels)]
        self._members["fContour"] = doubles(levels, max(nlevels, 0)).tobytes()

    def GetContour(self, levels: Any = None) -> int:
        """Returns the number of contour levels, and writes them into `levels` if that is given."""
        contours = self._contours()
        if levels is not None:
            give(levels, contours)
        return len(contours)

    def GetContourLevel(self, level: int) -> float:
        """Returns a contour level, counted from 0, or 0 if there is none."""
        return contours[level] if 0 <= level < len(contours := self._contours()) else 0.0

    def SetContourLevel(self, level: int, value: float) -> None:
        """Changes a contour level, counted from 0. One that does not exist is ignored."""
        if 0 <= level < len(contours := self._contours()):
            contours[level] = value
            self._members["fContour"] = contours.tobytes()
            self.SetBit(self.kUserContour)

    def DrawCopy(self, option: str = "", name_postfix: str = "_copy") -> Any:
        """Draws a copy, in no directory and with `name_postfix` after its name, and returns it."""
        clone = self._detached()
        clone.SetName(self._name + (name_postfix or ""))
        clone.Draw(option)
        return clone

    def DrawNormalized(self, option: str = "", norm: float = 1) -> Any:
        """Draws a copy that is scaled to a sum of weights of `norm`, and returns it."""
        if not (total := self.GetSumOfWeights()):
            raise Error(f"{self} is empty, and cannot be normalised")
        clone = self._detached()
        # As in ROOT, the scaling adds no error bars to a histogram that had none.
        is_plain = not self.GetSumw2N() and option.strip().lower() in ("", "same")
        clone._bins.keeps_squares |= not self._is_profile
        clone._bins.scale(norm / total, False)
        clone._bins.extremes = tuple(x and x * norm / total for x in self._bins.extremes)  # type: ignore[assignment]
        clone.Draw(f"{option} hist" if is_plain and self._dimensions == 1 else option)
        return clone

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
    """Converts a fraction to whole thousandths in single precision, as ROOT does."""
    return int(array("f", [1000 * array("f", [share])[0]])[0])
