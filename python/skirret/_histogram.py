"""Histograms, with the methods of ROOT's TH1D."""

from __future__ import annotations

import math
from array import array
from bisect import bisect_right
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from matplotlib.axes import Axes


class Axis:
    """Equal bins, numbered from 1. Bin 0 is the underflow, and the last plus one the overflow."""

    def __init__(self, bins: int, low: float, high: float, title: str) -> None:
        self._bins, self._low, self._high, self._title = bins, low, high, title

    def GetTitle(self) -> str:
        return self._title

    def GetNbins(self) -> int:
        return self._bins

    def GetXmin(self) -> float:
        return self._low

    def GetXmax(self) -> float:
        return self._high

    def GetBinWidth(self, bin: int) -> float:
        return (self._high - self._low) / self._bins

    def GetBinLowEdge(self, bin: int) -> float:
        return self._low + (bin - 1) * self.GetBinWidth(bin)

    def GetBinUpEdge(self, bin: int) -> float:
        return self.GetBinLowEdge(bin + 1)

    def GetBinCenter(self, bin: int) -> float:
        return self._low + (bin - 0.5) * self.GetBinWidth(bin)

    def FindBin(self, x: float) -> int:
        if not x < self._high:
            return self._bins + 1
        return bisect_right(range(1, self._bins + 2), x, key=self.GetBinLowEdge)

    def _edges(self) -> list[float]:
        return [*map(self.GetBinLowEdge, range(1, self._bins + 1)), self._high]


class Histogram1D:
    """A filled histogram. The mean and the standard deviation are unbinned, without the flows."""

    def __init__(
        self,
        name: str,
        titles: str,
        axis: tuple[int, float, float],
        entries: int,
        contents: bytes,
        variances: bytes,
        moments: list[float],
    ) -> None:
        self._name = name
        self._title, x_title, self._y_title, *_ = [*titles.split(";"), "", ""]
        self._axis = Axis(*axis, x_title)
        self._entries = entries
        self._contents = array("d", contents)
        self._variances = array("d", variances or contents)
        self._moments = moments

    def GetName(self) -> str:
        return self._name

    def GetTitle(self) -> str:
        return self._title

    def GetXaxis(self) -> Axis:
        return self._axis

    def GetNbinsX(self) -> int:
        return self._axis.GetNbins()

    def GetBinLowEdge(self, bin: int) -> float:
        return self._axis.GetBinLowEdge(bin)

    def GetBinCenter(self, bin: int) -> float:
        return self._axis.GetBinCenter(bin)

    def GetBinWidth(self, bin: int) -> float:
        return self._axis.GetBinWidth(bin)

    def FindBin(self, x: float) -> int:
        return self._axis.FindBin(x)

    def GetEntries(self) -> float:
        """How many values were filled, whatever their weight and bin."""
        return float(self._entries)

    def GetBinContent(self, bin: int) -> float:
        return self._contents[self._nearest(bin)]

    def GetBinError(self, bin: int) -> float:
        return math.sqrt(self._variances[self._nearest(bin)])

    def Integral(self, binx1: int = 1, binx2: int | None = None) -> float:
        """The sum of the bins from `binx1` to `binx2`, by default of all but the flows."""
        last = self.GetNbinsX() if binx2 is None else binx2
        # In ROOT, a last bin before the first one means up to the overflow.
        first = max(binx1, 0)
        return sum(self._contents[first : last + 1 if last >= first else None], 0.0)

    def GetMaximumBin(self) -> int:
        bins = [
            bin for bin in range(1, self.GetNbinsX() + 1) if not math.isnan(self._contents[bin])
        ]
        return max(bins, key=self.GetBinContent, default=0)

    def GetMaximum(self) -> float:
        return self.GetBinContent(self.GetMaximumBin())

    def GetMean(self) -> float:
        return self._average(self._moments[0])

    def GetStdDev(self) -> float:
        variance = self._average(self._moments[1]) - self.GetMean() * self.GetMean()
        return math.sqrt(variance) if variance > 0 else 0.0

    def plot(self, ax: Axes | None = None, **style: Any) -> Axes:
        """Draw with Matplotlib, on `ax` or on the current axes. `style` goes to `stairs`."""
        from skirret._plot import draw

        return draw(self, ax, style)

    def __repr__(self) -> str:
        axis = f"{self.GetNbinsX()} bins from {self._axis.GetXmin():g} to {self._axis.GetXmax():g}"
        return f'<Histogram1D "{self._name}": {axis}, {self._entries} entries>'

    def _nearest(self, bin: int) -> int:
        return min(max(bin, 0), self.GetNbinsX() + 1)

    def _average(self, moment: float) -> float:
        weights = self.Integral()
        return moment / weights if weights else 0.0
