"""Integrals, derivatives, extremes and roots of vectorised functions."""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from itertools import product
from typing import Any

import numpy as np

# A NumPy array. NumPy's own annotations give no type to most results of arithmetic.
Array = Any
# A vectorised function, which takes a flat array for each variable.
Function = Callable[..., Array]

_NODES, _WEIGHTS = np.polynomial.legendre.leggauss(7)
_MAX_HALVINGS = 80
# Refinement stops once the intervals have multiplied beyond this: the function is then noise.
_MAX_GROWTH = 1000
# Each step of a search narrows its interval to a quarter, so these reach a double's precision.
_SEARCH_POINTS = 9
_SEARCH_STEPS = 28


def integral(function: Function, low: float, high: float) -> float:
    """Integrates from `low` to `high`. An infinite range is made finite by x = tan(angle)."""
    if math.isfinite(low) and math.isfinite(high):
        return float(
            integrals(function, [np.array([low])], [np.array([high])], num_intervals=64)[0]
        )
    origin = next(filter(math.isfinite, (low, high)), 0.0)
    if math.isnan(low) or math.isnan(high):
        return math.nan

    def by_angle(angles: Array) -> Array:
        return function(origin + np.tan(angles)) / np.cos(angles) ** 2

    return integral(by_angle, math.atan(low - origin), math.atan(high - origin))


def integrals(
    function: Function,
    lows: Sequence[Array],
    highs: Sequence[Array],
    num_intervals: int = 1,
    outer: Sequence[Array] = (),
) -> Array:
    """Integrates over many boxes at once. `lows` and `highs` have an array for each variable.

    Each side starts as `num_intervals` intervals. `outer` has each box's values of the variables
    that enclosing calls integrate over.
    """

    def along_first(xs: Array, boxes: Array) -> Array:
        coordinates = [*(values[boxes] for values in outer), xs]
        if len(lows) == 1:
            return function(*coordinates)
        inner = ([limits[boxes] for limits in side[1:]] for side in (lows, highs))
        return integrals(function, next(inner), next(inner), num_intervals, coordinates)

    tolerance = 1e-12 if len(lows) + len(outer) == 1 else 1e-8
    with np.errstate(all="ignore"):
        return _adaptive(along_first, np.linspace(lows[0], highs[0], num_intervals + 1), tolerance)


def _adaptive(function: Function, edges: Array, tolerance: float) -> Array:
    """Integrates adaptively, bisecting each interval until its halves agree with the whole.

    A round evaluates all intervals of all integrals in one call, so Python's overhead is small.
    `edges` has a column for each integral, and `function` is told which one each point belongs to.
    """
    count = edges.shape[1]
    starts = edges[:-1].ravel()
    ends = edges[1:].ravel()
    integral_idxs = np.tile(np.arange(count), len(edges) - 1)
    wholes = _gauss_legendre(function, starts, ends, integral_idxs)
    totals = np.zeros(count)
    sizes = np.zeros(count)
    for _ in range(_MAX_HALVINGS):
        if not 0 < len(integral_idxs) <= _MAX_GROWTH + 100 * edges.size:
            break
        middles = (starts + ends) / 2
        starts = np.concatenate([starts, middles])
        ends = np.concatenate([middles, ends])
        integral_idxs = np.tile(integral_idxs, 2)
        halves = _gauss_legendre(function, starts, ends, integral_idxs)
        sizes = np.maximum(sizes, np.bincount(integral_idxs, abs(halves), count))
        discrepancies = np.tile(abs(halves.reshape(2, -1).sum(0) - wholes), 2)
        is_rough = discrepancies > tolerance * sizes[integral_idxs]
        totals += np.bincount(integral_idxs[~is_rough], halves[~is_rough], count)
        starts, ends, integral_idxs, wholes = (
            array[is_rough] for array in (starts, ends, integral_idxs, halves)
        )
    return totals + np.bincount(integral_idxs, wholes, count)


def _gauss_legendre(function: Function, starts: Array, ends: Array, integral_idxs: Array) -> Array:
    radii = (ends - starts) / 2
    xs = (starts + radii)[:, None] + radii[:, None] * _NODES
    values = function(xs.ravel(), integral_idxs.repeat(len(_NODES))).reshape(xs.shape)
    return radii * (values @ _WEIGHTS)


def derivative(function: Callable[[Any], Any], x: Any, step: Any, order: int = 1) -> Any:
    """Differentiates by central differences at two steps, and Richardson's extrapolation."""

    def difference(h: Any) -> Any:
        if order == 1:
            return (function(x + h) - function(x - h)) / (2 * h)
        if order == 2:
            return (function(x + h) - 2 * function(x) + function(x - h)) / h**2
        inner, far = (function(x + n * h) - function(x - n * h) for n in (1, 2))
        return (far - 2 * inner) / (2 * h**3)

    return (4 * difference(step / 2) - difference(step)) / 3


def lowest_point(function: Function, grids: Sequence[Array]) -> list[float]:
    """Finds the lowest point of a grid, and then that of finer and finer grids around it."""
    for _ in range(_SEARCH_STEPS):
        values = function(*np.meshgrid(*grids, indexing="ij"))
        idxs = np.unravel_index(np.where(np.isnan(values), np.inf, values).argmin(), values.shape)
        point = [float(grid[idx]) for grid, idx in zip(grids, idxs, strict=True)]
        grids = [
            np.linspace(grid[max(idx - 1, 0)], grid[min(idx + 1, len(grid) - 1)], _SEARCH_POINTS)
            for grid, idx in zip(grids, map(int, idxs), strict=True)
        ]
    return point


def first_root(function: Function, grid: Array) -> float:
    """Returns the first root that a sign change along `grid` reveals, or NaN if none does."""
    for _ in range(_SEARCH_STEPS):
        signs = np.sign(function(grid))
        (crossings,) = np.nonzero(signs[:-1] * signs[1:] <= 0)
        if not len(crossings):
            return math.nan
        grid = np.linspace(grid[crossings[0]], grid[crossings[0] + 1], _SEARCH_POINTS)
    return float(grid[0] + grid[-1]) / 2


def interpolated(
    grids: Sequence[Array], table: Array, coordinates: Sequence[Array], bounds: Sequence[Array]
) -> Array:
    """Interpolates linearly along each axis of `table`, whose values lie on `grids`.

    The segment from a grid point to the next is used from that point's entry in `bounds` onwards.
    """
    cells = []
    fractions = []
    for grid, starts, xs in zip(grids, bounds, coordinates, strict=False):
        cells.append(idxs := np.clip(np.searchsorted(starts, xs, "right") - 1, 0, len(grid) - 2))
        with np.errstate(all="ignore"):
            fractions.append((xs - grid[idxs]) / (grid[idxs + 1] - grid[idxs]))
    total = np.zeros(len(coordinates[0]))
    for corner in product((0, 1), repeat=len(grids)):
        weights = (
            fraction if up else 1 - fraction for fraction, up in zip(fractions, corner, strict=True)
        )
        cell = tuple(idxs + up for idxs, up in zip(cells, corner, strict=True))
        total += math.prod(weights) * table[cell]
    return total
