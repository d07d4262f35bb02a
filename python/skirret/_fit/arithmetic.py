"""Fills a histogram from a function, adds one to it, or multiplies or divides it by one."""

from __future__ import annotations

from itertools import product

import numpy as np

from skirret._classes.options import parse_options
from skirret._classes.random import generator_or_global
from skirret._common.errors import Error
from skirret._fit.function import TF1
from skirret._fit.numerics import Array, integrals
from skirret._histogram.editing import Editable


def add(histogram: Editable, function: TF1, c1: float = 1.0, option: str = "") -> bool:
    """Adds `c1` times the function to each bin in its range, and leaves the errors as they are.

    The function is taken at the bin's centre, or with `"I"` averaged over the bin.
    """
    terms, is_covered = _at_bins(histogram, function, "Add")
    if parse_options(option, "Add", "i"):
        axis = histogram._only_axis('Add with the option "I"')
        edges = np.array([*map(axis.low_edge, range(axis.bins + 3))])
        lows = edges[:-1][is_covered]
        highs = edges[1:][is_covered]
        terms = integrals(function._values, [lows], [highs]) / (highs - lows)
    contents = histogram._grid("contents").copy()
    contents[is_covered] += c1 * terms
    _put(histogram, contents)
    return True


def multiply(histogram: Editable, function: TF1, c1: float = 1.0) -> bool:
    """Multiplies each bin in the function's range by `c1` times the function at its centre."""
    values, is_covered = _at_bins(histogram, function, "Multiply")
    return _scale(histogram, c1 * values, is_covered)


def divide(histogram: Editable, function: TF1, c1: float = 1.0) -> bool:
    """Divides each bin by `c1` times the function at its centre, or empties it if that is 0."""
    values, is_covered = _at_bins(histogram, function, "Divide")
    factors = np.divide(1, c1 * values, out=np.zeros(len(values)), where=c1 * values != 0)
    return _scale(histogram, factors, is_covered)


def evaluate(histogram: Editable, function: TF1, option: str) -> None:
    """Implements `TH1.Eval`: sets each bin to the function's value at its centre.

    `"A"` adds to the contents, `"R"` keeps to the function's range, and `"S"` draws a Poisson
    count.
    """
    words = parse_options(option, "Eval", "a", "r", "s")
    if histogram._is_profile or function.GetNdim() > histogram.GetDimension():
        raise Error(f"Eval cannot take {histogram} and {function}")
    histogram._bins.flush()
    if "a" not in words:
        histogram.Reset()
    # x runs fastest, which is the order in which ROOT draws the random numbers.
    cells = product(*(range(1, axis.GetNbins() + 1) for axis in reversed(histogram._axes)))
    for bins in (cell[::-1] for cell in cells):
        centre = [axis.GetBinCenter(bin) for axis, bin in zip(histogram._axes, bins, strict=True)]
        pairs = zip(centre, function._ranges, strict=False)
        if "r" in words and not all(low <= x <= high for x, (low, high) in pairs):
            continue
        value = function.Eval(*centre)
        value = generator_or_global(None).PoissonD(value) if "s" in words else value
        histogram.AddBinContent(cell := histogram.GetBin(*bins), value)
        if histogram._bins.keeps_squares:
            histogram._bins.set_variance(cell, histogram._bins.item("squares", cell) + abs(value))


def _at_bins(histogram: Editable, function: TF1, method: str) -> tuple[Array, Array]:
    """Returns the function's values at the cell centres in its range, and those cells' mask."""
    if histogram._is_profile or function.GetNdim() > histogram.GetDimension():
        raise Error(f"{method} cannot take {histogram} and {function}")
    histogram._bins.flush()
    axis_centres = (
        [*map(axis.GetBinCenter, range(axis.GetNbins() + 2))] for axis in histogram._axes
    )
    centres = np.meshgrid(*axis_centres, indexing="ij")
    pairs = zip(centres, function._ranges, strict=False)
    is_covered = np.all([(low <= xs) & (xs <= high) for xs, (low, high) in pairs], 0)
    inside = [xs[is_covered] for xs in centres]
    is_covered[is_covered.copy()] = function._body.accepts(inside, function._parameters)
    return function._values(*(xs[is_covered] for xs in centres)), is_covered


def _scale(histogram: Editable, factors: Array, is_covered: Array) -> bool:
    scales = np.ones(is_covered.shape)
    scales[is_covered] = factors
    if histogram._bins.keeps_squares:
        histogram._put_grid("squares", histogram._grid("squares") * scales**2)
    _put(histogram, histogram._grid("contents") * scales)
    histogram.ResetStats()
    return True


def _put(histogram: Editable, contents: Array) -> None:
    histogram._put_grid("weights", contents)
    histogram._bins.round_to(histogram._letter)
    histogram._bins.extremes = (None, None)
    histogram.PutStats([0.0] * 13)
