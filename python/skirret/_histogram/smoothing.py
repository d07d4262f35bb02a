"""`Smooth` and `Interpolate`, which estimate a histogram's shape from neighbouring bins."""

from __future__ import annotations

import math
from itertools import product
from typing import TYPE_CHECKING, Any

from skirret._classes.options import parse_options
from skirret._common.errors import ArgumentTypeError, Error
from skirret._histogram.axis import TAxis
from skirret._histogram.base import Binned

if TYPE_CHECKING:
    from numpy.typing import NDArray

# The upper halves of the kernels for two axes, down to their middle rows.
_KERNELS = {
    "k5a": [[0, 0, 1, 0, 0], [0, 2, 2, 2, 0], [1, 2, 5, 2, 1]],
    "k5b": [[0, 1, 2, 1, 0], [1, 2, 4, 2, 1], [2, 4, 8, 4, 2]],
    "k3a": [[0, 1, 0], [1, 2, 1]],
}


class Smoothed(Binned, name=""):
    """The methods of `TH1` that smooth and interpolate its contents."""

    def Interpolate(self, *point: float) -> float:
        """Returns the content at a point, interpolated linearly between the bins' centres."""
        if len(point) != self._dimensions:
            raise ArgumentTypeError(
                f"Interpolate needs a value for each of {self._dimensions} axes"
            )
        self._bins.flush()
        for axis, x in zip(self._axes, point, strict=True):
            first = axis.GetXmin()
            last = axis.GetXmax()
            if self._dimensions == 3:
                first = axis.GetBinCenter(1)
                last = axis.GetBinCenter(axis.GetNbins())
            if self._dimensions > 1 and not first <= x < last:
                raise Error(f"Interpolate takes values from {first:g} to below {last:g}, not {x}")
        corners = product(*map(_neighbours, self._axes, point))
        return sum(
            self.GetBinContent(*(bin for bin, _ in corner))
            * math.prod(share for _, share in corner)
            for corner in corners
        )

    def Smooth(self, ntimes: int = 1, option: str = "") -> None:
        """Smooths the contents in place.

        One axis is smoothed `ntimes` by running medians, with `"R"` only in its range. Two are
        smoothed once by a kernel: `"k5a"` (the default), `"k5b"` or `"k3a"`.
        """
        if self._is_profile or self._dimensions == 3:
            raise Error(f"Smooth is not supported for a {self.ClassName()}")
        if self._dimensions == 2:
            return self._smooth_by_kernel(ntimes, option)
        is_of_range = parse_options(option, "Smooth", "r")
        first, last = self._bins.shown()[0] if is_of_range else (1, self.GetNbinsX())
        values = self._list("contents")[first : last + 1].tolist()
        if len(values) < 3:
            raise Error("Smooth needs at least three bins")
        for _ in range(ntimes):
            smooth = _smoothed(values)
            rough = _smoothed([value - trend for value, trend in zip(values, smooth, strict=True)])
            least = -math.inf if min(values) < 0 else 0.0
            values = [max(one + other, least) for one, other in zip(smooth, rough, strict=True)]
        for bin, value in enumerate(values, first):
            self._bins.set_content(bin, value)

    def _smooth_by_kernel(self, ntimes: int, option: str) -> None:
        import numpy as np

        if ntimes != 1:
            raise Error("ROOT smooths two axes only once; call Smooth again for more")
        half = _KERNELS[min(parse_options(option, "Smooth", *_KERNELS), default="k5a")]
        kernel = np.array([*half, *half[-2::-1]], float)
        radius = len(half) - 1
        shown = tuple(slice(first, last + 1) for first, last in self._bins.shown())

        def convolved(grid: NDArray[Any], weights: NDArray[Any]) -> Any:
            padded = np.pad(grid[1:-1, 1:-1], radius + 1)
            windows = np.lib.stride_tricks.sliding_window_view(padded, weights.shape)
            return np.einsum("xyij,ij->xy", windows, weights)

        norms = convolved(np.ones(self._bins.shape), kernel)
        for name, power in [("weights", 1), ("squares", 2)][: 1 + self._bins.keeps_squares]:
            grid = self._grid(name).copy()
            grid[shown] = (convolved(grid, kernel**power) / np.maximum(norms, 1) ** power)[shown]
            self._put_grid(name, grid)
        entries = self._bins.entries
        self._bins.note_set_by_hand()
        self._bins.entries = entries


def _neighbours(axis: TAxis, x: float) -> list[tuple[int, float]]:
    """Returns the bins whose centres lie around `x`, each with its weight."""
    if x <= axis.GetBinCenter(1) or x >= axis.GetBinCenter(axis.GetNbins()):
        return [(1 if x <= axis.GetBinCenter(1) else axis.GetNbins(), 1.0)]
    bin = axis.FindFixBin(x)
    left = bin - (x < axis.GetBinCenter(bin))
    low = axis.GetBinCenter(left)
    high = axis.GetBinCenter(left + 1)
    return [(left, (high - x) / (high - low)), (left + 1, (x - low) / (high - low))]


def _median(values: list[float]) -> float:
    """Returns the median of an odd number of values."""
    return sorted(values)[len(values) // 2]


def _running_medians(values: list[float], length: int) -> list[float]:
    """Returns the median of a window around each value. Near the ends, the windows get shorter."""
    radii = (min(idx, len(values) - 1 - idx, length // 2) for idx in range(len(values)))
    return [_median(values[idx - radius : idx + radius + 1]) for idx, radius in enumerate(radii)]


def _smoothed(values: list[float]) -> list[float]:
    """Friedman's 353QH: medians of 3, 5 and 3, parabolas through flat peaks, and running means."""
    level = _running_medians(values, 3)
    for end, step in ((0, 1), (-1, -1)):
        near = level[end + step]
        far = level[end + 2 * step]
        level[end] = _median([near, level[end], 3 * near - 2 * far])
    level = _running_medians(_running_medians(level, 5), 3)
    curved = list(level)
    for idx in range(2, len(level) - 2):
        before = level[idx - 2]
        flat = level[idx]
        after = level[idx + 2]
        if level[idx - 1] == flat == level[idx + 1] and (before - flat) * (after - flat) > 0:
            side = -1 if abs(after - flat) > abs(before - flat) else 1
            behind = level[idx - 2 * side]
            ahead = level[idx + 2 * side]
            curved[idx] = flat / 0.75 - behind / 2 + ahead / 6
            curved[idx + side] = flat + (ahead - behind) / 2
    trios = zip(curved, curved[1:], curved[2:], strict=False)
    return [
        curved[0],
        *(left / 4 + middle / 2 + right / 4 for left, middle, right in trios),
        curved[-1],
    ]
