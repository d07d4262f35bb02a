"""Draws random numbers with a function as their density, calling the generator as ROOT does."""

from __future__ import annotations

import math
from bisect import bisect_right
from typing import Any

import numpy as np

from skirret._classes.messages import warn_as_root
from skirret._common.errors import Error
from skirret._fit.numerics import Array, Function, integrals

_MAX_TRIES = 100_000


class Sampler:
    """Samples by inverting a function's integral, approximated by a parabola in each step."""

    def __init__(
        self, function: Function, limits: tuple[float, float], num_steps: int, is_logarithmic: bool
    ) -> None:
        if is_logarithmic and limits[0] <= 0:
            raise Error("GetRandom needs a range above zero for logarithmic steps")
        self._limits = limits
        self._is_logarithmic = is_logarithmic
        start, end = np.log10(limits) if is_logarithmic else limits
        positions = np.linspace(start, end, 2 * num_steps + 1)
        xs = 10**positions if is_logarithmic else positions
        first_halves, second_halves = integrals(function, [xs[:-1]], [xs[1:]]).reshape(-1, 2).T
        cumulative, total = cumulative_distribution(first_halves + second_halves)
        width = positions[2] - positions[0]
        probabilities = np.diff(cumulative)
        bends = 2 * probabilities - 4 * first_halves / total
        curvatures = np.where(abs(bends) > 1e-8, bends / width**2, 0.0)
        self._cumulative: list[float] = cumulative.tolist()
        self._parabolas = np.transpose(
            [positions[:-1:2], probabilities / width - curvatures * width, curvatures]
        )

    def draw(self, generator: Any) -> float:
        """Draws a number from the whole range."""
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
            first = 0
            last = count
        bounds = self._cumulative[first], self._cumulative[min(last + 2, count)]
        for _ in range(_MAX_TRIES if bounds[0] < bounds[1] else 0):
            if low <= (x := self._quantile(generator.Uniform(*bounds))) <= high:
                return x
        raise Error(f"GetRandom finds next to nothing of the function from {low:g} to {high:g}")

    def _quantile(self, probability: float) -> float:
        idx = step_of(probability, self._cumulative)
        start, slope, curvature = self._parabolas[idx].tolist()
        rest = probability - self._cumulative[idx]
        if curvature:
            offset = (math.sqrt(max(slope * slope + 4 * curvature * rest, 0)) - slope) / (
                2 * curvature
            )
        else:
            offset = rest / slope if slope else 0.0
        return float(10 ** (start + offset) if self._is_logarithmic else start + offset)


def cumulative_distribution(areas: Array) -> tuple[Array, float]:
    """Returns the normalised cumulative sum of `areas`, starting at 0, and their total."""
    if num_negative := np.count_nonzero(areas < 0):
        warn_as_root("GetRandom", f"the function is negative in {num_negative} steps: abs assumed")
    sums = np.concatenate([[0.0], abs(areas).cumsum()])
    if not 0 < sums[-1] < math.inf:
        raise Error(f"random numbers need a function whose integral is not {sums[-1]:g}")
    return sums / sums[-1], sums[-1]


def step_of(probability: float, cumulative: list[float]) -> int:
    """Returns the index of the step in which the cumulative distribution reaches `probability`."""
    return bisect_right(cumulative, probability, hi=len(cumulative) - 1) - 1


def cell_integrals(function: Function, edges: list[Array]) -> Array:
    """Returns the integral over each cell of a grid, with x running fastest."""
    lows, highs = (
        [
            grid.ravel("F")
            for grid in np.meshgrid(*(axis_edges[side] for axis_edges in edges), indexing="ij")
        ]
        for side in (slice(-1), slice(1, None))
    )
    return integrals(function, lows, highs)
