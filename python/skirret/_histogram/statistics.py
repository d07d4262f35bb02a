"""A histogram's entries, means and spreads. They are unbinned, and leave out the flows."""

from __future__ import annotations

import gc
import math
from collections.abc import Sequence
from typing import Any

from skirret import _pyroot
from skirret._common.errors import Error
from skirret._histogram import defaults
from skirret._histogram.base import Binned
from skirret._histogram.buffers import give

# Where ROOT's array of statistics has the moments of each value, and the products of the axes.
_MOMENTS, _PRODUCTS = (2, 4, 7, 11), (6, 9, 10)
_NUM_STATISTICS = 13


class Summarised(Binned, name=""):
    """Axes are numbered from 1. As in ROOT, 11, 12 or 13 asks for the error on that axis."""

    kNstat = _NUM_STATISTICS

    @staticmethod
    def StatOverflows(flag: bool = True) -> None:
        """Has the flows count in the statistics of all histograms that do not say otherwise."""
        defaults.counts_flows = bool(flag)
        _pyroot.share_defaults()
        for each in gc.get_objects():
            if issubclass(type(each), Binned) and "_bins" in vars(each):
                each._follow_stat_overflows()

    def GetStatOverflows(self) -> int:
        return int(self._member("fStatOverflows"))

    def SetStatOverflows(self, statOverflows: int) -> None:
        if statOverflows not in (self.kIgnore, self.kConsider, self.kNeutral):
            raise Error(f"the choice is kIgnore, kConsider or kNeutral, not {statOverflows!r}")
        self._members["fStatOverflows"] = int(statOverflows)
        self._follow_stat_overflows()

    def GetEntries(self) -> float:
        """How many values were filled, whatever their weight and bin."""
        return self._bins.entries

    def SetEntries(self, n: float) -> None:
        self._bins.entries = n

    def GetEffectiveEntries(self) -> float:
        weights, squares, *_ = self._bins.statistics()
        return weights * weights / squares if squares else abs(weights)

    def GetStats(self, stats: Any) -> None:
        count = {1: 4, 2: 7, 3: 11}[self._dimensions] + 2 * self._is_profile
        give(stats, self._flat_statistics()[:count])

    def PutStats(self, stats: Sequence[float]) -> None:
        flat = [*stats, *[0.0] * _NUM_STATISTICS]
        moments = [flat[first : first + 2] for first in _MOMENTS]
        products = [
            flat[idx] * (self._dimensions > least)
            for idx, least in zip(_PRODUCTS, (1, 2, 2), strict=True)
        ]
        self._bins.put_statistics((flat[0], flat[1], moments, products))

    def ResetStats(self) -> None:
        """Takes the statistics and the entries from the bins."""
        self._bins.reset_statistics()

    def GetMean(self, axis: int = 1) -> float:
        return self.GetMeanError(axis - 10) if axis > 10 else self._averages(axis)[0]

    def GetStdDev(self, axis: int = 1) -> float:
        if axis > 10:
            return self.GetStdDevError(axis - 10)
        mean, mean_square = self._averages(axis)
        variance = mean_square - mean * mean
        return math.sqrt(variance) if variance > 0 else 0.0

    def GetMeanError(self, axis: int = 1) -> float:
        return self.GetStdDev(axis) * self._error_of(1)

    def GetStdDevError(self, axis: int = 1) -> float:
        return self.GetStdDev(axis) * self._error_of(0.5)

    GetRMS, GetRMSError = GetStdDev, GetStdDevError

    def GetSkewness(self, axis: int = 1) -> float:
        return self._error_of(6) if axis > 10 else self._standard_moment(axis, 3)

    def GetKurtosis(self, axis: int = 1) -> float:
        return self._error_of(24) if axis > 10 else self._standard_moment(axis, 4) - 3

    def GetCovariance(self, axis1: int = 1, axis2: int = 2) -> float:
        if not {axis1, axis2} <= set(range(1, self._dimensions + 1)):
            raise Error(f"the histogram has the axes 1 to {self._dimensions}")
        if axis1 == axis2:
            return self.GetStdDev(axis1) ** 2
        weights, _, _, products = self._bins.statistics()
        mean_product = products[axis1 + axis2 - 3] / weights if weights else 0.0
        return mean_product - self.GetMean(axis1) * self.GetMean(axis2)

    def GetCorrelationFactor(self, axis1: int = 1, axis2: int = 2) -> float:
        covariance = self.GetCovariance(axis1, axis2)
        if axis1 == axis2:
            return 1.0
        spreads = self.GetStdDev(axis1) * self.GetStdDev(axis2)
        return covariance / spreads if spreads else 0.0

    def _flat_statistics(self, source: str = "") -> list[float]:
        """In the order of ROOT's `GetStats`."""
        weights, squares, moments, products = self._bins.statistics(source)
        flat = [weights, squares, *[0.0] * (_NUM_STATISTICS - 2)]
        for idx, product in zip(_PRODUCTS, products, strict=True):
            flat[idx] = product
        for first, pair in zip(_MOMENTS, moments, strict=False):
            flat[first : first + 2] = pair
        return flat

    def _averages(self, axis: int) -> tuple[float, float]:
        """Of the values along an axis, and of their squares. Zero for an axis that it lacks."""
        if not 1 <= axis <= 3:
            raise Error(f"the histogram has no axis {axis}; they are numbered from 1")
        weights, _, moments, _ = self._bins.statistics()
        if not weights or axis > len(moments):
            return 0.0, 0.0
        return moments[axis - 1][0] / weights, moments[axis - 1][1] / weights

    def _error_of(self, variance: float) -> float:
        """The error of an estimate that has this variance for one entry."""
        entries = self.GetEffectiveEntries()
        return math.sqrt(variance / entries) if entries > 0 else 0.0

    def _standard_moment(self, axis: int, power: int) -> float:
        """It comes from the centres of the bins."""
        import numpy as np

        if not 1 <= axis <= self._dimensions:
            raise Error(f"the histogram has no axis {axis}; they are numbered from 1")
        counted = [
            range(each.GetNbins() + 2)
            if self._bins.flag("counts_flows") and not each._core.range
            else range(each.GetFirst(), each.GetLast() + 1)
            for each in self._axes
        ]
        others = tuple(idx for idx in range(self._dimensions) if idx != axis - 1)
        weights = self._grid("contents")[np.ix_(*counted)].sum(axis=others)
        centres = np.array([*map(self._axes[axis - 1].GetBinCenter, counted[axis - 1])])
        with np.errstate(all="ignore"):
            total = (weights * (centres - self.GetMean(axis)) ** power).sum()
            return float(total / (weights.sum() * self.GetStdDev(axis) ** power))
