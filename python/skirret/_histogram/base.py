"""What a histogram holds, and the methods that read it."""

from __future__ import annotations

import math
from array import array
from collections.abc import Iterator, Sequence
from functools import cached_property
from itertools import combinations, product
from typing import TYPE_CHECKING, Any

from skirret._errors import ArgumentTypeError, Error
from skirret._histogram.axis import Axis
from skirret._histogram.options import StoredOptions, words_in
from skirret._public import WithoutFields

if TYPE_CHECKING:
    from numpy.typing import NDArray


class Readable(WithoutFields):
    _is_profile = False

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
        options: dict[str, Any] | None = None,
    ) -> None:
        self._options = StoredOptions(**(options or {}))
        self._name, self._title = name, title
        self._first_contents_title = contents_title
        self._axes, self._entries = axes, float(entries)
        self._contents = array("d", contents)
        # Empty if they are not kept, and so equal the contents.
        self._squares = array("d", squares)
        self._weights, self._moments = weights, moments
        self._squared_weights, self._cross_moments = squared_weights, cross_moments

    def GetName(self) -> str:
        return self._name

    def GetTitle(self) -> str:
        return self._title

    def ClassName(self) -> str:
        count = len(self._axes)
        return ["TProfile", "TProfile2D"][count - 1] if self._is_profile else f"TH{count}D"

    def GetDimension(self) -> int:
        return len(self._axes)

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

    def GetNcells(self) -> int:
        return len(self._contents)

    def GetEffectiveEntries(self) -> float:
        weights, squares = self._statistics()[:2]
        return weights * weights / squares if squares else abs(weights)

    def GetEntries(self) -> float:
        """How many values were filled, whatever their weight and bin."""
        return self._entries

    def GetBin(self, bin: int, *others: int) -> int:
        return self._cell(bin, *others)

    def GetBinContent(self, bin: int, *others: int) -> float:
        return self._content(self._cell(bin, *others))

    def GetBinError(self, bin: int, *others: int) -> float:
        return self._error(self._cell(bin, *others))

    def FindBin(self, x: float, *others: float) -> int:
        """The global number of the bin that holds a point."""
        self._check_count(1 + len(others), "FindBin")
        return self._cell(*map(Axis.FindBin, self._axes, (x, *others)))

    def FindFixBin(self, x: float, *others: float) -> int:
        self._check_count(1 + len(others), "FindFixBin")
        return self._cell(*map(Axis.FindFixBin, self._axes, (x, *others)))

    def Integral(self, *arguments: Any) -> float:
        """The sum of the bins but the flows, or of those from a first to a last on each axis.

        With `"width"` at the end, each counts with its size.
        """
        option = arguments[-1] if arguments and isinstance(arguments[-1], str) else None
        limits, ranges = arguments if option is None else arguments[:-1], []
        if limits:
            self._check_count(len(limits) / 2, "Integral")
        for axis, first, last in zip(self._axes, limits[::2], limits[1::2], strict=False):
            # In ROOT, a last bin before the first one means up to the overflow.
            overflow, start = axis.GetNbins() + 1, max(first, 0)
            ranges.append(range(start, 1 + (min(last, overflow) if last >= start else overflow)))
        if not words_in(option or "", "Integral", "width"):
            return sum(map(self._content, self._cells(ranges)), 0.0)
        terms = (
            self.GetBinContent(*bins) * math.prod(map(Axis.GetBinWidth, self._axes, bins))
            for bins in self._bins(ranges)
        )
        return sum(terms, 0.0)

    def GetSumOfWeights(self) -> float:
        return self.Integral(*(end for axis in self._axes for end in (1, axis.GetNbins())))

    def GetMinimumBin(self) -> int:
        cells = (cell for cell in self._cells() if not math.isnan(self._content(cell)))
        return min(cells, key=self._content, default=0)

    def GetMinimum(self) -> float:
        stored = self._options.minimum
        return self._content(self.GetMinimumBin()) if stored is None else stored

    def GetMaximumBin(self) -> int:
        cells = (cell for cell in self._cells() if not math.isnan(self._content(cell)))
        return max(cells, key=self._content, default=0)

    def GetMaximum(self) -> float:
        stored = self._options.maximum
        return self._content(self.GetMaximumBin()) if stored is None else stored

    def GetMean(self, axis: int = 1) -> float:
        return self._averages(axis)[0]

    def GetStdDev(self, axis: int = 1) -> float:
        mean, mean_square = self._averages(axis)
        variance = mean_square - mean * mean
        return math.sqrt(variance) if variance > 0 else 0.0

    GetRMS = GetStdDev

    def GetMeanError(self, axis: int = 1) -> float:
        entries = self.GetEffectiveEntries()
        return self.GetStdDev(axis) / math.sqrt(entries) if entries > 0 else 0.0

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
            "squares": self._squares.tobytes(),
            "weights": self._weights,
            "squared_weights": self._squared_weights,
            "moments": self._moments,
            "cross_moments": self._cross_moments,
            "profile": None,
            "options": vars(self._options),
        }

    @cached_property
    def _spare_axes(self) -> list[Axis]:
        """Those that it lacks. The contents are drawn along the first."""
        return [Axis(1, 0.0, 1.0, each) for each in (self._first_contents_title, "", "")]

    @property
    def _contents_title(self) -> str:
        return self._spare_axes[0].GetTitle()

    def _axis(self, idx: int) -> Axis:
        return [*self._axes, *self._spare_axes][idx]

    def _sums(self) -> list[array[float]]:
        """All that have a number for each bin, if they are kept."""
        return [self._contents, self._squares]

    def _view(self, sums: array[float]) -> NDArray[Any]:
        import numpy as np

        return np.frombuffer(sums).reshape([axis.GetNbins() + 2 for axis in self._axes], order="F")

    def _variances(self) -> NDArray[Any]:
        """As in ROOT, contents that stand in for them keep their signs."""
        return self._view(self._squares or self._contents)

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
        variance = self._squares[cell] if self._squares else abs(self._contents[cell])
        return math.sqrt(variance) if variance >= 0 else math.nan

    def _averages(self, axis: int) -> tuple[float, float]:
        """Of the values along an axis, counted from 1, and of their squares."""
        if not 1 <= axis <= len(self._moments):
            raise Error(f"the histogram has no axis {axis}; they are numbered from 1")
        statistics = self._statistics()
        weights, (first, second) = statistics[0], statistics[2 * axis : 2 * axis + 2]
        return (first / weights, second / weights) if weights else (0.0, 0.0)

    def _statistics(self) -> list[float]:
        """The sums of the weights and of their squares, the moments, and the cross moments.

        ROOT falls back on the bins where an axis is zoomed, or the contents were set one by one.
        """
        is_set_by_hand = self._weights == 0 and self._entries > 0
        is_binned = is_set_by_hand or any(each._is_zoomed for each in self._axes)
        return self._binned_statistics() if is_binned else self._kept_statistics()

    def _kept_statistics(self) -> list[float]:
        moments = (each for pair in self._moments for each in pair)
        return [self._weights, self._squared_weights, *moments, *self._cross_moments]

    def _put_statistics(self, statistics: Sequence[float]) -> None:
        self._weights, self._squared_weights, *moments = statistics[:-3]
        self._moments = [moments[idx : idx + 2] for idx in range(0, len(moments), 2)]
        self._cross_moments = list(statistics[-3:])

    def _binned_statistics(self) -> list[float]:
        return self._statistics_of(self._contents, self._squares or self._contents)

    def _counted_bins(self) -> list[range]:
        """For each axis, those that the statistics take in."""
        return [
            range(axis.GetNbins() + 2)
            if self._options.counts_flows and not axis._is_zoomed
            else axis._shown
            for axis in self._axes
        ]

    def _statistics_of(self, weights: array[float], squares: array[float]) -> list[float]:
        import numpy as np

        counted = self._counted_bins()
        shown = np.ix_(*counted)
        centres = np.ix_(
            *(
                [*map(axis.GetBinCenter, bins)]
                for axis, bins in zip(self._axes, counted, strict=True)
            )
        )
        inside = self._view(weights)[shown]
        variances = self._view(squares)[shown]
        # ROOT's TH2 alone lets negative ones count against the others. The rest square the errors.
        if len(self._axes) != 2:
            variances[variances < 0] *= math.nan if self._squares else -1
        terms = [
            *(term for x in centres for term in (x, x * x)),
            *(a * b for a, b in combinations(centres, 2)),
        ]
        sums = [inside.sum(), variances.sum(), *((inside * term).sum() for term in terms)]
        return [*map(float, sums), 0.0, 0.0, 0.0][: 5 + 2 * len(self._axes)]
