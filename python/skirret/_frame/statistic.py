"""What `Stats` gives."""

from __future__ import annotations

import math
from dataclasses import dataclass
from typing import Any

from skirret._common.public import Public


@dataclass(frozen=True, repr=False)
class Statistic(Public):
    """ROOT's `TStatistic`. What needs more values than there were is -1, as it is there."""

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
        return self._count

    def GetNeff(self) -> int:
        """The effective number of values, rounded down."""
        ratio = self._weights**2 / self._squared_weights if self._squared_weights else 0
        return int(ratio) if math.isfinite(ratio) else 0

    def GetW(self) -> float:
        return self._weights

    def GetW2(self) -> float:
        return self._squared_weights

    def GetMean(self) -> float:
        return self._sum / self._weights if self._weights > 0 else 0.0

    def GetMeanErr(self) -> float:
        return (
            _root(self.GetVar() / self.GetNeff()) if self._weights > 0 and self.GetNeff() else 0.0
        )

    def GetM2(self) -> float:
        return self._squared_deviations

    def GetVar(self) -> float:
        if self._weights <= 0:
            return -1.0
        count = self._count
        return self._squared_deviations / self._weights * count / (count - 1) if count > 1 else 0.0

    def GetRMS(self) -> float:
        return math.sqrt(variance) if (variance := self.GetVar()) > 0 else -1.0

    def GetMin(self) -> float:
        return self._min

    def GetMax(self) -> float:
        return self._max

    def Print(self) -> None:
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
