"""Profiles: in each bin, the mean of one more column."""

from __future__ import annotations

import math
from array import array
from typing import TYPE_CHECKING, Any

from skirret._histogram.classes import Histogram, Histogram1D, Histogram2D
from skirret._histogram.options import words_in
from skirret._histogram.uhi import ratio

if TYPE_CHECKING:
    from numpy.typing import NDArray

# ROOT's options "s", "i" and "g". The default is the error of the mean.
_SPREAD, _INTEGER, _GAUSSIAN = 1, 2, 3


def error_mode(option: str) -> int:
    letters = words_in(option, "a profile's error", *"sig")
    return max((mode for mode, letter in enumerate("sig", 1) if letter in letters), default=0)


class Profile(Histogram):
    """Its contents and squares are the weighted sums of the values, and of their squares."""

    kind, _is_profile = "MEAN", True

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
        # Empty if they are not kept, and so equal the weights.
        self._bin_squares = array("d", bin_squares)
        self._error_mode, self._limits = error_mode, limits

    def GetBinEntries(self, bin: int) -> float:
        """The sum of the weights in a bin."""
        return self._bin_weights[self._cell(bin)]

    def Sumw2(self, keeps: bool = True) -> None:
        """Keep the squares of each bin's weights."""
        if not keeps or not self._bin_squares:
            self._bin_squares = array("d", self._bin_weights if keeps else ())

    def SetErrorOption(self, option: str = "") -> None:
        self._error_mode = error_mode(option)

    def values(self, flow: bool = False) -> NDArray[Any]:
        return self._cut(ratio(self._view(self._contents), self._view(self._bin_weights)), flow)

    def variances(self, flow: bool = False) -> NDArray[Any]:
        """The squares of the bins' errors."""
        errors = array("d", map(self._error, range(len(self._contents))))
        return self._cut(self._view(errors) ** 2, flow)

    def counts(self, flow: bool = False) -> NDArray[Any]:
        return self._cut(
            ratio(self._view(self._bin_weights) ** 2, self._view(self._squared_bin_weights)), flow
        )

    def _boost_fields(self) -> tuple[str, dict[str, NDArray[Any]]]:
        weights, means = self._view(self._bin_weights), self.values(True)
        return "WeightedMean", {
            "sum_of_weights": weights,
            "sum_of_weights_squared": self._view(self._squared_bin_weights),
            "value": means,
            "_sum_of_weighted_deltas_squared": self._view(self._squares) - weights * means**2,
        }

    def _fields(self) -> dict[str, Any]:
        weights = (self._bin_weights.tobytes(), self._bin_squares.tobytes())
        return super()._fields() | {"profile": (*weights, self._error_mode, self._limits)}

    def _sums(self) -> list[array[float]]:
        return [*super()._sums(), self._bin_weights, self._bin_squares]

    @property
    def _squared_bin_weights(self) -> array[float]:
        return self._bin_squares or self._bin_weights

    def _needs_squares_for(self, other: Profile, factor: float) -> bool:
        return bool(other._bin_squares)

    def _add_bins(self, other: Profile, factor: float) -> None:
        if factor < 0:
            self._refuse_profile("subtracting")
        if self._bin_squares:
            self._view(self._bin_squares)[...] += factor**2 * other._view(
                other._squared_bin_weights
            )
        for own, theirs in zip(self._sums()[:3], other._sums()[:3], strict=True):
            self._view(own)[...] += factor * other._view(theirs)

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

    def _binned_statistics(self) -> list[float]:
        statistics = self._statistics_of(self._bin_weights, self._squared_bin_weights)
        of_values = [
            sum(sums[cell] for cell in self._cells(self._counted_bins()))
            for sums in (self._contents, self._squares)
        ]
        first = 2 + 2 * len(self._axes)
        return [*statistics[:first], *of_values, *statistics[first:]]


class Profile1D(Profile, Histogram1D):
    pass


class Profile2D(Profile, Histogram2D):
    pass
