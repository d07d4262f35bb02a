"""Histograms of one, two and three dimensions."""

from __future__ import annotations

import re
from typing import TYPE_CHECKING, Any

from skirret._histogram.editing import Editable, Self
from skirret._histogram.uhi import Plottable

if TYPE_CHECKING:
    from matplotlib.axes import Axes


class Histogram(Editable, Plottable):
    """Where a method takes bins, it takes one for each axis, or ROOT's one global number.

    The mean and the standard deviation are unbinned, and leave out the flows.
    """

    def plot(self, ax: Axes | None = None, **style: Any) -> Axes:
        """Draw with Matplotlib, on `ax` or on the current axes.

        `style` goes to `stairs`, or for a profile to `errorbar`, or for two axes to `pcolormesh`.
        """
        from skirret._plot import draw

        return draw(self, ax, style)

    def _repr_html_(self) -> str:
        from skirret._histogram.notebook import as_html

        return as_html(self)

    @classmethod
    def _public_name(cls) -> str:
        return "histogram"

    @classmethod
    def _advice(cls, name: str) -> str:
        if re.match(r"Draw|Set(Line|Fill|Marker|Stats|M..imum)", name):
            return "draw it with its plot(), or with mplhep"
        if name.startswith(("Fit", "GetFunction")):
            return "fit its values() with iminuit"
        return super()._advice(name) or "hist.Hist(histogram) has much more"


class Histogram1D(Histogram):
    def GetBinLowEdge(self, bin: int) -> float:
        return self.GetXaxis().GetBinLowEdge(bin)

    def GetBinCenter(self, bin: int) -> float:
        return self.GetXaxis().GetBinCenter(bin)

    def GetBinWidth(self, bin: int) -> float:
        return self.GetXaxis().GetBinWidth(bin)


class Histogram2D(Histogram):
    def RebinY(self: Self, count: int = 2, name: str = "") -> Self:
        return self._rebinned(name, self._axes[0]._joined(1), self._axes[1]._joined(count))

    def Rebin2D(self: Self, x_count: int = 2, y_count: int = 2, name: str = "") -> Self:
        return self._rebinned(name, self._axes[0]._joined(x_count), self._axes[1]._joined(y_count))


class Histogram3D(Histogram):
    pass
