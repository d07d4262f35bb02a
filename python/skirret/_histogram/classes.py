"""Histograms of one, two and three dimensions."""

from __future__ import annotations

import math
from array import array
from collections.abc import Iterator, Sequence
from itertools import product
from typing import TYPE_CHECKING, Any

from skirret._errors import ArgumentTypeError, Error
from skirret._histogram.axis import Axis

if TYPE_CHECKING:
    from matplotlib.axes import Axes


class Histogram:
    """Where a method takes bins, it takes one for each axis, or ROOT's one global number.

    The mean and the standard deviation are unbinned, and leave out the flows.
    """

    def __init__(
        self,
        name: str,
        title: str,
        axes: list[Axis],
        contents_title: str,
        entries: float,
        contents: bytes,
        squares: bytes,
        weights: float,
        squared_weights: float,
        moments: list[list[float]],
        cross_moments: Sequence[float] = (0.0, 0.0, 0.0),
    ) -> None:
        self._name, self._title, self._contents_title = name, title, contents_title
        self._axes, self._entries = axes, float(entries)
        self._contents = array("d", contents)
        self._squares = array("d", squares or contents)
        self._weights, self._moments = weights, moments
        self._squared_weights, self._cross_moments = squared_weights, cross_moments

    def GetName(self) -> str:
        return self._name

    def GetTitle(self) -> str:
        return self._title

    def GetXaxis(self) -> Axis:
        return self._axis(0)

    def GetYaxis(self) -> Axis:
        return self._axis(1)

    def GetZaxis(self) -> Axis:
        return self._axis(2)

    def GetNbinsX(self) -> int:
        return self.GetXaxis().GetNbins()

    def GetNbinsY(self) -> int:
        return self.GetYaxis().GetNbins()

    def GetNbinsZ(self) -> int:
        return self.GetZaxis().GetNbins()

    def GetEntries(self) -> float:
        """How many values were filled, whatever their weight and bin."""
        return self._entries

    def GetBinContent(self, bin: int, *others: int) -> float:
        return self._content(self._cell(bin, *others))

    def GetBinError(self, bin: int, *others: int) -> float:
        return self._error(self._cell(bin, *others))

    def FindBin(self, x: float, *others: float) -> int:
        """The global number of the bin that holds a point."""
        self._check_count(1 + len(others), "FindBin")
        return self._cell(*map(Axis.FindBin, self._axes, (x, *others)))

    def Integral(self, *limits: int) -> float:
        """The sum of the bins but the flows, or of those from a first to a last on each axis."""
        if not limits:
            return sum(map(self._content, self._cells()), 0.0)
        self._check_count(len(limits) / 2, "Integral")
        ranges = []
        for axis, first, last in zip(self._axes, limits[::2], limits[1::2], strict=True):
            # In ROOT, a last bin before the first one means up to the overflow.
            overflow, start = axis.GetNbins() + 1, max(first, 0)
            ranges.append(range(start, 1 + (min(last, overflow) if last >= start else overflow)))
        return sum(map(self._content, self._cells(ranges)), 0.0)

    def GetMaximumBin(self) -> int:
        cells = (cell for cell in self._cells() if not math.isnan(self._content(cell)))
        return max(cells, key=self._content, default=0)

    def GetMaximum(self) -> float:
        return self._content(self.GetMaximumBin())

    def GetMean(self, axis: int = 1) -> float:
        return self._averages(axis)[0]

    def GetStdDev(self, axis: int = 1) -> float:
        mean, mean_square = self._averages(axis)
        variance = mean_square - mean * mean
        return math.sqrt(variance) if variance > 0 else 0.0

    def __repr__(self) -> str:
        axes = " by ".join(
            f"{axis.GetNbins()} bins from {axis.GetXmin():g} to {axis.GetXmax():g}"
            for axis in self._axes
        )
        return f'<{type(self).__name__} "{self._name}": {axes}, {self._entries:.0f} entries>'

    def _fields(self) -> dict[str, Any]:
        """As the core takes them."""
        return {
            "name": self._name,
            "title": self._title,
            "axes": [axis._fields() for axis in self._axes],
            "contents_title": self._contents_title,
            "entries": self._entries,
            "contents": self._contents.tobytes(),
            "squares": b"" if self._squares == self._contents else self._squares.tobytes(),
            "weights": self._weights,
            "squared_weights": self._squared_weights,
            "moments": self._moments,
            "cross_moments": self._cross_moments,
            "profile": None,
        }

    def _axis(self, idx: int) -> Axis:
        if idx < len(self._axes):
            return self._axes[idx]
        return Axis(1, 0.0, 1.0, self._contents_title if idx == len(self._axes) else "")

    def _check_count(self, num_axes: float, user: str) -> None:
        if num_axes != len(self._axes):
            raise ArgumentTypeError(f"{user} needs arguments for each of {len(self._axes)} axes")

    def _cell(self, *bins: int) -> int:
        """As in ROOT, a bin beyond the flows means the nearest one."""
        if len(bins) == 1:
            return min(max(bins[0], 0), len(self._contents) - 1)
        self._check_count(len(bins), "a bin")
        cell = 0
        for axis, bin in zip(self._axes[::-1], bins[::-1], strict=True):
            cell = cell * (axis.GetNbins() + 2) + min(max(bin, 0), axis.GetNbins() + 1)
        return cell

    def _bins(self, ranges: Sequence[range] = ()) -> Iterator[tuple[int, ...]]:
        ranges = ranges or [axis._shown for axis in self._axes]
        return (bins[::-1] for bins in product(*ranges[::-1]))

    def _cells(self, ranges: Sequence[range] = ()) -> Iterator[int]:
        return (self._cell(*bins) for bins in self._bins(ranges))

    def _content(self, cell: int) -> float:
        return self._contents[cell]

    def _error(self, cell: int) -> float:
        return math.sqrt(abs(self._squares[cell]))

    def _averages(self, axis: int) -> tuple[float, float]:
        """Of the values along an axis, counted from 1, and of their squares."""
        if not 1 <= axis <= len(self._moments):
            raise Error(f"the histogram has no axis {axis}; they are numbered from 1")
        weights, (first, second) = self._weights, self._moments[axis - 1]
        if weights == 0 or any(each._is_zoomed for each in self._axes):
            weights, first, second = self._binned_moments(axis - 1)
        return (first / weights, second / weights) if weights else (0.0, 0.0)

    def _binned_moments(self, idx: int) -> tuple[float, float, float]:
        """What ROOT falls back on where an axis is zoomed, or the contents were set by hand."""
        weights = first = second = 0.0
        for bins in self._bins():
            weight, x = self._contents[self._cell(*bins)], self._axis(idx).GetBinCenter(bins[idx])
            weights, first, second = weights + weight, first + weight * x, second + weight * x * x
        return weights, first, second


class Histogram1D(Histogram):
    def GetBinLowEdge(self, bin: int) -> float:
        return self.GetXaxis().GetBinLowEdge(bin)

    def GetBinCenter(self, bin: int) -> float:
        return self.GetXaxis().GetBinCenter(bin)

    def GetBinWidth(self, bin: int) -> float:
        return self.GetXaxis().GetBinWidth(bin)

    def plot(self, ax: Axes | None = None, **style: Any) -> Axes:
        """Draw with Matplotlib, on `ax` or on the current axes. `style` goes to `stairs`."""
        from skirret._plot import draw

        return draw(self, ax, style)


class Histogram2D(Histogram):
    pass


class Histogram3D(Histogram):
    pass
