"""The result of `RDataFrame.Stats`."""

from __future__ import annotations

import math
from dataclasses import dataclass
from typing import Any

from skirret._common.public import Public


@dataclass(frozen=True, repr=False)
class Statistic(Public):
    """The count, mean, spread and extremes of some values, like ROOT's `TStatistic`.

    >>> df = skirret.RDataFrame("Events", "examples/data/dimuon.root")
    >>> stats = df.Stats("nMuon").GetValue()
    >>> stats.GetN(), round(stats.GetMean(), 2), round(stats.GetRMS(), 2)
    (13000, 2.04, 0.69)
    """

    _count: int
    _weights: float
    _squared_weights: float
    _sum: float
    _squared_deviations: float
    _min: float
    _max: float

    @classmethod
    def _of(cls, moments: dict[str, Any]) -> Statistic:
        return cls(**{f"_{name}": value for name, value in moments.items()})

    def GetN(self) -> int:
        """Returns the number of values, whatever their weights."""
        return self._count

    def GetNeff(self) -> int:
        """Returns the effective number of values, rounded down."""
        ratio = self._weights**2 / self._squared_weights if self._squared_weights else 0
        return int(ratio) if math.isfinite(ratio) else 0

    def GetW(self) -> float:
        """Returns the sum of the weights."""
        return self._weights

    def GetW2(self) -> float:
        """Returns the sum of the squared weights."""
        return self._squared_weights

    def GetMean(self) -> float:
        """Returns the weighted mean, or 0 if the sum of weights is not positive."""
        return self._sum / self._weights if self._weights > 0 else 0.0

    def GetMeanErr(self) -> float:
        """Returns the standard error of the mean, from the effective number of values."""
        return (
            _root(self.GetVar() / self.GetNeff()) if self._weights > 0 and self.GetNeff() else 0.0
        )

    def GetM2(self) -> float:
        """Returns the weighted sum of squared deviations from the mean."""
        return self._squared_deviations

    def GetVar(self) -> float:
        """Returns the sample variance. As in ROOT, it is -1 if there are no values."""
        if self._weights <= 0:
            return -1.0
        count = self._count
        return self._squared_deviations / self._weights * count / (count - 1) if count > 1 else 0.0

    def GetRMS(self) -> float:
        """Returns the standard deviation. As in ROOT, it is -1 unless the variance is positive."""
        return math.sqrt(variance) if (variance := self.GetVar()) > 0 else -1.0

    def GetMin(self) -> float:
        """Returns the lowest value."""
        return self._min

    def GetMax(self) -> float:
        """Returns the highest value."""
        return self._max

    def Print(self) -> None:
        """Prints the mean, its error, the RMS, the count and the extremes on one line."""
        print("OBJ: TStatistic\t ", repr(self).replace(",", " \t"), sep="\t ")

    def __repr__(self) -> str:
        return (
            f"Mean = {self.GetMean():.5g} +- {self.GetMeanErr():.4g}, RMS = {self.GetRMS():.5g},"
            f" Count = {self._count}, Min = {self._min:.5g}, Max = {self._max:.5g}"
        )

    def _sample_deviation(self) -> float:
        return _root(self._squared_deviations / (self._count - 1)) if self._count > 1 else 0.0


def _root(value: float) -> float:
    return math.sqrt(value) if value >= 0 else math.nan
