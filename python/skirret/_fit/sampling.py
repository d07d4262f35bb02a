"""Random numbers that are distributed as a function is, with ROOT's calls to the generator."""

from __future__ import annotations

import math
from bisect import bisect_right
from typing import Any

import numpy as np

from skirret._classes.messages import warn_as_root
from skirret._common.errors import Error
from skirret._fit.numerics import Array, Function, integrals

_MOST_TRIES = 100_000


class Sampler:
    """Inverts a function's integral, which it takes to be a parabola in each of some even steps."""

    def __init__(
        self, function: Function, limits: tuple[float, float], num_steps: int, is_logarithmic: bool
    ) -> None:
        if is_logarithmic and limits[0] <= 0:
            raise Error("GetRandom needs a range above zero for logarithmic steps")
        self._limits, self._is_logarithmic = limits, is_logarithmic
        start, end = np.log10(limits) if is_logarithmic else limits
        places = np.linspace(start, end, 2 * num_steps + 1)
        xs = 10**places if is_logarithmic else places
        first_halves, second_halves = integrals(function, [xs[:-1]], [xs[1:]]).reshape(-1, 2).T
        cumulative, total = cumulative_shares(first_halves + second_halves)
        width, shares = places[2] - places[0], np.diff(cumulative)
        bends = 2 * shares - 4 * first_halves / total
        curves = np.where(abs(bends) > 1e-8, bends / width**2, 0.0)
        self._cumulative: list[float] = cumulative.tolist()
        self._parabolas = np.transpose([places[:-1:2], shares / width - curves * width, curves])

    def draw(self, generator: Any) -> float:
        return self._quantile(generator.Rndm())

    def draw_between(self, low: float, high: float, generator: Any) -> float:
        """Draws from the steps around the interval, until a number lies in it."""
        start, end = self._limits
        if not max(low, start) < min(high, end):
            raise Error(f"GetRandom needs an interval within the range from {start:g} to {end:g}")
        count = len(self._parabolas)
        first, last = (
            int((x - start) / ((end - start) / count)) for x in np.clip([low, high], start, end)
        )
        if self._is_logarithmic:
            first, last = 0, count
        shares = self._cumulative[first], self._cumulative[min(last + 2, count)]
        for _ in range(_MOST_TRIES if shares[0] < shares[1] else 0):
            if low <= (x := self._quantile(generator.Uniform(*shares))) <= high:
                return x
        raise Error(f"GetRandom finds next to nothing of the function from {low:g} to {high:g}")

    def _quantile(self, share: float) -> float:
        idx = step_of(share, self._cumulative)
        start, slope, curve = self._parabolas[idx].tolist()
        rest = share - self._cumulative[idx]
        if curve:
            offset = (math.sqrt(max(slope * slope + 4 * curve * rest, 0)) - slope) / (2 * curve)
        else:
            offset = rest / slope if slope else 0.0
        return float(10 ** (start + offset) if self._is_logarithmic else start + offset)


def cumulative_shares(areas: Array) -> tuple[Array, float]:
    """The shares of all the areas that lie below each edge, and their sum."""
    if num_negative := np.count_nonzero(areas < 0):
        warn_as_root("GetRandom", f"the function is negative in {num_negative} steps: abs assumed")
    sums = np.concatenate([[0.0], abs(areas).cumsum()])
    if not 0 < sums[-1] < math.inf:
        raise Error(f"random numbers need a function whose integral is not {sums[-1]:g}")
    return sums / sums[-1], sums[-1]


def step_of(share: float, cumulative: list[float]) -> int:
    return bisect_right(cumulative, share, hi=len(cumulative) - 1) - 1


def cell_integrals(function: Function, edges: list[Array]) -> Array:
    """The integral over each cell of a grid, in the order in which x is fastest."""
    lows, highs = (
        [each.ravel("F") for each in np.meshgrid(*(own[side] for own in edges), indexing="ij")]
        for side in (slice(-1), slice(1, None))
    )
    return integrals(function, lows, highs)
