"""Profiles: in each bin of x, the mean of y."""

import math
from array import array
from typing import Any

from skirret._histogram.classes import Histogram1D

# ROOT's options "s", "i" and "g". The default is the error of the mean.
_SPREAD, _INTEGER, _GAUSSIAN = 1, 2, 3


class Profile1D(Histogram1D):
    def __init__(
        self,
        bin_weights: bytes,
        bin_squares: bytes,
        error_mode: int,
        limits: list[float],
        **sums: Any,
    ) -> None:
        super().__init__(**sums)
        self._bin_weights = array("d", bin_weights)
        self._squared_bin_weights = array("d", bin_squares or bin_weights)
        self._error_mode, self._limits = error_mode, limits

    def GetBinEntries(self, bin: int) -> float:
        """The sum of the weights in a bin."""
        return self._bin_weights[self._cell(bin)]

    def _fields(self) -> dict[str, Any]:
        weights = (self._bin_weights.tobytes(), self._squared_bin_weights.tobytes())
        profile = (*weights, self._error_mode, self._limits)
        return super()._fields() | {"squares": self._squares.tobytes(), "profile": profile}

    def _content(self, cell: int) -> float:
        weights = self._bin_weights[cell]
        return self._contents[cell] / weights if weights else 0.0

    def _error(self, cell: int) -> float:
        weights, squared_weights = self._bin_weights[cell], self._squared_bin_weights[cell]
        if weights == 0:
            return 0.0
        if self._error_mode == _GAUSSIAN:
            return 1 / math.sqrt(weights) if weights > 0 else math.nan
        mean = self._content(cell)
        spread = math.sqrt(abs(self._squares[cell] / weights - mean * mean))
        if self._error_mode == _SPREAD:
            return spread
        if self._error_mode == _INTEGER and spread == 0:
            spread = 1 / math.sqrt(12)
        return spread * math.sqrt(abs(squared_weights)) / abs(weights)

    def _binned_moments(self, idx: int) -> tuple[float, float, float]:
        bins = self.GetXaxis()._shown
        weights = [self._bin_weights[bin] for bin in bins]
        if idx == 1:
            first, second = (
                sum(sums[bin] for bin in bins) for sums in (self._contents, self._squares)
            )
            return sum(weights), first, second
        weighted = list(zip(weights, map(self.GetBinCenter, bins), strict=True))
        return sum(weights), sum(w * x for w, x in weighted), sum(w * x * x for w, x in weighted)
