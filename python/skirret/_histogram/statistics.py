"""A histogram's entries, means and spreads. They are unbinned, and leave out the flow bins."""

from __future__ import annotations

import gc
import math
from collections.abc import Sequence
from typing import Any

from skirret import _core, _pyroot
from skirret._common.errors import Error
from skirret._histogram import defaults
from skirret._histogram.base import Binned
from skirret._histogram.buffers import give

# Where ROOT's array of statistics has the moments of each value, and the products of the axes.
_MOMENTS = (2, 4, 7, 11)
_PRODUCTS = (6, 9, 10)
_NUM_STATISTICS = 13


class Summarised(Binned, name=""):
    """The methods of `TH1` that return its statistics.

    Axes are numbered from 1. As in ROOT, 11, 12 or 13 asks for the error of a statistic on that
    axis.
    """

    kNstat = _NUM_STATISTICS

    @staticmethod
    def StatOverflows(flag: bool = True) -> None:
        """Sets whether the flow bins count in the statistics of every `kNeutral` histogram."""
        defaults.counts_flows = bool(flag)
        _pyroot.share_defaults()
        for candidate in gc.get_objects():
            if issubclass(type(candidate), Binned) and "_bins" in vars(candidate):
                candidate._follow_stat_overflows()

    def GetStatOverflows(self) -> int:
        """Returns the choice of `SetStatOverflows`, by default `kNeutral`."""
        return int(self._member("fStatOverflows"))

    def SetStatOverflows(self, statOverflows: int) -> None:
        """Sets whether the flow bins count in this histogram's statistics.

        The choice is `kConsider`, `kIgnore`, or `kNeutral` to follow `TH1.StatOverflows`.
        """
        if statOverflows not in (self.kIgnore, self.kConsider, self.kNeutral):
            raise Error(f"the choice is kIgnore, kConsider or kNeutral, not {statOverflows!r}")
        self._members["fStatOverflows"] = int(statOverflows)
        self._follow_stat_overflows()

    def GetEntries(self) -> float:
        """Returns how many values were filled, whatever their weights and bins."""
        return self._bins.entries

    def SetEntries(self, n: float) -> None:
        """Overrides the number of entries. The bins stay as they are."""
        self._bins.entries = n

    def GetEffectiveEntries(self) -> float:
        """Returns the square of the sum of the weights, over the sum of their squares."""
        sums = self._bins.statistics()
        weights = sums.weights
        squares = sums.squared_weights
        return weights * weights / squares if squares else abs(weights)

    def GetStats(self, stats: Any) -> None:
        """Writes the sums behind the statistics into an array.

        They are the sums of w, w², wx and wx², then of wy, wy² and wxy, and then of wz, wz², wxz
        and wyz. A profile's end with the two sums of its value.
        """
        count = {1: 4, 2: 7, 3: 11}[self._dimensions] + 2 * self._is_profile
        give(stats, self._flat_statistics()[:count])

    def PutStats(self, stats: Sequence[float]) -> None:
        """Replaces the sums behind the statistics, in the order of `GetStats`."""
        flat = [*stats, *[0.0] * _NUM_STATISTICS]
        moments = [flat[first : first + 2] for first in _MOMENTS]
        products = [
            flat[idx] * (self._dimensions > least)
            for idx, least in zip(_PRODUCTS, (1, 2, 2), strict=True)
        ]
        self._bins.put_statistics(_core.Statistics(flat[0], flat[1], moments, products))

    def ResetStats(self) -> None:
        """Recomputes the statistics and the number of entries from the bins."""
        self._bins.reset_statistics()

    def GetMean(self, axis: int = 1) -> float:
        """Returns the mean of the values on an axis.

        It comes from the values as they were filled, or from the bins' centres if a range is set.

        >>> h = ROOT.TH1D("pt", "", 2, 0, 10)
        >>> h.Fill(np.array([1.0, 3.0]))
        >>> h.GetMean(), h.GetStdDev()
        (2.0, 1.0)
        """
        return self.GetMeanError(axis - 10) if axis > 10 else self._averages(axis)[0]

    def GetStdDev(self, axis: int = 1) -> float:
        """Returns the standard deviation of the values on an axis."""
        if axis > 10:
            return self.GetStdDevError(axis - 10)
        mean, mean_square = self._averages(axis)
        variance = mean_square - mean * mean
        return math.sqrt(variance) if variance > 0 else 0.0

    def GetMeanError(self, axis: int = 1) -> float:
        """Returns the standard deviation over the root of the effective entries."""
        return self.GetStdDev(axis) * self._error_of(1)

    def GetStdDevError(self, axis: int = 1) -> float:
        """Returns the error of the standard deviation, as for a normal distribution."""
        return self.GetStdDev(axis) * self._error_of(0.5)

    GetRMS = GetStdDev
    GetRMSError = GetStdDevError

    def GetSkewness(self, axis: int = 1) -> float:
        """Returns the skewness on an axis, computed from the bins' centres."""
        return self._error_of(6) if axis > 10 else self._standard_moment(axis, 3)

    def GetKurtosis(self, axis: int = 1) -> float:
        """Returns the excess kurtosis on an axis, computed from the bins' centres."""
        return self._error_of(24) if axis > 10 else self._standard_moment(axis, 4) - 3

    def GetCovariance(self, axis1: int = 1, axis2: int = 2) -> float:
        """Returns the covariance of the values on two axes."""
        if not {axis1, axis2} <= set(range(1, self._dimensions + 1)):
            raise Error(f"the histogram has the axes 1 to {self._dimensions}")
        if axis1 == axis2:
            return self.GetStdDev(axis1) ** 2
        sums = self._bins.statistics()
        mean_product = sums.products[axis1 + axis2 - 3] / sums.weights if sums.weights else 0.0
        return mean_product - self.GetMean(axis1) * self.GetMean(axis2)

    def GetCorrelationFactor(self, axis1: int = 1, axis2: int = 2) -> float:
        """Returns the correlation of the values on two axes, or 0 if either is constant."""
        covariance = self.GetCovariance(axis1, axis2)
        if axis1 == axis2:
            return 1.0
        spreads = self.GetStdDev(axis1) * self.GetStdDev(axis2)
        return covariance / spreads if spreads else 0.0

    def _flat_statistics(self, source: str = "") -> list[float]:
        """Returns the sums in the order of ROOT's `GetStats`."""
        sums = self._bins.statistics(source)
        flat = [sums.weights, sums.squared_weights, *[0.0] * (_NUM_STATISTICS - 2)]
        for idx, product in zip(_PRODUCTS, sums.products, strict=True):
            flat[idx] = product
        for first, pair in zip(_MOMENTS, sums.moments, strict=False):
            flat[first : first + 2] = pair
        return flat

    def _averages(self, axis: int) -> tuple[float, float]:
        """Returns the mean value and the mean square on an axis, or zeros if it has none."""
        if not 1 <= axis <= 3:
            raise Error(f"the histogram has no axis {axis}; they are numbered from 1")
        sums = self._bins.statistics()
        weights = sums.weights
        moments = sums.moments
        if not weights or axis > len(moments):
            return 0.0, 0.0
        return moments[axis - 1][0] / weights, moments[axis - 1][1] / weights

    def _error_of(self, variance: float) -> float:
        """Returns the error of an estimate that has this variance for a single entry."""
        entries = self.GetEffectiveEntries()
        return math.sqrt(variance / entries) if entries > 0 else 0.0

    def _standard_moment(self, axis: int, power: int) -> float:
        """Returns a standardised moment on an axis, computed from the bins' centres."""
        import numpy as np

        if not 1 <= axis <= self._dimensions:
            raise Error(f"the histogram has no axis {axis}; they are numbered from 1")
        counted = [
            range(binned_axis.GetNbins() + 2)
            if self._bins.flag("counts_flows") and not binned_axis._core.range
            else range(binned_axis.GetFirst(), binned_axis.GetLast() + 1)
            for binned_axis in self._axes
        ]
        others = tuple(idx for idx in range(self._dimensions) if idx != axis - 1)
        weights = self._grid("contents")[np.ix_(*counted)].sum(axis=others)
        centres = np.array([*map(self._axes[axis - 1].GetBinCenter, counted[axis - 1])])
        with np.errstate(all="ignore"):
            total = (weights * (centres - self.GetMean(axis)) ** power).sum()
            return float(total / (weights.sum() * self.GetStdDev(axis) ** power))
